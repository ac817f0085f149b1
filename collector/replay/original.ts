import type { Entry } from '../model/batch.ts';
import { createSummary, summarize, type IntentSummary } from '../model/intent.ts';
import type { TrafficRecord } from '../model/record.ts';
import { isActive, type State } from '../model/states.ts';

/** One captured exchange. */
export interface CapturedCall {
  request: Entry;
  /** Its events, control messages and response, in order. */
  replies: TrafficRecord[];
}

/** An intent as it was captured, which a replay never changes. */
export interface Original {
  summary: IntentSummary;
  entries: Entry[];
}

export function callsOf(entries: readonly Entry[]): CapturedCall[] {
  const calls = new Map<number | undefined, CapturedCall>();
  for (const entry of entries) {
    const { record } = entry;
    if (record.type === 'request') calls.set(record.exchange ?? record.id, { request: entry, replies: [] });
    else calls.get(record.exchange)?.replies.push(record);
  }
  return [...calls.values()];
}

export function responseOf(call: CapturedCall | undefined): TrafficRecord | undefined {
  return call?.replies.findLast(({ type }) => type === 'response');
}

/** The state that an intent had reached before one of its records, or at its end. */
export function stateBefore(entries: readonly Entry[], end?: Entry): State {
  const summary = createSummary('', entries[0]?.record.time ?? '');
  for (const entry of entries) {
    if (entry === end) break;
    summarize(summary, entry.record);
  }
  return summary.state;
}

/** Whether the agent has finished, or waits for its caller. */
export function isSettled(state: State | undefined): boolean {
  return state !== undefined && state !== 'unknown' && !isActive(state);
}
