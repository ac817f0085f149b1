import type { LRUCache } from 'lru-cache';
import { parseTime } from '../../../model/record.ts';
import { formatDuration } from '../../../model/units.ts';
import { headerValue } from '../../../wire/head.ts';
import { recent } from '../history/recent.ts';
import { clip, hasFinding, quote, warning } from '../rule.ts';
import { explainHash, isValidHash } from './capabilities.ts';
import { envelopes, expiry, intents, msBefore, type EnvelopeRule, type EnvelopeSeen } from './scope.ts';

/** `Date` has whole seconds, and servers refresh it once a second. */
const DATE_LAG_MS = 2000;

// Trying every order takes milliseconds, and agents repeat their hash. A reloaded keyring has new lists.
const hashFaults = new WeakMap<readonly string[], LRUCache<string, string>>();

/** What is wrong with a hash; empty if nothing. */
function hashFault(hash: string, capabilities: readonly string[]): string {
  if (isValidHash(hash, capabilities)) return '';
  const slip = explainHash(hash, capabilities);
  const listed = `the sender's capabilities in the keyring (${clip(capabilities.join(', '))})`;
  return slip === undefined
    ? `The capability hash ${quote(hash)} is not that of ${listed}, in any sorting or casing tried.`
    : `The capability hash ${quote(hash)} is that of ${listed} ${clip(slip)}.`;
}

function knownHashFault(hash: string, capabilities: readonly string[]): string {
  const known = hashFaults.get(capabilities) ?? recent<string>(16);
  const fault = known.get(hash) ?? hashFault(hash, capabilities);
  hashFaults.set(capabilities, known.set(hash, fault));
  return fault;
}

/** The least by which the receiver's clock is ahead of the capture's, or behind it when negative. */
function receiverSkew({ call }: EnvelopeSeen): number {
  const date = parseTime(headerValue(call.response?.headers ?? [], 'date') ?? '');
  return Math.max(0, date - (call.respondedAt ?? Infinity)) + Math.min(0, date + DATE_LAG_MS - call.startedAt);
}

function skewOfAnswer(seen: EnvelopeSeen): string | undefined {
  const { call, record, settings } = seen;
  const limit = settings.thresholds['clock-skew'];
  const reported = Math.abs(
    Number(/clock_diff_ms=(-?[\d.]+)/.exec(headerValue(call.response?.headers ?? [], 'x-a2a-debug') ?? '')?.[1]),
  );
  if (reported > limit)
    return `The gateway reports the two clocks ${formatDuration(reported)} apart; ${formatDuration(limit)} is allowed.`;
  // If the call went well, the sender agrees with the receiver, and the odd clock is the capture's.
  const skew = record.error && !record.ended ? receiverSkew(seen) : 0;
  if (!(Math.abs(skew) > limit)) return undefined;
  return `By its Date header, the receiver's clock is at least ${formatDuration(Math.abs(skew))} ${skew > 0 ? 'ahead of' : 'behind'} the capture's.`;
}

