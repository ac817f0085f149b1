import type { Finding } from '../../../model/record.ts';
import { formatDuration } from '../../../model/units.ts';
import { payloadPrint } from '../history/envelopes.ts';
import { clip, info, quote } from '../rule.ts';
import { envelopes, expiry, intents, msBefore, type EnvelopeRule, type EnvelopeSeen } from './scope.ts';

/** Receivers do not refuse over these, so they must not hide the reason of one that does refuse. */
const TOLERATED = new Set(['nonce-reuse', 'key-overdue', 'heartbeat-missed', 'keepalive', 'control-not-resumed']);

function explainsRefusal({ code, severity }: Finding): boolean {
  return severity !== 'info' && !TOLERATED.has(code);
}

/** Why a receiver would have dropped the request, as far as it shows. */
function causeOfDrop(seen: EnvelopeSeen): string | undefined {
  const { identity, envelope } = seen.call.opening ?? {};
  const aheadMs = -msBefore(seen, identity?.issuedAt);
  return (
    expiry(seen, 'identity header', identity?.expiresAt) ??
    expiry(seen, 'intent', envelope?.expiresAt) ??
    (aheadMs > 0 ? `The identity header was issued ${formatDuration(aheadMs)} in the future` : undefined)
  );
}

export const DELIVERY_RULES = [
  {
    code: 'intent-expired',
    severity: 'error',
    about: "An envelope's `expires_at` had passed when it arrived.",
    hint: "expires_at is an absolute time in UTC, not a duration. Set it anew on a retry, and compare the two hosts' clocks.",
    on: intents('request'),
    check: (seen) => expiry(seen, 'intent', seen.record.envelope?.expiresAt)?.concat('.'),
  },
  {
    code: 'intent-duplicate',
    severity: 'warning',
    about:
      'An `intent_id` is sent again with another payload. With the same payload, or one that cannot be read, it may be a lawful retry and is `info`.',
    hint: 'Give each intent an id of its own. A receiver may answer a repeated id from its cache, without doing the work.',
    on: intents('request'),
    check: ({ record, memory, message }) => {
      const first = memory?.firstSend;
      if (!first) return undefined;
      const text = `The id ${quote(record.intentId)} was first sent ${formatDuration(message.time - first.time)} ago`;
      const payload = payloadPrint(record);
      if (payload === undefined || first.payload === undefined) return info(`${text}.`);
      return payload === first.payload ? info(`${text}, with the same payload.`) : `${text}, with another payload.`;
    },
  },
  {
    code: 'silent-drop',
    severity: 'error',
    about: 'An intent got HTTP 200 with an empty body, which is how receivers drop what they take for stale.',
    hint: "Compare the two hosts' clocks; the wrong one may be the receiver's. Its log will show nothing.",
    on: { ...intents('response'), troubled: true },
    check: (seen) => {
      if (!seen.facts.emptyAnswer) return undefined;
      const cause = causeOfDrop(seen);
      return cause === undefined
        ? "The agent answered 200 with no body, though nothing had expired by the capture's clock."
        : `${cause}, and the agent answered 200 with no body.`;
    },
  },
  {
    code: 'intent-refused',
    severity: 'error',
    about:
      'A receiver refused or aborted an intent, or a directory a registration, and no other finding says why. An abort that the sender asked for does not count.',
    hint: "Look for the intent's id in the receiver's log.",
    on: { ...envelopes('response', 'control'), troubled: true },
    check: ({ record, intent, call }) => {
      const { error, ended, method } = record;
      if (!error || ended || method === 'StreamControl' || intent?.state === 'aborting' || intent?.state === 'canceled')
        return undefined;
      const findings = [...record.findings, ...(call.opening?.findings ?? []), ...(intent?.findings ?? [])];
      // The abort may have come by a control stream that is not tapped.
      if (error.reason === 'ABORTED' || findings.some(explainsRefusal)) return undefined;
      return `${method === 'Register' ? 'The registration' : 'The intent'} failed${error.code ? ` with ${error.code}` : ''}: ${clip(error.message)}.`;
    },
  },
] satisfies EnvelopeRule[];
