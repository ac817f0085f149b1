import type { Keyring, PayloadKey } from '../../keys/keyring.ts';
import type { Entry } from '../../model/batch.ts';
import { messageOf } from '../../model/errors.ts';
import { rememberingLast } from '../../model/memo.ts';
import type { Content } from '../content.ts';
import type { Envelope } from './envelope.ts';
import type { EnvelopeFacts, SealFacts } from './facts.ts';
import { describeFailure, explainFailure } from './failure.ts';
import { formatTime, textOf } from './fields.ts';
import { checkIdentity } from './identity.ts';
import { checkPayload, open, sealedParts, TAG_LENGTH } from './seal.ts';

const CIPHER_METADATA = new Set(['gcm_nonce', 'tag', 'sig']);
const formatExpiry = rememberingLast(formatTime);

/** Keeps a body that holds a credential out of the store. */
export function withhold(entry: Entry): void {
  entry.raw = undefined;
  entry.record.masked = true;
}

/** A masked copy of a value that was not read by `content.json()`. */
export function masked<Value>(entry: Entry, content: Content, value: Value): Value {
  const copy = content.derive(Buffer.from(JSON.stringify(value)));
  const json = copy.json() as Value;
  if (copy.masked) withhold(entry);
  return json;
}

export function showIdentity(entry: Entry, facts: EnvelopeFacts, value: string | undefined, keyring: Keyring): void {
  const identity = value ? checkIdentity(value, keyring, entry.record) : undefined;
  if (identity) {
    entry.record.identity = identity;
    entry.identityHeader = value;
    // A header that names the target may hash either side's capabilities.
    if (identity.agentId !== entry.record.to) facts.capabilities = keyring.agent(identity.agentId)?.capabilities;
  } else facts.identityFault = value ? 'malformed' : 'missing';
}

/** Shows what an envelope says in clear. */
export function showEnvelope(entry: Entry, envelope: Envelope, content: Content): void {
  let metadata: Record<string, string> = {};
  let hasOwnMetadata = false;
  for (const [name, value] of envelope.metadata) {
    if (CIPHER_METADATA.has(name)) metadata[name] = value;
    else hasOwnMetadata = true;
  }
  if (hasOwnMetadata) metadata = masked(entry, content, Object.fromEntries(envelope.metadata));
  entry.record.envelope = { expiresAt: formatExpiry(envelope.expiresAt), metadata, layout: undefined };
}

/**
 * Decrypts and verifies an envelope from `record.from` to `record.to`. `likelyKey` is tried first: an answer is sealed
 * with its request's key even when the keyring has been replaced in between.
 */
export function showPayload(
  entry: Entry,
  envelope: Envelope,
  content: Content,
  keyring: Keyring,
  likelyKey?: PayloadKey,
): { seal: SealFacts; key?: PayloadKey } {
  const { record } = entry;
  const { from = '', to = '' } = record;
  const sealed = sealedParts(envelope);
  const keys = keyring.keysFor(from, to);
  const opened = open(envelope, sealed, likelyKey && likelyKey !== keys[0] ? [likelyKey, ...keys] : keys);
  const seal: SealFacts = {
    nonce: (sealed.nonce ?? opened?.key.derivedNonce)?.toString('base64'),
    tag: sealed.bytes.subarray(-TAG_LENGTH).toString('base64'),
    keyId: opened?.key.id,
  };
  record.signature = checkPayload(envelope, opened?.plaintext, keyring.agent(from)?.signingKey);
  if (opened) {
    if (record.envelope) record.envelope.layout = opened.layout;
    seal.notJson = showPlaintext(entry, content.derive(opened.plaintext));
    return { seal, key: opened.key };
  }
  const { failure, key } = explainFailure(envelope, sealed, keyring, [from, to]);
  seal.failure = failure;
  seal.keyId = key?.id;
  if (failure.cause === 'not-encrypted') showPlaintext(entry, content.derive(envelope.payload));
  else record.unreadable = describeFailure(failure);
  return { seal };
}

function showPlaintext(entry: Entry, plaintext: Content): SealFacts['notJson'] {
  const { record } = entry;
  try {
    record.payload = plaintext.json();
    if (plaintext.masked) withhold(entry);
    return undefined;
  } catch (error) {
    record.unreadable = `decrypted, but ${messageOf(error)}`;
    if (!(error instanceof Error && error.cause instanceof SyntaxError)) return undefined;
    if (plaintext.empty) return 'empty';
    if (textOf(plaintext.bytes) === undefined) return 'binary';
    record.text = masked(entry, plaintext, plaintext.text());
    return 'text';
  }
}