export const IDENTITY_RULES = [
  {
    code: 'identity-missing',
    severity: 'error',
    about: 'A request has no `X-A2A-Identity`, or one that is neither protobuf nor JSON in base64.',
    hint: 'Send the signed AgentIdentityHeader in base64, on one line, and check that no proxy strips the header.',
    on: envelopes('request'),
    check: ({ facts: { identityFault, endpoint }, record }) => {
      // A registration in a team's own schema may hold its identity where it cannot be found.
      if (identityFault === undefined || (record.method === 'Register' && endpoint === undefined)) return undefined;
      return identityFault === 'missing'
        ? 'The request has no identity header.'
        : 'The identity header cannot be read as protobuf or JSON.';
    },
  },
  {
    code: 'identity-expired',
    severity: 'error',
    about: 'An identity header had expired when it arrived. One that was issued long ago and still runs is lawful.',
    hint: "Compare the two hosts' clocks, and check that the sender renews its header before it expires.",
    on: envelopes('request'),
    check: (seen) => expiry(seen, 'identity header', seen.record.identity?.expiresAt)?.concat('.'),
  },
  {
    code: 'identity-signature-invalid',
    severity: 'error',
    about: "An identity header has no signature, or one that does not hold against its agent's key in the keyring.",
    hint: "A field was changed after signing, or the agent signs with another key than the keyring's. The signed text is agent_id, capability_hash, trust_level and both times in whole seconds.",
    on: envelopes('request'),
    check: ({ record: { identity } }) => {
      if (identity?.signature !== 'invalid' && identity?.signature !== 'absent') return undefined;
      const fault = identity.signature === 'absent' ? 'has no signature' : 'fails its signature';
      return `The identity header of ${clip(identity.agentId)}, which claims trust level ${identity.trustLevel}, ${fault}.`;
    },
  },
  {
    code: 'identity-mismatch',
    severity: 'warning',
    about: "An identity header names an agent that is neither the envelope's source nor its target.",
    hint: "Set agent_id to the envelope's source_agent, version included. A relay must sign a header of its own.",
    on: intents('request'),
    check: ({ record: { identity, envelope, from, to } }) => {
      if (!identity || !envelope || identity.agentId === from || identity.agentId === to) return undefined;
      return `The identity header names ${quote(identity.agentId)}, but the envelope is from ${quote(from)} to ${quote(to)}.`;
    },
  },
  {
    code: 'clock-skew',
    severity: 'warning',
    about:
      "An identity header was issued in the future, a gateway reports `clock_diff_ms`, or a refusal's `Date` is off. An old `issued_at` is no evidence, since headers are reused.",
    hint: "Compare both hosts with a time server (chronyc tracking, timedatectl). The wrong clock may be the receiver's.",
    thresholds: ['clock-skew'],
    on: envelopes('request', 'response'),
    check: (seen) => {
      if (seen.record.type === 'response') return skewOfAnswer(seen);
      const aheadMs = -msBefore(seen, seen.record.identity?.issuedAt);
      if (!(aheadMs > seen.settings.thresholds['clock-skew'])) return undefined;
      return `The identity header was issued in the future: the sender's clock is at least ${formatDuration(aheadMs)} ahead of the capture's.`;
    },
  },
  {
    code: 'trust-too-low',
    severity: 'warning',
    about: "An identity header's trust level is under the threshold, or the receiver answered `TRUST_TOO_LOW`.",
    hint: "Have the agent's trust level raised, or lower the receiver's demand. If your receivers take less, set --threshold min-trust.",
    thresholds: ['min-trust'],
    on: envelopes('request', 'response'),
    check: (seen) => {
      const { record, call, settings } = seen;
      const level = call.opening?.identity?.trustLevel;
      const least = settings.thresholds['min-trust'];
      const low = level !== undefined && level < least;
      if (record.type === 'request') return low ? `The sender's trust level is ${level}, under ${least}.` : undefined;
      return record.error?.reason === 'TRUST_TOO_LOW' && !low
        ? `The receiver refused the trust level ${level ?? 'given'} as too low.`
        : undefined;
    },
  },
  {
    code: 'capability-mismatch',
    severity: 'error',
    about:
      "A capability hash fits the keyring's list in none of its valid forms, or the receiver answered `CAPABILITY_MISMATCH`. The finding names the sorting or casing that explains the hash, if one does.",
    hint: 'Both sides must hash the same list in the same way: sorted, joined by "|", in the same case. If the capabilities have changed, update the keyring.',
    on: envelopes('request', 'response'),
    check: (seen) => {
      const { record, facts, call } = seen;
      const { identity } = record;
      if (identity && facts.capabilities?.length) {
        const fault = knownHashFault(identity.capabilityHash, facts.capabilities);
        return fault === '' ? undefined : warning(fault);
      }
      if (record.error?.reason !== 'CAPABILITY_MISMATCH') return undefined;
      const unexplained = hasFinding(seen, 'capability-mismatch')
        ? ''
        : ' It expects another list, or another form of the hash.';
      return `The receiver refused the capability hash ${quote(call.opening?.identity?.capabilityHash)}.${unexplained}`;
    },
  },
] satisfies EnvelopeRule[];
