import type { Keyring, PayloadKey } from '../keys/keyring.ts';
import type { Entry } from '../model/batch.ts';
import { UserError } from '../model/errors.ts';
import { readEnvelope, type Envelope } from '../protocols/envelope/envelope.ts';
import { textOf } from '../protocols/envelope/fields.ts';
import { open, sealedParts, type Layout } from '../protocols/envelope/seal.ts';
import { containsMask } from '../protocols/masking/marker.ts';
import { refuseCut } from './addressing.ts';
import { applyEdits, refuseStandIns } from './edits.ts';
import { parseExactly, stringifyExactly } from './exact-json.ts';
import type { Planning } from './plan.ts';

interface Unsealed {
  envelope: Envelope;
  plaintext: Buffer;
  layout: Layout;
  key?: PayloadKey;
  /** The plaintext was written again from the record, so its bytes may differ from those that were signed. */
  rebuilt?: true;
}

/** The request's plaintext exactly as it was sent, if its bytes were stored and a key opens them. */
export function openCaptured({ record: { from = '', to = '' }, raw }: Entry, keyring: Keyring): Unsealed | undefined {
  const read = raw && readEnvelope(Buffer.from(raw));
  if (!read || read.fault !== undefined) return undefined;
  const opened = open(read.envelope, sealedParts(read.envelope), keyring.keysFor(from, to));
  return opened && { envelope: read.envelope, ...opened };
}

export function unseal(request: Entry, keyring: Keyring, { note }: Planning): Unsealed {
  const { record, raw } = request;
  const { from = '', to = '', envelope: details, payload } = record;
  refuseCut(record);
  const opened = openCaptured(request, keyring);
  if (opened) return opened;
  const hasKeys = keyring.keysFor(from, to).length > 0;
  if (!hasKeys || !details?.layout || payload === undefined) {
    const why = (details && !hasKeys ? keyring.lacks(from, to) : record.unreadable) ?? 'no key opens it';
    const fix = `${hasKeys ? '' : 'Give --keys a keyring that decrypts it. '}--exact sends the captured bytes.`;
    throw new UserError(`The envelope cannot be sealed again: ${why}. ${fix}`);
  }
  // The bytes held a credential, or their key has since been rotated away. What the tap decrypted is still here.
  const plaintext = Buffer.from(JSON.stringify(payload));
  const metadata = Object.entries(details.metadata).filter(([name, value]) => {
    if (containsMask(value)) note(`The metadata entry ${name} was masked when captured, so it is left out.`);
    return !containsMask(value);
  });
  const envelope: Envelope = {
    intentId: record.intentId ?? '',
    sourceAgent: from,
    targetAgent: to,
    expiresAt: details.expiresAt === undefined ? undefined : Date.parse(details.expiresAt),
    payload: plaintext,
    metadata: new Map(metadata),
    otherFields: raw ? readEnvelope(Buffer.from(raw)).envelope.otherFields : [],
  };
  return { envelope, plaintext, layout: details.layout, rebuilt: true };
}

export function edited(plaintext: Buffer, fromRecord: boolean, { edits, note }: Planning): Buffer {
  if (edits.length === 0 && !fromRecord) return plaintext;
  if (edits.some(({ turn, path }) => turn > 1 || path[0] !== 'payload')) {
    throw new UserError('An envelope has one message, so the path of an edit starts with "payload".');
  }
  let payload: unknown;
  try {
    payload = fromRecord ? JSON.parse(plaintext.toString()) : parseExactly(plaintext.toString());
  } catch {
    if (edits[0]?.path.length !== 1) {
      throw new UserError(
        `The payload is ${textOf(plaintext) === undefined ? 'binary' : 'text'}, not JSON. Replace it whole: --set 'payload={…}'.`,
      );
    }
  }
  payload = applyEdits(payload, edits, note) ?? null;
  refuseStandIns(payload, 'payload', fromRecord);
  return Buffer.from(stringifyExactly(payload));
}
