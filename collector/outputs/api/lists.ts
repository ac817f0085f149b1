import type { Filter } from '../../filter/index.ts';
import { type IntentSummary, preview } from '../../model/intent.ts';
import type { TrafficRecord } from '../../model/record.ts';
import type { PageQuery, StoreReader } from '../store/reader.ts';
import { filterOf, type Parameters, wholeNumber } from './parameters.ts';
import type { ExchangeSummary, Page } from './types.ts';

const MAX_ROWS = 1000;
/** A row of a long stream is made from this many records at each end, and the one that matched. */
const STREAM_END = 4;
/** A search without an index answers with what it has by then, so that one that nobody waits for soon ends. */
const BUDGET_MS = 150;

function pageOf<Item, Row>(
  reader: StoreReader,
  parameters: Parameters,
  find: (query: PageQuery) => { items: Item[]; next?: number },
  rowsOf: (item: Item, filter: Filter) => Row | Row[],
): Page<Row> {
  const filter = filterOf(parameters);
  const before = wholeNumber(parameters, 'before');
  const limit = wholeNumber(parameters, 'limit', MAX_ROWS);
  // Read first: what changes during the search is then sent again by the feed, and never lost.
  const cursor = reader.lastId();
  const { items, next } = find({
    filter,
    before: Math.min(before ?? Infinity, cursor + 1),
    limit,
    budgetMs: BUDGET_MS,
  });
  return { rows: items.flatMap((item) => rowsOf(item, filter)), next, cursor };
}

export function listIntents(reader: StoreReader, parameters: Parameters): Page<IntentSummary> {
  return pageOf(
    reader,
    parameters,
    (query) => reader.intents(query),
    (intent) => intent,
  );
}

export function listExchanges(reader: StoreReader, parameters: Parameters): Page<ExchangeSummary> {
  return pageOf(
    reader,
    parameters,
    (query) => reader.exchanges(query),
    ({ first }, filter) => summarizeExchange(reader, first.record.exchange ?? first.id, filter) ?? [],
  );
}

/** A record outside any exchange, such as a gap, stands for one by itself. */
export function idsOfExchange(reader: StoreReader, exchange: number): number[] {
  const ids = reader.exchangeIds(exchange);
  return ids.length > 0 ? ids : [exchange];
}

/** Undefined unless one of its records matches. */
export function summarizeExchange(reader: StoreReader, exchange: number, filter: Filter): ExchangeSummary | undefined {
  const ids = idsOfExchange(reader, exchange);
  const position = ids.find((id) => reader.record(id)?.matches(filter));
  if (position === undefined) return undefined;
  const read = new Set([...ids.slice(0, STREAM_END), position, ...ids.slice(-STREAM_END)]);
  const records = [...read].sort((a, b) => a - b).flatMap((id) => reader.record(id)?.record ?? []);
  const [first, last] = [records[0], records.at(-1)];
  if (!first) return undefined;
  const answer = last?.type === 'response' ? last : undefined;
  const { type, time, source, direction, protocol, method, from, to } = first;
  const { intentKey, state, status, durationMs, error } = answer ?? first;
  return {
    ...{ exchange, position, type, time, source, direction, protocol, method, from, to },
    ...{ intentKey, state, status, durationMs, error },
    findings: [
      ...new Map(records.flatMap(({ findings }) => findings).map((finding) => [finding.code, finding])).values(),
    ],
    preview: preview(first) ?? describeBodiless(first),
  };
}

function describeBodiless({ message, http, findings, of }: TrafficRecord): string | undefined {
  if (of !== undefined) return `The verdict on a replay of ${of}`;
  return message ?? (http ? `${http.method ?? ''} ${http.path ?? ''}` : findings[0]?.message);
}
