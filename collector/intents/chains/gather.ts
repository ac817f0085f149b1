import { quote } from '../../filter/index.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { buildChain } from './build.ts';
import { viewOf } from './hops.ts';
import { isSameCall, SAME_ID_WITHIN_MS } from './same-call.ts';
import type { Chain } from './types.ts';

/** Counts each sidecar's view of a call. */
export const MAX_CHAIN_INTENTS = 500;
/** How far back to look among intents that share an id or a context. */
const NEAREST = 20;

export interface Lookup {
  filter: string;
  order: 'newest' | 'oldest';
  limit: number;
}

interface Lead extends Lookup {
  keeps?: (found: IntentSummary) => boolean;
}

/** Follows every lead from `focus` outwards, nearest first, and links what turns up. */
export function gatherChain(focus: IntentSummary, find: (lookup: Lookup) => IntentSummary[]): Chain {
  const gathered = new Map([[focus.intentKey, focus]]);
  const results = new Map<string, IntentSummary[]>();
  for (const intent of gathered.values()) {
    for (const { keeps, ...lookup } of leadsFrom(intent)) {
      const found = results.getOrInsertComputed(lookup.filter, () => find(lookup));
      for (const other of found) {
        if (gathered.has(other.intentKey) || keeps?.(other) === false) continue;
        if (gathered.size >= MAX_CHAIN_INTENTS) return buildChain(focus, gathered.values(), true);
        gathered.set(other.intentKey, other);
      }
    }
  }
  return buildChain(focus, gathered.values(), false);
}

function anyOf(fields: string[], ids: (string | undefined)[]): string {
  const known = [...new Set(ids)].filter((id) => id !== undefined);
  return `(${fields.flatMap((field) => known.map((id) => `${field}:${quote(id)}`)).join(' OR ')})`;
}

function between(from: number, to: number): string {
  const bound = (sign: string, time: number): string =>
    Number.isFinite(time) ? `time:${sign}${new Date(time).toISOString()}` : '';
  return `${bound('>=', from)} ${bound('<=', Math.ceil(to))}`;
}

function* leadsFrom(intent: IntentSummary): Generator<Lead> {
  const { intentId, messageId, contextId, traceId, references, during, direction, source } = intent;
  const { start, end } = viewOf(intent);
  const all = { order: 'oldest', limit: MAX_CHAIN_INTENTS + 1 } as const;
  const nearest = { order: 'newest', limit: NEAREST } as const;
  const here = source === undefined ? '' : `source:${quote(source)}`;
  const before = between(-Infinity, start);

  const sameId = `${anyOf(['intent', 'message'], [intentId, messageId])} -direction:${direction ?? 'inbound'}`;
  const around = between(start - SAME_ID_WITHIN_MS, start + SAME_ID_WITHIN_MS);
  yield { ...all, filter: `${sameId} ${around}`, keeps: (other) => isSameCall(intent, other) };

  if (references) yield { ...nearest, filter: `${anyOf(['intent'], references)} ${before}` };
  if (during !== undefined) yield { ...nearest, filter: `${anyOf(['intent', 'message'], [during])} ${here} ${before}` };
  if (traceId !== undefined) yield { ...all, filter: `trace:${traceId}` };
  if (contextId !== undefined) {
    const context = `context:${quote(contextId)}`;
    yield { ...nearest, filter: `${context} ${before}`, keeps: (other) => viewOf(other).end >= start };
    yield { ...all, filter: `${context} ${between(start, end)}` };
  }
  const caused = `${anyOf(['references'], [intentId])} OR (${anyOf(['during'], [intentId, messageId])} ${here})`;
  yield { ...all, filter: `(${caused}) ${between(start, Infinity)}` };
}
