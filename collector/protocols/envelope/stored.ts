import type { Keyring } from '../../keys/keyring.ts';
import type { Entry } from '../../model/batch.ts';
import { DEFAULT_LIMITS } from '../../model/limits.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { Content } from '../content.ts';
import type { Masker } from '../masking/masker.ts';
import { readEnvelope } from './envelope.ts';
import type { EnvelopeFacts } from './facts.ts';
import { showIdentity, showPayload } from './reveal.ts';

export interface Revealed {
  record: TrafficRecord;
  facts: EnvelopeFacts;
}

/** Whether keys that the capture lacked could add to a record. */
export function awaitsKeys(record: TrafficRecord): boolean {
  return record.identity?.signature === 'unchecked' || isSealed(record);
}

/** Reads a stored record with further keys: decrypts and masks its payload, and verifies both signatures. */
export function decryptStored({ record, raw, identityHeader }: Entry, keyring: Keyring, masker: Masker): Revealed {
  const reopened = raw && isSealed(record) ? reopen(record, Buffer.from(raw), keyring, masker) : undefined;
  const revealed = reopened ?? { record: { ...record }, facts: {} };
  if (identityHeader !== undefined && record.identity?.signature === 'unchecked') {
    showIdentity(revealed, revealed.facts, identityHeader, keyring);
  }
  return revealed;
}

function isSealed({ envelope, signature, cut }: TrafficRecord): boolean {
  return envelope !== undefined && !cut && (envelope.layout === undefined || signature === 'unchecked');
}

function reopen(stored: TrafficRecord, raw: Buffer, keyring: Keyring, masker: Masker): Revealed | undefined {
  const { envelope, fault } = readEnvelope(raw);
  if (fault !== undefined) return undefined;
  const record = structuredClone(stored);
  delete record.unreadable;
  const content = new Content(raw, masker.forCall(), DEFAULT_LIMITS.jsonDepth);
  const { key, seal } = showPayload({ record }, envelope, content, keyring);
  // What the capture did decrypt stays readable, whatever this keyring lacks.
  return key || !stored.envelope?.layout ? { record, facts: { seal } } : undefined;
}
