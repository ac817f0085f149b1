import type { Filter } from '../../filter/index.ts';
import type { Table } from './candidates.ts';
import { explainFailure, type Database } from './database.ts';
import { scan, type ScanRange } from './scan.ts';

const DEFAULT_LIMIT = 100;

/** The order is newest first unless it says otherwise. */
export interface Query extends ScanRange {
  filter?: Filter;
  /** For intents: also list the caller's view of a call when the callee's view is listed. */
  withTwins?: boolean;
}

export interface PageQuery extends Query {
  limit?: number;
  /** A scan that takes longer returns what it has, with a `next` to go on from. */
  budgetMs?: number;
}

export interface Page<Item> {
  items: Item[];
  /** The next page's `before` (newest first) or `after` (oldest first). Absent when the scan reached the end. */
  next?: number;
}

/** A position that a scan has passed, with the match there, if any. */
export interface Found<Item> {
  position: number;
  item?: Item;
}

/** `decide` reads a candidate, and returns it if it matches. */
export function* search<Item>(
  database: Database,
  table: Table,
  filter: Filter,
  range: ScanRange,
  decide: (id: number) => Item | undefined,
): Generator<Found<Item>> {
  try {
    for (const { ids, reached } of scan(database, table, filter, range)) {
      for (const id of ids) yield { position: id, item: decide(id) };
      yield { position: reached };
    }
  } catch (error) {
    throw explainFailure(database.file, error);
  }
}

export function takePage<Item>(found: Iterable<Found<Item>>, query: PageQuery): Page<Item> {
  const { limit = DEFAULT_LIMIT, budgetMs = Infinity } = query;
  const deadline = performance.now() + budgetMs;
  const items: Item[] = [];
  for (const { position, item } of found) {
    if (item !== undefined) items.push(item);
    if (items.length >= limit || performance.now() > deadline) return { items, next: position };
  }
  return { items };
}

export function* collect<Item>(found: Iterable<Found<Item>>): Generator<Item> {
  for (const { item } of found) if (item !== undefined) yield item;
}
