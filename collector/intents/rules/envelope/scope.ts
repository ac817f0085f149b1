import { parseTime, type RecordType } from '../../../model/record.ts';
import { formatDuration } from '../../../model/units.ts';
import type { EnvelopeFacts } from '../../../protocols/envelope/facts.ts';
import type { Rule, Scope, Seen } from '../rule.ts';

export type EnvelopeRule = Rule<EnvelopeFacts>;
export type EnvelopeSeen = Seen<EnvelopeFacts>;

export function envelopes(...types: RecordType[]): Scope {
  return { protocols: ['envelope'], types: types.length > 0 ? types : undefined };
}

export function intents(...types: RecordType[]): Scope {
  return { ...envelopes(...types), methods: ['Intent'] };
}

/** How long before a call began a time lies; NaN without one. */
export function msBefore({ call }: Seen, time: string | undefined): number {
  return time === undefined ? NaN : call.startedAt - parseTime(time);
}

/** A sentence without its full stop, if `what` had expired when the call began. */
export function expiry(seen: Seen, what: string, expiresAt: string | undefined): string | undefined {
  const lateMs = msBefore(seen, expiresAt);
  return lateMs > 0 ? `The ${what} expired ${formatDuration(lateMs)} before it arrived` : undefined;
}
