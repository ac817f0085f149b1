import { setTimeout } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { messageOf } from '../../model/errors.ts';
import type { Report } from '../../model/notes.ts';
import type { PublisherSettings } from './publisher.ts';

const RESTART_DELAY_MS = 5000;
const LAST_CALL_MS = 5000;

/** Publishes the database to Redis from a thread of its own, which is started again if it dies. */
export function startPublisher(settings: PublisherSettings, report: Report): { close(): Promise<void> } {
  let worker: Worker | undefined;
  let closing = false;

  async function runOnce(): Promise<void> {
    const thread = (worker = new Worker(new URL('./publisher-thread.js', import.meta.url), {
      workerData: settings,
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    }));
    thread.on('message', (note: Parameters<Report>) => report(...note));
    thread.on('error', (error) =>
      report('warning', 'redis-failed', `Publishing starts again after: ${messageOf(error)}`),
    );
    await new Promise((resolve) => thread.on('exit', resolve));
    worker = undefined;
  }

  const finished = (async (): Promise<void> => {
    const isOpen = (): boolean => !closing;
    while (isOpen()) {
      await runOnce();
      if (isOpen()) await setTimeout(RESTART_DELAY_MS, 0, { ref: false });
    }
  })();

  return {
    async close() {
      closing = true;
      if (!worker) return;
      worker.postMessage('stop');
      if (await Promise.race([finished.then(() => true), setTimeout(LAST_CALL_MS, false, { ref: false })])) return;
      const message = 'Redis did not take the last records in time. A tap on the same database will send them.';
      report('warning', 'redis-unpublished', message);
    },
  };
}
