import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { type SiteSettings, THREAD_LIMITS } from './dashboard.ts';
import { type Failure, failureOf, type Parameters } from './parameters.ts';
import { QUERIES, type QueryPath } from './queries.ts';

const IDLE_MS = 20_000;

export interface Question {
  path: QueryPath;
  parameters: Parameters;
}

export type Answer = { path: QueryPath } & ({ json: string } | Failure);

/**
 * Puts questions to the query thread, one of each lane at a time. The thread starts when it is needed, and ends when it
 * no longer is.
 */
export class QueryDesk {
  readonly #site: SiteSettings;
  readonly #turns = { search: Promise.resolve<unknown>(undefined), figures: Promise.resolve<unknown>(undefined) };
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(site: SiteSettings) {
    this.#site = site;
  }

  /** A question whose asker has left by its turn is skipped. */
  ask(question: Question, signal: AbortSignal): Promise<{ json: string } | Failure> {
    const { path } = question;
    const { lane } = QUERIES[path];
    const answer = this.#turns[lane]
      .then(() => (signal.aborted ? { path, json: 'null' } : this.#put(question)))
      .catch(failureOf);
    this.#turns[lane] = answer;
    return answer;
  }

  keepReady(): Worker {
    clearTimeout(this.#idle);
    const idle = setTimeout(() => {
      void Promise.all(Object.values(this.#turns)).then(() => this.#idle === idle && this.#retire());
    }, IDLE_MS);
    this.#idle = idle;
    return (this.#worker ??= new Worker(new URL('./query-thread.js', import.meta.url), {
      workerData: this.#site,
      resourceLimits: THREAD_LIMITS,
    }).on('error', () => this.#retire()));
  }

  async #put(question: Question): Promise<Answer> {
    const worker = this.keepReady();
    worker.postMessage(question);
    for await (const [answer] of on(worker, 'message', { close: ['exit'] }) as AsyncIterable<[Answer]>) {
      if (answer.path === question.path) return answer;
    }
    throw new Error('The query thread ended without an answer.');
  }

  #retire(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
