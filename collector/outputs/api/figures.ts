/** Counts and latencies of the intents of a period. */
import { EVERYTHING, type Filter } from '../../filter/index.ts';
import { isActive, type State } from '../../model/states.ts';
import { parseDuration } from '../../model/units.ts';
import type { StoreReader } from '../store/reader.ts';
import { BUCKET_SIZE } from '../store/schema.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import type { Activity, Period, Totals } from './types.ts';

/** Figures that would take longer cover only the newest part of their period, and say so. */
export const FIGURES_BUDGET_MS = 2500;
const KEYS_PER_STEP = 2048;
const MAX_BUCKETS = 90;
const SHORTEST_MS = 60_000;
const BUCKET_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21_600, 43_200];
const DAY_MS = 86_400_000;

export type Sample = [time: number, state: State, durationMs: number, from: string | null, to: string | null];

export class Tally {
  #count = 0;
  #errors = 0;
  readonly #durations: number[] = [];

  add([, state, durationMs]: Sample): void {
    this.#count += 1;
    if (state === 'failed' || state === 'rejected') this.#errors += 1;
    if (!isActive(state) && state !== 'unknown') this.#durations.push(durationMs);
  }

  /** Percentiles are exact, by nearest rank. */
  totals(): Totals {
    const sorted = Float64Array.from(this.#durations).sort();
    const [p50, p95, p99] = [50, 95, 99].map((percent) => sorted[Math.ceil((sorted.length * percent) / 100) - 1]);
    return { count: this.#count, errors: this.#errors, p50, p95, p99 };
  }
}

/** The last `span` of a capture: up to now while it is fresh, and otherwise up to its newest intent. */
export function periodOf(reader: StoreReader, { span = '15m' }: Parameters): Period {
  const spanMs = span === 'all' ? Infinity : parseDuration(span);
  const edge = (column: string, aggregate: string, order: string): number[] => [
    ...reader.database.column<number>(`SELECT time FROM intents ORDER BY key ${order} LIMIT 1`),
    // Imports and a hub's sources bring times out of order.
    ...reader.database.column<number>(`SELECT ${aggregate}(${column}) FROM buckets HAVING count(*) > 0`),
  ];
  const now = Date.now();
  const times = [...edge('min_time', 'min', 'ASC'), ...edge('max_time', 'max', 'DESC')];
  const [oldest, newest] = times.length === 0 ? [now, now] : [Math.min(...times), Math.max(...times)];
  const present = now - newest < SHORTEST_MS ? now : newest;
  // A source whose clock runs ahead must not push the others out of the period.
  return { start: Math.max(oldest, present - spanMs), end: Math.max(present, newest) + 1 };
}

/** Visits the matching intents, newest first, and returns the period that it got through. */
export function visitSamples(
  reader: StoreReader,
  filter: Filter,
  period: Period,
  visit: (sample: Sample) => void,
): Period {
  const deadline = performance.now() + FIGURES_BUDGET_MS;
  for (const { samples, reached } of filter === EVERYTHING
    ? allSamples(reader, period)
    : matchingSamples(reader, filter, period)) {
    samples.forEach(visit);
    if (performance.now() < deadline) continue;
    const start = reader.database.number('SELECT time FROM intents WHERE key >= ? ORDER BY key LIMIT 1', reached);
    if (start > period.start) return { start, end: period.end, partial: true };
  }
  return period;
}

type Steps = Generator<{ samples: Sample[]; reached: number }>;

/** With no filter to ask, no summary needs parsing. */
function* allSamples({ database }: StoreReader, { start, end }: Period): Steps {
  const lowest = database.number(
    `SELECT min(key) FROM (SELECT min(bucket) * ${BUCKET_SIZE} AS key FROM buckets WHERE max_time >= ?
     UNION ALL SELECT indexed_id FROM store)`,
    start,
  );
  // One JSON text crosses from SQLite quicker than thousands of rows do.
  const sql = `SELECT json_group_array(json_array(time, state, duration_ms, from_agent, to_agent)) FROM intents
     WHERE key > ? AND key <= ? AND time >= ? AND time < ? AND key NOT IN (SELECT outbound_key FROM twins)`;
  for (let high = database.lastId(); high >= lowest; high -= KEYS_PER_STEP) {
    const [samples = '[]'] = database.column<string>(sql, high - KEYS_PER_STEP, high, start, end);
    yield { samples: JSON.parse(samples) as Sample[], reached: high - KEYS_PER_STEP };
  }
}

function* matchingSamples(reader: StoreReader, matching: Filter, { start, end }: Period): Steps {
  const filter = both(matching, `time:>=${new Date(start).toISOString()} time:<${new Date(end).toISOString()}`);
  let before: number | undefined;
  do {
    const { items, next } = reader.intents({
      filter,
      before,
      limit: 10 * KEYS_PER_STEP,
      budgetMs: FIGURES_BUDGET_MS / 5,
    });
    const samples = items.map((it): Sample => [
      Date.parse(it.time),
      it.state,
      it.durationMs,
      it.from ?? null,
      it.to ?? null,
    ]);
    yield { samples, reached: next ?? 0 };
    before = next;
  } while (before !== undefined);
}

export function activityOf(reader: StoreReader, parameters: Parameters): Activity {
  const period = periodOf(reader, parameters);
  const lengthMs = Math.max(period.end - period.start, SHORTEST_MS);
  const bucketMs =
    BUCKET_SECONDS.map((seconds) => seconds * 1000).find((ms) => lengthMs / ms <= MAX_BUCKETS) ??
    Math.ceil(lengthMs / MAX_BUCKETS / DAY_MS) * DAY_MS;
  const firstBucket = Math.floor((period.end - lengthMs) / bucketMs) * bucketMs;
  const buckets = Array.from({ length: Math.ceil((period.end - firstBucket) / bucketMs) }, () => new Tally());
  const total = new Tally();
  const covered = visitSamples(reader, filterOf(parameters), period, (sample) => {
    total.add(sample);
    buckets[Math.floor((sample[0] - firstBucket) / bucketMs)]?.add(sample);
  });
  return { ...covered, firstBucket, bucketMs, buckets: buckets.map((tally) => tally.totals()), total: total.totals() };
}
