import { isUtf8 } from 'node:buffer';
import type { Body } from '../../wire/events.ts';
import { formatEventData } from '../../wire/framing.ts';
import type { HarBody, HarEntry } from './entry.ts';

/** What Windows-1252 has for the bytes 0x80 to 0x9f. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';
const IN_WINDOWS_1252 = new RegExp(`[${WINDOWS_1252}]`, 'g');

/** Browsers leave out bodies that they no longer hold, and give only the size. */
export function bodyOf(content: HarBody | null | undefined, size: number): Body {
  const bytes = bytesOf(content ?? {}, size);
  const absent = content?._incomplete === true || (bytes.length === 0 && size > 0);
  return absent ? { bytes, size: Math.max(size, bytes.length), cut: 'unsaved' } : { bytes, size: bytes.length };
}

function bytesOf({ text, encoding, mimeType, compression }: HarBody, size: number): Buffer {
  if (encoding === 'base64') return Buffer.from(text ?? '', 'base64');
  const bytes = Buffer.from(text ?? '');
  if (!text || bytes.length === text.length) return bytes;
  // Without a charset, as with protobuf and event streams, Chrome and mitmproxy write one character for each byte.
  const latin1 = text.replace(IN_WINDOWS_1252, (found) => String.fromCharCode(0x80 + WINDOWS_1252.indexOf(found)));
  if (/[^\0-\xff]/.test(latin1)) return bytes;
  const bytewise = Buffer.from(latin1, 'latin1');
  const fits = bytewise.length === size || bytewise.length === size + (compression ?? 0);
  return fits && bytes.length !== size && (isUtf8(bytewise) || !/^text|json/.test(mimeType ?? '')) ? bytewise : bytes;
}

/** Chrome lists a stream's events apart from its body, with their times. Of an `EventSource` it keeps only that list. */
export function answerOf(
  { response: { content }, _eventSourceMessages: messages = [] }: HarEntry,
  startedAt: number,
): HarBody {
  if (messages.length === 0) return content ?? {};
  const _itemOffsetsMs = messages.map(({ time = 0 }) => time * 1000 - startedAt);
  if (content?.text) return { ...content, _itemOffsetsMs };
  const events = messages.flatMap(({ eventName, data }) =>
    data === undefined ? [] : `${eventName ? `event: ${eventName}\n` : ''}${formatEventData(data)}`,
  );
  return { text: events.join(''), _itemOffsetsMs, _incomplete: events.length < messages.length };
}
