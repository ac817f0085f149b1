import { formatDuration } from '../../../model/units.ts';
import type { Malformed, SealFailure } from '../../../protocols/envelope/facts.ts';
import { nonceKey, pairOf, sealPrint } from '../history/envelopes.ts';
import { clip, hasFinding, info, quote, warning, type Verdict } from '../rule.ts';
import { envelopes, intents, type EnvelopeRule, type EnvelopeSeen } from './scope.ts';

/** A daily rotation does not run to the second. */
const ROTATION_GRACE_MS = 5 * 60_000;

const MALFORMED: Record<Malformed['shape'], [is: string, hint?: string]> = {
  'newlines-stripped': [
    'an envelope without its newline bytes, the first of which starts it',
    'curl -d drops newlines. Use --data-binary @FILE.',
  ],
  'file-name': ["a file's name rather than its content", 'Put @ before the name: curl --data-binary @FILE.'],
  empty: ['empty'],
  json: ['JSON, not a protobuf envelope'],
  text: ['text, not a protobuf envelope'],
  binary: ['not a valid envelope'],
};

const DAMAGE_HINT =
  'Check that the sender appends the whole 16-byte tag, that its associated data is none or intent_id + target_agent, and that nothing rewrites the body.';

function explain(failure: SealFailure, { record, history, message }: EnvelopeSeen): Verdict | undefined {
  if (failure.cause === 'unusable')
    return { message: `No key could open the payload: ${failure.detail}.`, hint: DAMAGE_HINT };
  if (failure.cause === 'damaged') {
    const part = failure.signed
      ? 'its tag or associated data is wrong, as its signature holds'
      : 'it was damaged or changed after sealing';
    return { message: `The payload fits ${failure.key}, but ${part}.`, hint: DAMAGE_HINT };
  }
  if (failure.cause !== 'wrong-key') return undefined;
  const openedAt = history.envelopes.opened.get(pairOf(record));
  const cause =
    openedAt === undefined
      ? 'so the key is wrong, or has been rotated'
      : `though a message of this pair opened ${formatDuration(message.time - openedAt)} ago, so the key has probably been rotated`;
  return warning(`No key fits the payload (tried ${clip(failure.tried.join(', '))}), ${cause}.`);
}

