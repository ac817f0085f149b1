import type { Keyring } from '../../keys/keyring.ts';
import type { Entry } from '../../model/batch.ts';
import { DEFAULT_LIMITS } from '../../model/limits.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { Content } from '../content.ts';
import type { Masker } from '../masking/masker.ts';
import { readEnvelope } from './envelope.ts';
import { checkIdentity } from './identity.ts';
import { showPayload } from './reveal.ts';

const ANSWERED_BY_DECRYPTION = new Set(['no-key', 'decrypt-failed']);

/**
 * Reads a stored record with keys that the capture lacked: decrypts and masks its payload, and verifies both
 * signatures. The result is a new entry, without `raw` if the payload held a credential, or the given entry itself when
 * there is nothing to add.
 */
export function decryptStored(stored: Entry, keyring: Keyring, masker: Masker): Entry {
  const { record, raw, identityHeader } = stored;
  if (record.protocol !== 'envelope') return stored;
  const identityUnchecked = identityHeader !== undefined && record.identity?.signature === 'unchecked';
  const sealed = raw !== undefined && isSealed(record);
  if (!identityUnchecked && !sealed) return stored;

  let entry: Entry = { ...stored, record: { ...record } };
  if (sealed) entry = reopen(entry, Buffer.from(raw), keyring, masker) ?? entry;
  if (identityUnchecked) entry.record.identity = checkIdentity(identityHeader, keyring, record);
  return entry;
}

function isSealed({ envelope, signature, cut }: TrafficRecord): boolean {
  return envelope !== undefined && !cut && (envelope.layout === undefined || signature === 'unchecked');
}

function reopen(stored: Entry, raw: Buffer, keyring: Keyring, masker: Masker): Entry | undefined {
  const { envelope, fault } = readEnvelope(raw);
  if (fault !== undefined) return undefined;
  const record = structuredClone(stored.record);
  const entry = { ...stored, record };
  delete record.unreadable;
  const content = new Content(raw, masker.forCall(), DEFAULT_LIMITS.jsonDepth);
  const { key } = showPayload(entry, envelope, content, keyring);
  // What the capture did decrypt stays readable, whatever this keyring lacks.
  if (!key) return stored.record.envelope?.layout ? undefined : entry;
  record.findings = record.findings.filter(({ code }) => !ANSWERED_BY_DECRYPTION.has(code));
  return entry;
}
