/** Counts and latencies of the intents of a period. */
import { EVERYTHING, type Filter } from '../../filter/index.ts';
import type { State } from '../../model/states.ts';
import { parseDuration } from '../../model/units.ts';
import type { Found } from '../store/pages.ts';
import type { StoreReader } from '../store/reader.ts';
import { BUCKET_SIZE } from '../store/schema.ts';
import type { SiteSettings } from './dashboard.ts';
import { FIGURES_BUDGET_MS, visitPaced } from './paced.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import { Tally, totalsOf } from './tally.ts';
import type { Activity, Period } from './types.ts';

/** Few enough for a step's samples to be collected young. */
const KEYS_PER_STEP = 512;
const MAX_BUCKETS = 90;
const SHORTEST_MS = 60_000;
const BUCKET_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21_600, 43_200];
const DAY_MS = 86_400_000;

export type Sample = [time: number, state: State, durationMs: number, from: string | null, to: string | null];

/** The last `span` up to now, so that an outage shows. A stored capture that is no longer fresh ends with its newest intent. */
export function periodOf(reader: StoreReader, { span = '15m' }: Parameters, { viewing }: SiteSettings): Period {
  const spanMs = span === 'all' ? Infinity : parseDuration(span);
  const edge = (column: string, aggregate: string, order: string): number[] => [
    ...reader.database.column<number>(`SELECT time FROM intents ORDER BY key ${order} LIMIT 1`),
    // Imports and a hub's sources bring times out of order.
    ...reader.database.column<number>(`SELECT ${aggregate}(${column}) FROM buckets HAVING count(*) > 0`),
  ];
  const now = Date.now();
  const times = [...edge('min_time', 'min', 'ASC'), ...edge('max_time', 'max', 'DESC')];
  const [oldest, newest] = times.length === 0 ? [now, now] : [Math.min(...times), Math.max(...times)];
  const present = viewing && now - newest > SHORTEST_MS ? newest : now;
  // A source whose clock runs ahead must not push the others out of the period.
  return { start: Math.max(oldest, present - spanMs), end: Math.max(present, newest) + 1 };
}

/** Visits the matching intents, newest first, and returns the period that it got through. */
export async function visitSamples(
  reader: StoreReader,
  filter: Filter,
  period: Period,
  visit: (sample: Sample) => void,
): Promise<Period> {
  const steps = filter === EVERYTHING ? allSamples(reader, period) : matchingSamples(reader, filter, period);
  const reached = await visitPaced(steps, FIGURES_BUDGET_MS, (samples) => samples.forEach(visit));
  if (reached === undefined) return period;
  const start = reader.database.number('SELECT time FROM intents WHERE key >= ? ORDER BY key LIMIT 1', reached);
  return { start: Math.max(start, period.start), end: period.end, partial: true };
}

type Steps = Generator<Found<Sample[]>>;

/** With no filter to ask, no summary needs parsing. */
function* allSamples({ database }: StoreReader, { start, end }: Period): Steps {
  const lowest = database.number(
    `SELECT min(key) FROM (SELECT min(bucket) * ${BUCKET_SIZE} AS key FROM buckets WHERE max_time >= ?
     UNION ALL SELECT indexed_id FROM store)`,
    start,
  );
  // One JSON text crosses from SQLite quicker than hundreds of rows do.
  const sql = `SELECT json_group_array(json_array(time, state, duration_ms, from_agent, to_agent)) FROM intents
     WHERE key > ? AND key <= ? AND time >= ? AND time < ? AND key NOT IN (SELECT outbound_key FROM twins)`;
  for (let high = database.lastId(); high >= lowest; high -= KEYS_PER_STEP) {
    const [samples = '[]'] = database.column<string>(sql, high - KEYS_PER_STEP, high, start, end);
    yield { position: high - KEYS_PER_STEP, item: JSON.parse(samples) as Sample[] };
  }
}

function* matchingSamples(reader: StoreReader, matching: Filter, { start, end }: Period): Steps {
  const filter = both(matching, `time:>=${new Date(start).toISOString()} time:<${new Date(end).toISOString()}`);
  for (const { position, item: it } of reader.scanIntents({ filter })) {
    yield { position, item: it && [[Date.parse(it.time), it.state, it.durationMs, it.from ?? null, it.to ?? null]] };
  }
}

export async function activityOf(reader: StoreReader, parameters: Parameters, site: SiteSettings): Promise<Activity> {
  const period = periodOf(reader, parameters, site);
  const lengthMs = Math.max(period.end - period.start, SHORTEST_MS);
  const bucketMs =
    BUCKET_SECONDS.map((seconds) => seconds * 1000).find((ms) => lengthMs / ms <= MAX_BUCKETS) ??
    Math.ceil(lengthMs / MAX_BUCKETS / DAY_MS) * DAY_MS;
  const firstBucket = Math.floor((period.end - lengthMs) / bucketMs) * bucketMs;
  const tallies = Array.from({ length: Math.ceil((period.end - firstBucket) / bucketMs) }, () => new Tally());
  const covered = await visitSamples(reader, filterOf(parameters), period, ([time, state, durationMs]) =>
    tallies[Math.floor((time - firstBucket) / bucketMs)]?.add(state, durationMs),
  );
  const buckets = tallies.map((tally) => totalsOf([tally]));
  return { ...covered, firstBucket, bucketMs, buckets, total: totalsOf(tallies) };
}
