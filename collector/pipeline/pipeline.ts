import { Worker } from 'node:worker_threads';
import { messageOf, UsageError, UserError } from '../model/errors.ts';
import { createGap } from '../model/notes.ts';
import type { TrafficRecord } from '../model/record.ts';
import type { Printer } from '../outputs/lines/printer.ts';
import type { Counts } from '../outputs/metrics/tally.ts';
import type { WireEvent } from '../wire/events.ts';
import { WireSink } from '../wire/sink.ts';
import { Engine } from './engine.ts';
import { EventPacker } from './event-batch.ts';
import type { FromWorker, Job, WorkerSettings } from './worker-protocol.ts';

/** How long events gather before they go to the worker: long enough to share a commit, too short to notice. */
const GATHER_MS = 25;
/** The records of a larger batch outlive the young garbage collector, which costs more than the commit saves. */
const GATHER_BYTES = 512 * 1024;
const TICK_MS = 1000;
const RESTART_DELAY_MS = 500;
/** At shutdown, a worker that finishes nothing for this long is given up on. */
const STUCK_MS = 10_000;

/** What a job holds of the budget, and how many records are lost with it. */
interface Weight {
  bytes: number;
  records: number;
}

/** The main thread's end of the decoding worker. Nothing here waits for the worker, and a dead one is replaced. */
export class Pipeline {
  readonly sink: WireSink;
  /** All that passed without being recorded. */
  dropped = 0;
  /** Why records are not being stored at present. */
  storeError: string | undefined;
  onStoreChange: (() => void) | undefined;
  onCounts: ((counts: Counts) => void) | undefined;
  readonly #settings: WorkerSettings;
  readonly #printer: Printer;
  readonly #engine = new Engine();
  readonly #packer = new EventPacker();
  #gathered: Weight = { bytes: 0, records: 0 };
  #notes: TrafficRecord[] = [];
  readonly #sent: Weight[] = [];
  /** Absent until it is ready; events then gather, within the budget. */
  #worker: Worker | undefined;
  #started: Promise<void> | undefined;
  #gatherTimer: NodeJS.Timeout | undefined;
  #tickTimer: NodeJS.Timeout | undefined;
  #closing: { done: () => void; stuck: NodeJS.Timeout } | undefined;

