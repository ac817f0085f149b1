import type { KeyObject } from 'node:crypto';
import type { Keyring } from '../keys/keyring.ts';
import type { Entry } from '../model/batch.ts';
import { UserError } from '../model/errors.ts';
import { formatDuration } from '../model/units.ts';
import { capabilityHash, IDENTITY_HEADER, parseIdentity, signIdentity } from '../protocols/envelope/identity.ts';
import { headerValue } from '../wire/head.ts';
import type { Planning } from './plan.ts';

const USUAL_IDENTITY_LIFETIME_MS = 3_600_000;

/** The header to send: the captured one while `--same-id` can use it, and otherwise one that is signed anew. */
export function identityFor(
  request: Entry,
  sender: string,
  signer: KeyObject | undefined,
  keyring: Keyring,
  planning: Planning,
): string | undefined {
  const { record, identityHeader } = request;
  const old = record.identity;
  if (!old && planning.as === undefined) {
    planning.note('The original had no usable identity header, so the replay has none. --as AGENT adds one.');
    return undefined;
  }
  const overdueMs = Date.now() - Date.parse(old?.expiresAt ?? '');
  if (planning.mode === 'same-id' && identityHeader !== undefined && !(overdueMs > 0)) return identityHeader;
  if (!signer) {
    if (identityHeader === undefined) throw notExported();
    throw new UserError(
      `The captured identity header expired ${formatDuration(overdueMs)} ago, so the agent would drop the replay. Use --as AGENT, or a keyring with the private signing key of ${sender}.`,
    );
  }
  const now = Date.now();
  const lifetimeMs = Date.parse(old?.expiresAt ?? '') - Date.parse(old?.issuedAt ?? '');
  const ownCapabilities = sender === record.from ? undefined : keyring.agent(sender)?.capabilities;
  return signIdentity(
    {
      agentId: old && (old.agentId === record.to || planning.as === undefined) ? old.agentId : sender,
      capabilityHash: ownCapabilities || !old ? capabilityHash(ownCapabilities ?? []) : old.capabilityHash,
      trustLevel: old?.trustLevel ?? 100,
      issuedAt: now,
      expiresAt: now + (lifetimeMs > 0 ? lifetimeMs : USUAL_IDENTITY_LIFETIME_MS),
      form: old?.form ?? 'protobuf',
      signature: parseIdentity(identityHeader ?? '')?.signature,
    },
    signer,
  );
}

export function givesIdentity(headers: Planning['headers']): boolean {
  return headerValue(headers, IDENTITY_HEADER) !== undefined;
}

export function notExported(): UserError {
  return new UserError(
    "The identity header's signature never leaves the database that captured it, so an imported intent replays only fresh, with a signing key.",
  );
}

export function signersIn(keyring: Keyring): string[] {
  return [...keyring.agents.keys()].filter((id) => keyring.signerOf(id));
}

export function cannotSign(sender: string, keyring: Keyring, { as }: Planning): UserError {
  const held = signersIn(keyring);
  const choices = held.length > 0 ? `It can sign as: ${held.join(', ')}.` : 'It holds no private signing key.';
  if (as !== undefined) return new UserError(`The keyring lacks the private signing key of ${as}. ${choices}`);
  return new UserError(
    `A fresh replay must be signed again, and the keyring lacks the private signing key of the sender, ${sender}. Nothing was sent. You can: ` +
      '(1) give --keys a keyring that holds that key; ' +
      '(2) send --as AGENT, an identity that the keyring holds and the receiver trusts ("keys generate" makes one for the debugger); or ' +
      "(3) use --same-id, which renews only the expiry and the nonce, works while the captured identity header lasts, and may be answered from the receiver's cache.",
  );
}
