import { isUtf8 } from 'node:buffer';
import type { Message } from './codec.ts';
import type { Content } from './content.ts';
import { mayHaveRoundedNumber, spanOf } from './json-text.ts';
import type { CallMasker } from './masking/masker.ts';

const EXCERPT_LENGTH = 200;

/** The last step of decoding: masks what `content.json()` has not, and drops raw bytes that hold a credential. */
export function maskMessage(message: Message, content: Content, masker: CallMasker): void {
  const { record } = message;
  let masked = content.masked;
  const hide = (text: string): string => {
    const shown = masker.text(text);
    masked ||= shown !== text;
    return shown;
  };
  const source = content.lastParsed;
  if (content.parsed === undefined) {
    if (record.payload !== undefined && record.payload !== source?.parsed && masker.json(record.payload)) masked = true;
    if (record.text !== undefined) record.text = hide(record.text);
  }
  if (record.payload === undefined && message.raw) {
    if (!message.call.grpc && isUtf8(message.raw)) {
      const text = hide(content.text());
      record.text ??= content.masked ? JSON.stringify(content.parsed) : text;
    } else {
      hide(content.bytes.toString('latin1'));
      // Protobuf has no field names to go by, and a webhook's token always travels with its URL.
      masked ||= message.call.grpc && record.unreadable !== undefined && content.bytes.includes('://');
    }
  }
  if (record.error) {
    const { code, message: said } = record.error;
    const body = said === `HTTP ${code ?? ''}` ? record.text?.trim().slice(0, EXCERPT_LENGTH) : undefined;
    record.error.message = body ? `${said}: ${body}` : masker.text(said);
  }
  if (record.unreadable !== undefined) record.unreadable = masker.text(record.unreadable);
  if (masked) record.masked = true;
  if (record.masked) message.raw = undefined;
  else if (source) message.payloadJson = sentJson(record.payload, source);
}

/** The bytes that a payload was parsed from, where they can stand in its line. */
function sentJson(payload: unknown, source: Content): Buffer | undefined {
  const { bytes } = source;
  const text = source.text();
  const span = spanOf(payload, source.parsed, text);
  // Bytes that are not UTF-8 were decoded as this character.
  if (!span || text.includes('\ufffd')) return undefined;
  const json = text.slice(...span);
  if (!standsInLine(json)) return undefined;
  if (text.length === bytes.length) return bytes.subarray(...span);
  // From the end, since decoding drops a byte-order mark.
  const end = bytes.length - Buffer.byteLength(text.slice(span[1]));
  return bytes.subarray(end - Buffer.byteLength(json), end);
}

/** Whether JSON, as it was sent, is one line in which a search sees the same words as in its value. */
function standsInLine(json: string): boolean {
  return !['\n', '\r', '\t', '\\u'].some((unwanted) => json.includes(unwanted)) && !mayHaveRoundedNumber(json);
}
