import { randomBytes, randomUUID } from 'node:crypto';
import type { Keyring, PayloadKey } from '../keys/keyring.ts';
import type { Entry } from '../model/batch.ts';
import { UserError } from '../model/errors.ts';
import { formatDuration } from '../model/units.ts';
import { writeEnvelope, type Envelope } from '../protocols/envelope/envelope.ts';
import { seal, signPayload } from '../protocols/envelope/seal.ts';
import { capturedBody } from './addressing.ts';
import { cannotSign, givesIdentity, identityFor, notExported } from './envelope-identity.ts';
import { edited, unseal } from './envelope-payload.ts';
import type { Planning } from './plan.ts';

const SHORTEST_LIFETIME_MS = 300_000;
const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

export interface EnvelopeRequest {
  intentId?: string;
  body: Buffer;
  identity?: string;
  /** Set when it is no longer the captured one. */
  payload?: unknown;
}

export function exactRequest(request: Entry, { note, headers }: Planning): EnvelopeRequest {
  const { record, identityHeader } = request;
  if (record.identity && identityHeader === undefined && !givesIdentity(headers)) throw notExported();
  const expiries = { envelope: record.envelope?.expiresAt, 'identity header': record.identity?.expiresAt };
  for (const [what, expiresAt] of Object.entries(expiries)) {
    const overdueMs = Date.now() - Date.parse(expiresAt ?? '');
    if (overdueMs > 0) note(`The ${what} expired ${formatDuration(overdueMs)} ago, so the agent may drop it.`);
  }
  note("The id is the original's, so the agent may answer from its cache.");
  return { intentId: record.intentId, body: capturedBody(request), identity: identityHeader };
}

/** Seals a captured request again: as a new intent, or under its own id. */
export function renewedRequest(request: Entry, keyring: Keyring, planning: Planning): EnvelopeRequest {
  const { envelope, plaintext: captured, layout, key: oldKey, rebuilt = false } = unseal(request, keyring, planning);
  const fresh = planning.mode === 'fresh';
  const originalSender = envelope.sourceAgent || (request.record.from ?? '');
  const sender = planning.as ?? originalSender;
  const signer = keyring.signerOf(sender);
  if (fresh && !signer) throw cannotSign(sender, keyring, planning);

  const plaintext = edited(captured, rebuilt, planning);
  const now = Date.now();
  if (envelope.expiresAt !== undefined) {
    envelope.expiresAt = now + Math.max(envelope.expiresAt - Date.parse(request.record.time), SHORTEST_LIFETIME_MS);
  }
  if (fresh) rename(envelope);
  else planning.note("The id is the original's, so the agent may answer from its cache.");
  envelope.sourceAgent = planning.as ?? envelope.sourceAgent;
  seal(
    envelope,
    plaintext,
    keyFor(sender, envelope.targetAgent, keyring, sender === originalSender ? oldKey : undefined),
    layout,
  );
  if (envelope.metadata.get('sig') && (fresh || plaintext !== captured)) {
    if (!signer)
      throw new UserError(
        `A changed payload breaks the signature of ${sender}, whose private signing key the keyring lacks. Use --as AGENT in place of --same-id.`,
      );
    signPayload(envelope, plaintext, signer);
  }
  const identity = givesIdentity(planning.headers)
    ? undefined
    : identityFor(request, sender, signer, keyring, planning);
  const payload: unknown = plaintext === captured ? undefined : JSON.parse(plaintext.toString());
  return { intentId: envelope.intentId, body: writeEnvelope(envelope), identity, payload };
}

function keyFor(sender: string, target: string, keyring: Keyring, oldKey: PayloadKey | undefined): PayloadKey {
  const [only, another] = keyring.sharedKeys;
  const key = keyring.pairKey(sender, target) ?? oldKey ?? (another ? undefined : only);
  if (key) return key;
  throw new UserError(`There is no key to seal with: ${keyring.lacks(sender, target)}. "keys check" shows the pairs.`);
}

/** Some teams repeat the id in the metadata. */
function rename(envelope: Envelope): void {
  const { intentId: old, metadata } = envelope;
  envelope.intentId = idLike(old);
  for (const [name, value] of metadata) if (value === old) metadata.set(name, envelope.intentId);
}

/** A new id of the old one's shape, in case the receiver checks it. */
function idLike(old: string): string {
  if (UUID.test(old)) return old.replace(UUID, randomUUID());
  const stem = old.replace(/(?<=[-_:.])[0-9a-z]*\d[0-9a-z]*$|(?<=[-_:.])[0-9a-f]{8,}$|^[0-9a-f]{8,}$/i, '');
  const digits = Math.max(12, old.length - stem.length);
  return `${stem === old ? `${old}-` : stem}${randomBytes(digits).toString('hex').slice(0, digits)}`;
}
