import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { type SiteSettings, THREAD_LIMITS } from './dashboard.ts';
import { type Failure, failureOf, type Parameters } from './parameters.ts';
import type { QueryPath } from './queries.ts';

const IDLE_MS = 20_000;

export interface Question {
  path: QueryPath;
  parameters: Parameters;
}

export type Answer = { json: string } | Failure;

/** A thread that answers one question at a time. It starts when it is needed and ends when it no longer is. */
export class QueryLane {
  readonly #site: SiteSettings;
  #worker: Worker | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #idle: NodeJS.Timeout | undefined;

  constructor(site: SiteSettings) {
    this.#site = site;
  }

  /** A question whose asker has left by its turn is skipped. */
  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const answer = this.#turn
      .then(async () => {
        if (signal.aborted) return { json: 'null' };
        const worker = this.keepReady();
        worker.postMessage(question);
        return ((await once(worker, 'message')) as [Answer])[0];
      })
      .catch(failureOf);
    this.#turn = answer;
    return answer;
  }

  keepReady(): Worker {
    clearTimeout(this.#idle);
    const idle = setTimeout(() => void this.#turn.then(() => this.#idle === idle && this.#retire()), IDLE_MS);
    this.#idle = idle;
    return (this.#worker ??= new Worker(new URL('./query-thread.js', import.meta.url), {
      workerData: this.#site,
      resourceLimits: THREAD_LIMITS,
    }).on('error', () => this.#retire()));
  }

  #retire(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