  constructor(settings: WorkerSettings, printer: Printer) {
    this.#settings = settings;
    this.#printer = printer;
    this.sink = new WireSink(settings.capture.limits, (event) => this.#add(event));
  }

  /** Rejects with a `UserError` when the keyring or another setting is bad. */
  start(): Promise<void> {
    return (this.#started ??= this.#launch().then(() => {
      this.#tickTimer = setInterval(() => this.#send(Date.now()), TICK_MS);
    }));
  }

  /** Stores and prints all that was captured. */
  async close(): Promise<void> {
    // Calls can pass before the worker is up. If it could not start, that has been reported.
    if (this.#gathered.records > 0) await this.start().catch(() => undefined);
    if (!this.#tickTimer) return;
    clearInterval(this.#tickTimer);
    await new Promise<void>((done) => {
      const stuck = setTimeout(() => {
        this.#printer.report('error', 'worker-stuck', 'Decoding did not finish, so the last records are lost.');
        done();
      }, STUCK_MS);
      this.#closing = { done, stuck };
      this.#send(Date.now());
    });
  }

  #add(event: WireEvent): void {
    const bytes = this.#packer.add(event);
    this.sink.usedBytes += bytes;
    this.#gathered.bytes += bytes;
    if (event.kind !== 'response') this.#gathered.records += 1;
    if (this.#gathered.bytes >= GATHER_BYTES) this.#send();
    else this.#gatherTimer ??= setTimeout(() => this.#send(), GATHER_MS);
  }

  #send(tick?: number): void {
    clearTimeout(this.#gatherTimer);
    this.#gatherTimer = undefined;
    if (!this.#worker) return;
    this.#engine.sent(this.#gathered.bytes, this.sink.usedBytes);
    if (tick !== undefined) {
      this.#engine.endSecond(this.sink.usedBytes);
      this.#noteShedding(tick);
    }
    const quiet = this.#sent.length === 0 && this.#gathered.bytes < GATHER_BYTES;
    const job: Job = {
      events: this.#packer.take(),
      notes: this.#notes,
      tick,
      quietAt: quiet ? Date.now() : undefined,
      last: this.#closing !== undefined,
    };
    this.#worker.postMessage(job, [job.events.bodies]);
    this.#sent.push(this.#gathered);
    this.#gathered = { bytes: 0, records: 0 };
    this.#notes = [];
  }

  #noteShedding(time: number): void {
    const { shedExchanges, shedItems } = this.sink;
    if (shedExchanges + shedItems === 0) return;
    this.sink.shedExchanges = this.sink.shedItems = 0;
    const message =
      `${shedExchanges} exchanges and ${shedItems} stream events passed but were not recorded, as the capture budget ` +
      'was full. Give the debugger more CPU, or raise --budget for bursts.';
    this.#noteGap(createGap(time, 'overload', shedExchanges + shedItems, message));
  }

  #noteGap(gap: TrafficRecord): void {
    this.dropped += gap.dropped ?? 0;
    this.#notes.push(gap);
  }

  #launch(): Promise<void> {
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData: this.#settings,
      resourceLimits: { maxYoungGenerationSizeMb: 48, maxOldGenerationSizeMb: 512 },
    });
    return new Promise((resolve, reject) => {
      worker.on('message', (message: FromWorker) => {
        if (message.type === 'done') this.#settle(message);
        else if (message.type === 'report') this.#printer.report(message.level, message.event, message.message);
        else if (message.type === 'closed') this.#closing?.done();
        else if (message.type === 'refused')
          reject(new (message.exitCode === 2 ? UsageError : UserError)(message.message));
        else {
          this.#worker = worker;
          this.#send();
          resolve();
        }
      });
      let cause = 'it exited';
      worker.on('error', (error: Error) => {
        cause = messageOf(error);
        reject(error);
      });
      worker.on('exit', () => {
        if (this.#worker === worker) this.#replace(cause);
      });
    });
  }

  #settle({ output, lines, counts, storeError }: FromWorker & { type: 'done' }): void {
    this.#release(1);
    this.#closing?.stuck.refresh();
    if (storeError !== this.storeError) this.#noteStore(storeError);
    // Left to the garbage collector, these buffers would set off a full collection of the relay's heap twice a second.
    if (lines > 0) this.#printer.write(output, lines, () => output.buffer.transfer(0));
    if (counts) this.onCounts?.(counts);
  }

  #noteStore(error: string | undefined): void {
    const { report } = this.#printer;
    if (error === undefined) report('info', 'store-recovered', 'The database is being written again.');
    else report('error', 'store-failed', `${error} Traffic still flows and is printed, but is not being stored.`);
    this.storeError = error;
    this.onStoreChange?.();
  }

  /** Returns how many records the oldest `jobs` held. */
  #release(jobs: number): number {
    let records = 0;
    for (const weight of this.#sent.splice(0, jobs)) {
      this.sink.usedBytes -= weight.bytes;
      records += weight.records;
    }
    return records;
  }

  /** Its jobs are not sent again, since one of them may be what killed it. */
  #replace(cause: string): void {
    this.#worker = undefined;
    const lost = this.#release(this.#sent.length);
    this.#printer.report('error', 'worker-restarted', `Decoding stopped and is being restarted: ${cause}`);
    if (lost > 0) {
      this.#noteGap(
        createGap(Date.now(), 'worker-restarted', lost, `Up to ${lost} records were lost when decoding stopped.`),
      );
    }
    this.#relaunch(RESTART_DELAY_MS);
  }

  #relaunch(delayMs: number): void {
    setTimeout(() => {
      this.#launch().catch((error: unknown) => {
        this.#printer.report('error', 'worker-restarted', `Decoding could not restart: ${messageOf(error)}`);
        this.#relaunch(Math.min(2 * delayMs, 30_000));
      });
    }, delayMs);
  }
}
