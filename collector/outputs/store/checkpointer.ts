import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Retention } from '../../model/limits.ts';
import type { Database } from './database.ts';

/** The thread's states, once it has started. */
export const IDLE = 1;
const BUSY = 2;

const MAX_LOG_BYTES = 32 * 1024 * 1024;
/** A slower writer has time to spare, and is not worth a thread's memory. */
const BUSY_WRITER_MS = 2000;
/** A thread that takes longer is not waited for again until it has finished. */
const MAX_WAIT_MS = 500;

export interface CheckpointSettings {
  file: string;
  state: Int32Array;
}

/**
 * Bounds the write-ahead log. SQLite copies a nearly full one into the database during a commit. For a busy writer
 * another thread does it sooner, so that waiting for the disk overlaps with decoding the next batch.
 */
export class Checkpointer {
  readonly #settings: CheckpointSettings;
  readonly #everyBytes: number;
  #thread: Worker | undefined;
  #bytes = 0;
  #since = performance.now();
  #awaited = false;

  constructor(database: Database, retention: Retention) {
    const logBytes = Math.ceil(Math.min(MAX_LOG_BYTES, retention.maxBytes / 4));
    const logPages = logBytes / database.number('PRAGMA page_size');
    database.sqlite.pragma(`wal_autocheckpoint = ${Math.ceil((logPages * 7) / 8)}`);
    database.sqlite.pragma(`journal_size_limit = ${logBytes}`);
    this.#settings = { file: resolve(database.file), state: new Int32Array(new SharedArrayBuffer(4)) };
    // Records take up half as much again in the log.
    this.#everyBytes = logBytes / 2;
  }

  wrote(recordBytes: number): void {
    this.#bytes += recordBytes;
  }

  afterCommit(): void {
    if (this.#bytes < this.#everyBytes) return;
    const busy = performance.now() - this.#since < BUSY_WRITER_MS;
    this.#bytes = 0;
    this.#since = performance.now();
    if (!busy) return;
    this.#thread ??= this.#start();
    this.#awaited = Atomics.compareExchange(this.#settings.state, 0, IDLE, BUSY) === IDLE;
    if (this.#awaited) this.#thread.postMessage(undefined);
  }

  /** The log only starts over when all of it has been copied before the next write. */
  beforeTransaction(): void {
    if (this.#awaited) Atomics.wait(this.#settings.state, 0, BUSY, MAX_WAIT_MS);
    this.#awaited = false;
  }

  close(): void {
    this.beforeTransaction();
    void this.#thread?.terminate();
  }

  #start(): Worker {
    const thread = new Worker(new URL('./checkpoint-thread.js', import.meta.url), { workerData: this.#settings });
    // Whatever stopped it, such as a full disk, the writer meets and reports itself.
    thread.on('error', () => undefined).unref();
    return thread;
  }
}
