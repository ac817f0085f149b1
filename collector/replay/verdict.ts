import type { IntentSummary } from '../model/intent.ts';
import { createRecord, type TrafficRecord } from '../model/record.ts';
import { differences, isIgnored } from './diff.ts';
import type { Step } from './json-path.ts';
import type { Original } from './original.ts';
import { outcomeOf } from './outcome.ts';
import type { Session } from './session.ts';

const GRPC_PERMISSION_DENIED = 7;
const GRPC_UNAUTHENTICATED = 16;
const REFUSALS = new Set([401, 403, GRPC_PERMISSION_DENIED, GRPC_UNAUTHENTICATED]);

export interface Verdict {
  /** The `replay` record. It has an `error` when the replay could not be made, finished or compared. */
  record: TrafficRecord;
  /** The two outcomes as they were compared. */
  original?: unknown;
  replayed?: unknown;
}

/** The record of a replay that sent nothing. */
export function unsent(summary: IntentSummary, message: string): TrafficRecord {
  const record = createRecord('replay', Date.now());
  const { protocol, intentId: of, to } = summary;
  return Object.assign(record, { id: undefined, protocol, of, to, same: false, diff: [], error: { message } });
}

export function judge(original: Original, session: Session, ignored: readonly Step[][], fault?: string): Verdict {
  const before = outcomeOf(original.entries);
  const after = outcomeOf(session.entries);
  const answer = original.summary.protocol === 'envelope' ? 'payload' : 'artifacts';
  const side = before.unreadable === undefined ? "replay's" : "original's";
  const unreadable = isIgnored([answer], ignored) ? undefined : (before.unreadable ?? after.unreadable);
  const diff = differences(
    before.compared,
    after.compared,
    unreadable === undefined ? ignored : [...ignored, [answer]],
  );
  const message =
    fault ??
    whyTurnedAway(session, diff.length > 0) ??
    (unreadable && `The ${side} answer cannot be compared: ${unreadable}. --ignore ${answer} compares the rest.`);

  const { intent } = session;
  const record = createRecord('replay', Date.now());
  Object.assign(record, {
    protocol: original.summary.protocol,
    intentId: intent?.intentId,
    contextId: intent?.contextId,
    from: intent?.from,
    to: original.summary.to,
    state: session.state,
    durationMs: latencyOf(session),
    of: original.summary.intentId,
    same: diff.length === 0 && message === undefined,
    diff,
    error: message === undefined ? undefined : { message },
  } satisfies Partial<TrafficRecord>);
  return { record, original: before.compared, replayed: after.compared };
}

/** An agent that was not reached, or wanted a credential, has said nothing about the intent. */
function whyTurnedAway({ entries }: Session, differs: boolean): string | undefined {
  const answers = entries.map(({ record }) => record).filter(({ method }) => method !== 'StreamControl');
  const down = answers.find(({ ended }) => ended === 'upstream-down');
  if (down) {
    const { upstream } = answers.find(({ exchange }) => exchange === down.exchange) ?? {};
    return `At ${upstream}, ${down.error?.message}. Is it running? --to names another address.`;
  }
  const refused = answers.find(({ status, error }) => REFUSALS.has(status ?? 0) || REFUSALS.has(error?.code ?? 0));
  if (!differs || !refused || (refused.protocol === 'envelope' && refused.error?.reason !== undefined))
    return undefined;
  return `The agent refused the replay (${refused.error?.message}). Credentials are never stored: supply them with -H 'Authorization: Bearer TOKEN'.`;
}

/** A lone call's own duration is finer than the whole milliseconds of an intent's. */
function latencyOf({ entries, intent }: Session): number | undefined {
  const responses = entries.filter(({ record }) => record.type === 'response' && record.method !== 'StreamControl');
  return responses.length === 1 ? responses[0]?.record.durationMs : intent?.durationMs;
}
