import { FIELDS } from '../../filter/index.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { chainOf } from '../store/chain-lookup.ts';
import type { StoreReader } from '../store/reader.ts';
import { agentMapOf } from './agents.ts';
import type { SiteSettings } from './dashboard.ts';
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
  /** Long sums queue apart and give way as they go, so that they hold up no search. */
  lane: 'search' | 'figures';
  answer: (reader: StoreReader, parameters: Parameters, site: SiteSettings) => unknown;
}

/** The routes that answer with JSON read from the store, by their path under `/api`. */
export const QUERIES = {
  '/intents': { lane: 'search', answer: listIntents },
  '/intents/:key': { lane: 'search', answer: intentOf },
  '/intents/:key/chain': {
    lane: 'search',
    answer: (reader, parameters) => chainOf(reader, intentOf(reader, parameters).intentKey),
  },
  '/exchanges': { lane: 'search', answer: listExchanges },
  '/records/:id': {
    lane: 'search',
    answer: (reader, parameters) => found(reader.record(wholeNumber(parameters, 'id') ?? 0), 'record').record,
  },
  '/values': {
    lane: 'search',
    answer: (reader, parameters) => ({ values: reader.facetValues(oneOf(parameters, 'field', FACETS)) }),
  },
  '/activity': { lane: 'figures', answer: activityOf },
  '/agents': { lane: 'figures', answer: agentMapOf },
  '/findings': { lane: 'figures', answer: findingGroupsOf },
} satisfies Record<string, Query>;

export type QueryPath = keyof typeof QUERIES;

export function rawOf(reader: StoreReader, parameters: Parameters): Buffer {
  const { id, record } = found(reader.record(wholeNumber(parameters, 'id') ?? 0), 'record');
  if (record.masked) throw new NotFound('The bytes are withheld, because they held a credential or a repeated key.');
  const raw = reader.raw(id);
  if (raw) return raw;
  throw new NotFound(record.size ? 'The bytes of this message are not stored.' : 'This message has no body.');
}
