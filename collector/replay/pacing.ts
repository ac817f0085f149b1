import { setTimeout as sleep } from 'node:timers/promises';

export interface Pace {
  concurrency: number;
  /** Starts per second. */
  rate?: number;
}

/** Runs a job for each item in order. Time lost to a slow agent is not made up with a burst. */
export async function runPaced<Item>(
  items: readonly Item[],
  { concurrency, rate = Infinity }: Pace,
  signal: AbortSignal,
  job: (item: Item) => Promise<void>,
): Promise<void> {
  const queue = items.values();
  let nextStart = 0;
  const work = async (): Promise<void> => {
    for (const item of queue) {
      const now = performance.now();
      const start = Math.max(nextStart, now);
      nextStart = start + 1000 / rate;
      if (start > now) await sleep(start - now, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      await job(item);
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, items.length) }, work));
}