export const SEALING_RULES = [
  {
    code: 'envelope-malformed',
    severity: 'error',
    about:
      'A body is not an `IntentEnvelope`. The two curl slips are recognised: `-d`, which drops newline bytes, and a file name without `@`.',
    hint: 'Send the serialised IntentEnvelope as it is, as application/x-protobuf.',
    on: intents('request', 'response'),
    check: ({ facts: { malformed }, record }) => {
      if (!malformed) return undefined;
      const [is, hint] = MALFORMED[malformed.shape];
      const detail = malformed.shape === 'binary' ? ` (${malformed.detail})` : '';
      return { message: `The body of the ${record.type} is ${is}${detail}.`, hint };
    },
  },
  {
    code: 'no-key',
    severity: 'info',
    about: 'The keyring lacks what is needed to open a payload. The traffic itself may be fine.',
    hint: "Give --keys a keyring with one side's private exchange key and the other's public one, or their shared key. query --keys opens stored captures too.",
    on: intents('request', 'response'),
    check: ({ facts: { seal } }) =>
      seal?.failure?.cause === 'no-key' ? `The payload is not decrypted: ${clip(seal.failure.missing)}.` : undefined,
  },
  {
    code: 'decrypt-failed',
    severity: 'error',
    about:
      'A payload fails its tag under the right key (damage), no key of the keyring fits it (a warning, since the keyring may be the stale one), or the receiver reports `DECRYPTION_FAILED`.',
    hint: 'Check that the sender, the receiver and the keyring have the same key. Across a rotation, keep the old and the new one for a while.',
    on: envelopes(),
    check: (seen) => {
      const { facts, record } = seen;
      if (facts.seal?.failure) return explain(facts.seal.failure, seen);
      if (record.error?.reason !== 'DECRYPTION_FAILED' || hasFinding(seen, 'decrypt-failed')) return undefined;
      const opened = seen.memory?.firstSend?.payload !== undefined;
      return `The receiver could not decrypt the payload${opened ? ', which the debugger could: it has another key, or expects another layout' : ''}.`;
    },
  },
  {
    code: 'payload-unencrypted',
    severity: 'warning',
    about: "An envelope's payload is JSON in clear.",
    hint: 'Seal the payload with AES-256-GCM. A test switch may have been left on.',
    on: intents('request', 'response'),
    check: ({ facts, record }) =>
      facts.seal?.failure?.cause === 'not-encrypted'
        ? `The payload from ${quote(record.from)} is not encrypted.`
        : undefined,
  },
  {
    code: 'signature-invalid',
    severity: 'error',
    about:
      "`metadata.sig` does not hold against the sender's key in the keyring. A message without a signature is lawful.",
    hint: "Sign intent_id followed by the plaintext, byte for byte as it is encrypted, and check that the keyring has the sender's current signing key.",
    on: intents('request', 'response'),
    check: ({ record }) =>
      record.signature === 'invalid'
        ? `The payload decrypts, but its signature is not that of ${quote(record.from)}.`
        : undefined,
  },
  {
    code: 'payload-not-json',
    severity: 'error',
    about: 'A payload decrypts to something other than JSON.',
    hint: 'Serialise the payload as JSON in UTF-8 before sealing it. Receivers abort with INVALID_PAYLOAD_FORMAT.',
    on: intents('request', 'response'),
    check: ({ facts, record }) => {
      const form = facts.seal?.notJson;
      return (
        form &&
        `The payload decrypts, but is ${form === 'text' ? `not JSON: ${quote(record.text)}` : `${form}, not JSON`}.`
      );
    },
  },
  {
    code: 'nonce-reuse',
    severity: 'error',
    about:
      'Two different messages were sealed with one key and one nonce. A message sent twice is no reuse. Without the key it is `info`, since the key may have changed.',
    hint: 'Use 12 random bytes for each message, and send them as metadata.gcm_nonce. Then rotate the key: reuse gives away plaintext and lets tags be forged.',
    on: intents('request', 'response'),
    check: ({ facts: { seal }, record, history }) => {
      const key = seal && nonceKey(record, seal);
      const earlier = key === undefined ? undefined : history.envelopes.sealed.get(key);
      // A damaged copy of a message has another tag, and was still sealed once.
      if (!seal || earlier === undefined || earlier === sealPrint(record, seal) || seal.failure?.cause === 'damaged')
        return undefined;
      const derived =
        (record.envelope?.layout?.nonce ?? 'own') === 'own'
          ? ''
          : ' It is the nonce derived from the key, which never changes.';
      const text = `The nonce ${clip(seal.nonce ?? '')} has already sealed another message`;
      return seal.keyId === undefined ? info(`${text} between these agents.`) : `${text} under the same key.${derived}`;
    },
  },
  {
    code: 'key-overdue',
    severity: 'warning',
    about: 'One shared key has been seen in use for longer than its rotation period, and five minutes more.',
    hint: 'Check that key rotation runs on both agents. If your keys are meant to live longer, set --threshold key-age.',
    thresholds: ['key-age'],
    on: intents('request'),
    check: ({ facts: { seal }, history, message, settings, record }) => {
      const ageMs = message.time - (history.envelopes.keys.get(seal?.keyId ?? '') ?? Infinity);
      const period = settings.thresholds['key-age'];
      if (ageMs <= period + ROTATION_GRACE_MS) return undefined;
      return `The key between ${quote(record.from)} and ${quote(record.to)} has been in use for ${formatDuration(ageMs)}, and should rotate every ${formatDuration(period)}.`;
    },
  },
] satisfies EnvelopeRule[];
