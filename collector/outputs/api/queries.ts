import { FIELDS } from '../../filter/index.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { chainOf } from '../store/chain-lookup.ts';
import type { StoreReader } from '../store/reader.ts';
import { agentMapOf } from './agents.ts';
import { activityOf } from './figures.ts';
import { findingGroupsOf } from './finding-groups.ts';
import { listExchanges, listIntents } from './lists.ts';
import { NotFound, oneOf, type Parameters, wholeNumber } from './parameters.ts';

const FACETS = FIELDS.filter(({ facet }) => facet).map(({ name }) => name) as [string, ...string[]];

function found<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new NotFound(`There is no such ${what}. It may have aged out of the store.`);
  return value;
}

function intentOf(reader: StoreReader, parameters: Parameters): IntentSummary {
  return found(reader.intent(wholeNumber(parameters, 'key') ?? 0), 'intent');
}

interface Query {
  /** Long sums have a thread of their own, so that they hold up no search. */
  thread: 'search' | 'figures';
  answer: (reader: StoreReader, parameters: Parameters) => unknown;
}

/** The routes that answer with JSON read from the store, by their path under `/api`. */
export const QUERIES = {
  '/intents': { thread: 'search', answer: listIntents },
  '/intents/:key': { thread: 'search', answer: intentOf },
  '/intents/:key/chain': {
    thread: 'search',
    answer: (reader, parameters) => chainOf(reader, intentOf(reader, parameters).intentKey),
  },
  '/exchanges': { thread: 'search', answer: listExchanges },
  '/records/:id': {
    thread: 'search',
    answer: (reader, parameters) => found(reader.record(wholeNumber(parameters, 'id') ?? 0), 'record').record,
  },
  '/values': {
    thread: 'search',
    answer: (reader, parameters) => ({ values: reader.facetValues(oneOf(parameters, 'field', FACETS)) }),
  },
  '/activity': { thread: 'figures', answer: activityOf },
  '/agents': { thread: 'figures', answer: agentMapOf },
  '/findings': { thread: 'figures', answer: findingGroupsOf },
} satisfies Record<string, Query>;

export type QueryPath = keyof typeof QUERIES;

export function rawOf(reader: StoreReader, parameters: Parameters): Buffer {
  const { id, record } = found(reader.record(wholeNumber(parameters, 'id') ?? 0), 'record');
  if (record.masked) throw new NotFound('The bytes are withheld, because they held a credential.');
  const raw = reader.raw(id);
  if (raw) return raw;
  throw new NotFound(record.size ? 'The bytes of this message are not stored.' : 'This message has no body.');
}
