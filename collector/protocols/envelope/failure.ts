import type { Keyring, PayloadKey } from '../../keys/keyring.ts';
import type { Envelope } from './envelope.ts';
import type { SealFailure } from './facts.ts';
import { textOf } from './fields.ts';
import { checkPayload, peek, type Sealed } from './seal.ts';

const SAMPLE_BYTES = 256;
const NOT_TEXT = /[\p{Cc}\ufffd]/gu;

/** Why an envelope did not open, with the key that fits it, if one does. */
export function explainFailure(
  envelope: Envelope,
  sealed: Sealed,
  keyring: Keyring,
  [from, to]: readonly [string, string],
): { failure: SealFailure; key?: PayloadKey } {
  if (/^\s*(\{\s*".*\}|\[.*\]|\{\s*\})\s*$/s.test(textOf(envelope.payload) ?? '')) {
    return { failure: { cause: 'not-encrypted' } };
  }
  if (sealed.unusable !== undefined) return { failure: { cause: 'unusable', detail: sealed.unusable } };
  const keys = keyring.keysFor(from, to);
  const key = keys.find((candidate) => readsAsText(peek(sealed, candidate, SAMPLE_BYTES)));
  if (key) {
    const signed = checkPayload(envelope, peek(sealed, key), keyring.agent(from)?.signingKey) === 'valid';
    return { failure: { cause: 'damaged', key: key.name, signed }, key };
  }
  const missing = keyring.lacks(from, to);
  // Shared keys name no pair, so with strangers their failure proves only that theirs is not among them.
  const strangers = keyring.agents.size > 0 && !(keyring.agent(from) && keyring.agent(to));
  if (missing !== undefined && (keys.length === 0 || strangers)) {
    return {
      failure: { cause: 'no-key', missing: keys.length === 0 ? missing : `${missing}, and no shared key fits` },
    };
  }
  return { failure: { cause: 'wrong-key', tried: keys.map(({ name }) => name) } };
}

/** A wrong key gives noise, of which three bytes in five are not text. Damage spoils only the bytes that it hit. */
function readsAsText(bytes: Buffer): boolean {
  const text = bytes.toString().replace(/[\t\r\n]/g, ' ');
  const spoiled = text.match(NOT_TEXT)?.length ?? 0;
  return text.length - 5 * spoiled >= 10;
}

/** The `unreadable` of a record. */
export function describeFailure(failure: SealFailure): string {
  switch (failure.cause) {
    case 'no-key':
      return `not decrypted: ${failure.missing}`;
    case 'wrong-key':
      return `not decrypted: no key fits (tried ${failure.tried.join(', ')})`;
    case 'damaged':
      return `not decrypted: ${failure.key} fits, but the message fails its authentication tag`;
    case 'unusable':
      return `not decrypted: ${failure.detail}`;
    case 'not-encrypted':
      return 'the payload is not encrypted';
  }
}
