import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { UserError } from '../../model/errors.ts';
import type { Retention } from '../../model/limits.ts';
import { isGivingWay } from '../give-way.ts';
import type { Database } from './database.ts';

/** The thread's states, once it has started. */
export const IDLE = 1;
const BUSY = 2;

const MAX_LOG_BYTES = 32 * 1024 * 1024;
/** While a reader holds it, the log may grow to the size of the store, or to this if that is more. */
const HELD_LOG_BYTES = 2 * MAX_LOG_BYTES;
/** A slower writer has time to spare, and is not worth a thread's memory. */
const BUSY_WRITER_MS = 2000;
/** A thread that takes longer is not waited for again until it has finished. */
const MAX_WAIT_MS = 500;
/** Copying this much holds the core for under a millisecond. */
const STEP_BYTES = 256 * 1024;
/** Each step waits for the disk, so a slow one gets fewer. */
const MAX_STEP_SHARE = 0.1;

export interface CheckpointSettings {
  file: string;
  state: Int32Array;
}

/**
 * Bounds the write-ahead log. SQLite copies a nearly full one into the database during a commit. For a busy writer
 * another thread does it sooner, so that waiting for the disk overlaps with decoding the next batch. A tap with time to
 * spare does it in small steps, since relayed calls would wait for the core during a large one.
 */
export class Checkpointer {
  readonly #database: Database;
  readonly #settings: CheckpointSettings;
  readonly #logBytes: number;
  readonly #heldLogBytes: number;
  #thread: Worker | undefined;
  #bytes = 0;
  #since = performance.now();
  #awaited = false;
  #nextStepAt = 0;

  constructor(database: Database, retention: Retention) {
    const logBytes = (this.#logBytes = Math.ceil(Math.min(MAX_LOG_BYTES, retention.maxBytes / 4)));
    const logPages = logBytes / database.number('PRAGMA page_size');
    database.sqlite.pragma(`wal_autocheckpoint = ${Math.ceil((logPages * 7) / 8)}`);
    database.sqlite.pragma(`journal_size_limit = ${logBytes}`);
    this.#settings = { file: resolve(database.file), state: new Int32Array(new SharedArrayBuffer(4)) };
    this.#database = database;
    this.#heldLogBytes = Math.max(HELD_LOG_BYTES, retention.maxBytes);
  }

  wrote(rowBytes: number): void {
    this.#bytes += rowBytes;
  }

  afterCommit(): void {
    const now = performance.now();
    // Rows take up half as much again in the log.
    const nearlyFull = this.#bytes >= this.#logBytes / 2;
    const stepDue = this.#bytes >= STEP_BYTES && now >= this.#nextStepAt && isGivingWay();
    if (!nearlyFull && !stepDue) return;
    if (!nearlyFull) this.#step(now);
    else if (now - this.#since < BUSY_WRITER_MS) this.#wakeThread();
    this.#bytes = 0;
    this.#since = now;
  }

  /** Throws rather than let a forgotten reader fill the disk. */
  beforeTransaction(): void {
    this.#awaitThread();
    if (this.#logSize() <= this.#heldLogBytes || !this.#truncate().held) return;
    const message = `The database ${this.#database.file} is held by another program's open read transaction. End it.`;
    throw Object.assign(new UserError(message), { code: 'SQLITE_BUSY' });
  }

  /** Gives back the space of an overgrown log, which otherwise takes further writes. It waits for no reader. */
  shrinkLog(): void {
    if (this.#logSize() <= this.#logBytes) return;
    const { sqlite } = this.#database;
    const waitMs = sqlite.pragma('busy_timeout', { simple: true }) as number;
    sqlite.pragma('busy_timeout = 0');
    try {
      this.#truncate();
    } finally {
      sqlite.pragma(`busy_timeout = ${waitMs}`);
    }
  }

  close(): void {
    this.#awaitThread();
    void this.#thread?.terminate();
  }

  #step(now: number): void {
    try {
      this.#database.run('PRAGMA wal_checkpoint(PASSIVE)');
    } catch {
      // The batch is stored. A later one meets the same fault, and reports it.
    }
    this.#nextStepAt = now + (performance.now() - now) / MAX_STEP_SHARE;
  }

  #wakeThread(): void {
    this.#thread ??= this.#start();
    this.#awaited = Atomics.compareExchange(this.#settings.state, 0, IDLE, BUSY) === IDLE;
    if (this.#awaited) this.#thread.postMessage(undefined);
  }

  /** The log only starts over when all of it has been copied before the next write. */
  #awaitThread(): void {
    if (this.#awaited) Atomics.wait(this.#settings.state, 0, BUSY, MAX_WAIT_MS);
    this.#awaited = false;
  }

  #logSize(): number {
    return statSync(`${this.#settings.file}-wal`, { throwIfNoEntry: false })?.size ?? 0;
  }

  #truncate(): { held: boolean } {
    const [result] = this.#database.sqlite.pragma('wal_checkpoint(TRUNCATE)') as { busy: number; log: number }[];
    // It is also busy while another checkpoint runs, and then gives no size for the log.
    return { held: result?.busy === 1 && result.log !== -1 };
  }

  #start(): Worker {
    const thread = new Worker(new URL('./checkpoint-thread.js', import.meta.url), { workerData: this.#settings });
    // Whatever stopped it, such as a full disk, the writer meets and reports itself.
    thread.on('error', () => undefined).unref();
    return thread;
  }
}
