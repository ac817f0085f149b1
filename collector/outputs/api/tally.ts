import { hasFailed, isActive, type State } from '../../model/states.ts';
import type { Totals } from './types.ts';

export class Tally {
  count = 0;
  errors = 0;
  readonly durations: number[] = [];

  add(state: State, durationMs: number): void {
    this.count += 1;
    if (hasFailed(state)) this.errors += 1;
    if (!isActive(state) && state !== 'unknown') this.durations.push(durationMs);
  }
}

/** Percentiles are exact, by nearest rank. */
export function totalsOf(tallies: readonly Tally[]): Totals {
  const sum = (of: (tally: Tally) => number): number => tallies.reduce((total, tally) => total + of(tally), 0);
  const sorted = new Float64Array(sum(({ durations }) => durations.length));
  let filled = 0;
  for (const { durations } of tallies) {
    sorted.set(durations, filled);
    filled += durations.length;
  }
  sorted.sort();
  const [p50, p95, p99] = [50, 95, 99].map((percent) => sorted[Math.ceil((sorted.length * percent) / 100) - 1]);
  return { count: sum(({ count }) => count), errors: sum(({ errors }) => errors), p50, p95, p99 };
}
