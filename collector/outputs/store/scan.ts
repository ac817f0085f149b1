import type { Filter } from '../../filter/index.ts';
import { candidateBuckets, type Table } from './candidates.ts';
import type { Database } from './database.ts';
import { prefilter } from './prefilter.ts';
import { ownersOf } from './rows.ts';
import { BUCKET_SIZE } from './schema.ts';

/** Ids are checked this many at a time; a scan can be left and resumed between two steps. */
const STEP = 512;
const BUCKETS_PER_STEP = 8;
/** Reading this many ids is quicker than asking the index, which is what keeps following cheap. */
const SHORT_RANGE = 1024;

export interface ScanRange {
  order?: 'newest' | 'oldest';
  /** Exclusive bounds on the record's `id` or the intent's `intentKey`. */
  after?: number;
  before?: number;
}

/** The candidates of a stretch, in order, and the id up to which the scan has then come. */
export interface Step {
  ids: number[];
  reached: number;
}

/** A bucket, with bounds on the ids of its records. */
type Span = [bucket: number, firstId: number, lastId: number];

/** Finds the rows that may match. No statement stays open between steps, so a slow consumer holds up no writer. */
export function scan(database: Database, table: Table, filter: Filter, range: ScanRange): Iterable<Step> {
  // One snapshot, or records indexed meanwhile would be neither candidates nor in the tail.
  return database.snapshot(() => new Scan(database, table, filter, range).steps());
}

class Scan {
  readonly #database: Database;
  readonly #table: Table;
  readonly #filter: Filter;
  readonly #key: 'id' | 'key';
  /** 1 from oldest to newest, -1 the other way. */
  readonly #sign: number;
  readonly #first: number;
  readonly #last: number;

  constructor(database: Database, table: Table, filter: Filter, { order, after = 0, before = Infinity }: ScanRange) {
    this.#database = database;
    this.#table = table;
    this.#filter = filter;
    this.#key = table === 'records' ? 'id' : 'key';
    this.#sign = order === 'oldest' ? 1 : -1;
    this.#first = Math.max(after + 1, database.number(`SELECT min(${this.#key}) FROM ${table}`));
    this.#last = Math.min(before - 1, database.lastId());
  }

  steps(): Iterable<Step> {
    const isShort = this.#last - this.#first < SHORT_RANGE;
    const buckets = isShort ? undefined : candidateBuckets(this.#database, this.#table, this.#filter);
    if (!buckets) return this.#throughAll();
    const unindexed = this.#spans(
      `SELECT owner / ${BUCKET_SIZE} AS bucket, min(id) AS first_id, max(id) AS last_id FROM records NOT INDEXED
       WHERE id > (SELECT indexed_id FROM store) GROUP BY bucket`,
    );
    for (const [bucket] of unindexed) buckets.add(bucket);
    if (this.#table === 'intents') return this.#throughIntents([...buckets]);
    const indexed = this.#spans(
      'SELECT bucket, first_id, last_id FROM json_each(?) CROSS JOIN buckets ON bucket = value',
      JSON.stringify([...buckets]),
    );
    const spans = new Map(indexed.map((span) => [span[0], span]));
    for (const [bucket, firstId, lastId] of unindexed) {
      spans.set(bucket, [bucket, Math.min(firstId, spans.get(bucket)?.[1] ?? firstId), lastId]);
    }
    return this.#throughRecords([...spans.values()]);
  }

  *#throughAll(): Generator<Step> {
    const between = this.#prefiltered('BETWEEN ? AND ?');
    const ascending = this.#sign === 1;
    // Each step starts at a row, since one long intent can leave millions of dropped ids behind it.
    const onward = `SELECT ${ascending ? 'min' : 'max'}(${this.#key}) FROM ${this.#table} WHERE ${this.#key} BETWEEN ? AND ?`;
    let [low, high] = [this.#first, this.#last];
    for (let start; (start = this.#database.number(onward, low, high)) !== 0;) {
      const reached = ascending ? Math.min(high, start + STEP) : Math.max(low, start - STEP);
      yield { ids: between(Math.min(start, reached), Math.max(start, reached)), reached };
      if (ascending) low = reached + 1;
      else high = reached - 1;
    }
  }

  *#throughIntents(buckets: number[]): Generator<Step> {
    const between = this.#prefiltered('BETWEEN ? AND ?');
    for (const bucket of buckets.sort((left, right) => this.#sign * (left - right))) {
      const [firstKey, lastKey] = ownersOf(bucket);
      const [low, high] = [Math.max(firstKey, this.#first), Math.min(lastKey, this.#last)];
      if (low <= high) yield { ids: between(low, high), reached: this.#sign === 1 ? high : low };
    }
  }

  /** A long intent has records among those of later buckets, so an id waits until no further bucket can come before it. */
  *#throughRecords(candidates: Span[]): Generator<Step> {
    const sign = this.#sign;
    const among = this.#prefiltered('IN (SELECT value FROM json_each(?))');
    const idsOf = 'SELECT id FROM records WHERE owner BETWEEN ? AND ? AND +id BETWEEN ? AND ?';
    const edge = ([, firstId, lastId]: Span): number => (sign === 1 ? firstId : -lastId);
    const spans = candidates
      .filter(([, firstId, lastId]) => lastId >= this.#first && firstId <= this.#last)
      .sort((left, right) => edge(left) - edge(right));
    let waiting: number[] = [];
    for (let index = 0; index < spans.length; index += BUCKETS_PER_STEP) {
      for (const [bucket] of spans.slice(index, index + BUCKETS_PER_STEP)) {
        waiting = waiting.concat(this.#database.column<number>(idsOf, ...ownersOf(bucket), this.#first, this.#last));
      }
      const next = spans[index + BUCKETS_PER_STEP];
      const frontier = next ? edge(next) : Infinity;
      const ready = waiting.filter((id) => sign * id < frontier).sort((left, right) => sign * (left - right));
      waiting = waiting.filter((id) => sign * id >= frontier);
      for (let start = 0; start < ready.length; start += STEP) {
        const ids = ready.slice(start, start + STEP);
        yield { ids: among(JSON.stringify(ids)), reached: ids.at(-1) ?? 0 };
      }
    }
  }

  /** Reads, in order, those of some rows that pass the filter's SQL. */
  #prefiltered(rows: string): (...parameters: unknown[]) => number[] {
    const condition = `${this.#key} ${rows} AND ${prefilter(this.#table, this.#filter)}`;
    const sql = `SELECT ${this.#key} FROM ${this.#table} WHERE ${condition} ORDER BY 1 ${this.#sign === 1 ? 'ASC' : 'DESC'}`;
    const statement = this.#database.sqlite.prepare<unknown[], number>(sql).pluck();
    return (...parameters) => statement.all(...parameters);
  }

  /** Thousands of rows cross to JavaScript several times faster as one JSON text. */
  #spans(sql: string, ...parameters: unknown[]): Span[] {
    const all = `SELECT json_group_array(json_array(bucket, first_id, last_id)) FROM (${sql})`;
    return JSON.parse(this.#database.column<string>(all, ...parameters).join('')) as Span[];
  }
}
