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

/** Finds the rows that may match. No statement stays open between steps, so a slow consumer holds up no writer. */
export function* scan(database: Database, table: Table, filter: Filter, range: ScanRange): Generator<Step> {
  const key = table === 'records' ? 'id' : 'key';
  const sign = range.order === 'oldest' ? 1 : -1;
  const direction = sign === 1 ? 'ASC' : 'DESC';
  // One snapshot, or records indexed meanwhile would be neither candidates nor in the tail.
  const { first, last, buckets } = database.snapshot(() => {
    const first = Math.max((range.after ?? 0) + 1, database.number(`SELECT min(${key}) FROM ${table}`));
    const last = Math.min((range.before ?? Infinity) - 1, database.lastId());
    return { first, last, buckets: last - first < SHORT_RANGE ? undefined : locate(database, table, filter) };
  });
  const select = (rows: string): ((...parameters: unknown[]) => number[]) => {
    const sql = `SELECT ${key} FROM ${table} WHERE ${key} ${rows} AND ${prefilter(table, filter)} ORDER BY 1 ${direction}`;
    const statement = database.sqlite.prepare<unknown[], number>(sql).pluck();
    return (...parameters) => statement.all(...parameters);
  };

  if (!buckets) {
    const between = select('BETWEEN ? AND ?');
    // Each step starts at a row, since one long intent can leave millions of dropped ids behind it.
    const onward = `SELECT ${sign === 1 ? 'min' : 'max'}(${key}) FROM ${table} WHERE ${key} BETWEEN ? AND ?`;
    let [low, high] = [first, last];
    for (let start; (start = database.number(onward, low, high)) !== 0;) {
      const reached = sign === 1 ? Math.min(high, start + STEP) : Math.max(low, start - STEP);
      yield { ids: between(Math.min(start, reached), Math.max(start, reached)), reached };
      if (sign === 1) low = reached + 1;
      else high = reached - 1;
    }
    return;
  }

  // A long intent has records among those of later buckets, so ids wait until no further bucket can come before them.
  const among = select('IN (SELECT value FROM json_each(?))');
  const idsOf = `SELECT ${key} FROM ${table} WHERE ${table === 'records' ? 'owner' : 'key'} BETWEEN ? AND ? AND +${key} BETWEEN ? AND ?`;
  const edge = ([, low, high]: Span): number => (sign === 1 ? low : high);
  const spans = buckets
    .filter(([, low, high]) => high >= first && low <= last)
    .sort((a, b) => sign * (edge(a) - edge(b)));
  let waiting: number[] = [];
  for (let index = 0; index < spans.length; index += BUCKETS_PER_STEP) {
    const group = spans.slice(index, index + BUCKETS_PER_STEP);
    const found = group.flatMap(([bucket]) => database.column<number>(idsOf, ...ownersOf(bucket), first, last));
    const next = spans[index + BUCKETS_PER_STEP];
    const frontier = next ? sign * edge(next) : Infinity;
    waiting = waiting.concat(found);
    const ready = waiting.filter((id) => sign * id < frontier).sort((a, b) => sign * (a - b));
    waiting = waiting.filter((id) => sign * id >= frontier);
    for (let start = 0; start < ready.length; start += STEP) {
      const ids = ready.slice(start, start + STEP);
      yield { ids: among(JSON.stringify(ids)), reached: ids.at(-1) ?? 0 };
    }
  }
}

/** A bucket, with bounds on the ids or keys in it. */
type Span = [bucket: number, low: number, high: number];

function locate(database: Database, table: Table, filter: Filter): Span[] | undefined {
  const candidates = candidateBuckets(database, table, filter);
  if (!candidates) return undefined;
  const tail = database
    .statement<Span>(
      `SELECT owner / ${BUCKET_SIZE} AS bucket, min(id), max(id) FROM records NOT INDEXED
       WHERE id > (SELECT indexed_id FROM store) GROUP BY bucket`,
    )
    .raw()
    .all();
  if (table === 'intents') {
    for (const [bucket] of tail) candidates.add(bucket);
    return Array.from(candidates, (bucket) => [bucket, ...ownersOf(bucket)]);
  }
  const [indexed = '[]'] = database.column<string>(
    `SELECT json_group_array(json_array(bucket, first_id, last_id))
     FROM json_each(?) CROSS JOIN buckets ON bucket = value`,
    JSON.stringify([...candidates, ...tail.map(([bucket]) => bucket).filter((bucket) => !candidates.has(bucket))]),
  );
  const unindexed = new Map(tail.map((span) => [span[0], span]));
  const spans = (JSON.parse(indexed) as Span[]).map(([bucket, low, high]): Span => {
    const later = unindexed.get(bucket);
    unindexed.delete(bucket);
    return [bucket, low, later?.[2] ?? high];
  });
  return [...spans, ...unindexed.values()];
}
