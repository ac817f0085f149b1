import { randomBytes } from 'node:crypto';
import type { Batch, ExchangeHandle, Saved } from '../../model/batch.ts';
import { codeOf } from '../../model/errors.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { Retention } from '../../model/limits.ts';
import type { Lines } from '../../model/lines.ts';
import { createGap } from '../../model/notes.ts';
import type { Protocol, TrafficRecord } from '../../model/record.ts';
import { STORE_FAILED } from '../../model/transfer.ts';
import { Database, explainFailure, LOCK_WAIT_MS } from './database.ts';
import { Ledger } from './ledger.ts';
import { numberBatch } from './numbering.ts';
import { readIntent } from './rows.ts';

const RETRY_MS = 250;

/**
 * Numbers, serialises and stores batches. A bad disk or file never makes it throw: it goes on numbering, counts what it
 * could not write, and stores a `gap` with that count once it can.
 */
export class StoreWriter {
  readonly #file: string;
  readonly #retention: Retention;
  #fingerprintKey: Uint8Array = randomBytes(32);
  #ledger: Ledger | undefined;
  #lastId = 0;
  #failure: { error: Error; retryAt: number } | undefined;
  #gap: TrafficRecord | undefined;
  /** What was given its number in a batch that was not stored. Another writer may have used that number since. */
  readonly #unstored = new WeakSet<IntentSummary | ExchangeHandle>();
  /** The highest id in the database when it last recovered. */
  #takenUpTo: number | undefined;

  constructor(file: string, retention: Retention) {
    this.#file = file;
    this.#retention = retention;
    this.#attempt(({ database }) => {
      this.#fingerprintKey = database.fingerprintKey();
      this.#lastId = database.lastId();
    });
  }

  /** Why the store cannot be written at present. */
  get error(): Error | undefined {
    return this.#failure?.error;
  }

  /** `lines` has the JSON of each entry, also when the batch could not be stored. */
  append(batch: Batch): { lines: Lines; saved?: Saved[]; error?: Error } {
    let lines: Lines | undefined;
    let saved: Saved[] | undefined;
    const stored =
      this.#recover() &&
      this.#attempt((ledger) => {
        ledger.transaction((storedId) => {
          const lastId = Math.max(storedId, this.#lastId);
          lines = this.#number(batch, lastId);
          saved = ledger.insert(batch, lines, lastId);
        });
      });
    lines ??= this.#number(batch, this.#lastId);
    if (stored) {
      if (this.#takenUpTo !== undefined) for (const owner of ownersIn(batch)) this.#unstored.delete(owner);
      return { lines, saved };
    }
    this.#countLoss(batch);
    return { lines, error: this.error };
  }

  /**
   * The newest stored intent with this id on this upstream, or else the newest that is accepted from `elsewhere`. Replays
   * are intents of their own, and are never found.
   */
  findIntent(
    protocol: Protocol | undefined,
    upstream: string | undefined,
    intentId: string,
    elsewhere?: (intent: IntentSummary) => boolean,
  ): IntentSummary | undefined {
    let found: IntentSummary | undefined;
    if (this.#failure) return undefined;
    this.#attempt((ledger) => {
      for (const intent of ledger.intentsWith(intentId)) {
        if (intent.intentId !== intentId || intent.protocol !== protocol || intent.replayOf !== undefined) continue;
        if (intent.upstream === upstream) {
          found = intent;
          return;
        }
        if (!found && elsewhere?.(intent)) found = intent;
      }
    });
    return found;
  }

  intent(key: number): IntentSummary | undefined {
    let found: IntentSummary | undefined;
    if (!this.#failure) this.#attempt(({ database }) => (found = readIntent(database, key)));
    return found;
  }

  fingerprintKey(): Uint8Array {
    return this.#fingerprintKey;
  }

  /** Call it about once a second. It applies the age limit, and retries a failed store when no traffic does. */
  maintain(now: number): void {
    // Writes to a deleted file succeed, and nobody would ever read them.
    if (this.#ledger?.database.replaced()) this.#disconnect();
    if (this.#recover()) this.#attempt((ledger) => ledger.maintain(now));
  }

  close(): void {
    if (this.#failure) this.#failure.retryAt = 0;
    if (this.#recover()) this.#attempt((ledger) => ledger.settle());
    this.#disconnect();
  }

  /** After a failure, stores the gap that is owed. Returns whether the store works. */
  #recover(): boolean {
    if (!this.#failure) return true;
    const recovered = this.#attempt((ledger) => {
      ledger.transaction((storedId) => {
        const lastId = Math.max(storedId, this.#lastId);
        const gap = { entries: this.#gap ? [{ record: this.#gap }] : [], joins: [] };
        ledger.insert(gap, numberBatch(gap, lastId), lastId);
        this.#takenUpTo = storedId;
      });
      ledger.database.sqlite.pragma(`busy_timeout = ${LOCK_WAIT_MS}`);
    });
    if (recovered) this.#failure = this.#gap = undefined;
    return recovered;
  }

  #attempt(work: (ledger: Ledger) => void): boolean {
    if (this.#failure && performance.now() < this.#failure.retryAt) return false;
    try {
      work(this.#ledger ?? this.#connect());
      return true;
    } catch (error) {
      // Batches would pile up behind a lock that has outlasted one wait already.
      if (codeOf(error) === 'SQLITE_BUSY') this.#ledger?.database.sqlite.pragma('busy_timeout = 0');
      else this.#disconnect();
      this.#failure = { error: explainFailure(this.#file, error), retryAt: performance.now() + RETRY_MS };
      return false;
    }
  }

  #connect(): Ledger {
    const database = Database.forWriting(this.#file, this.#failure ? 0 : LOCK_WAIT_MS, this.#fingerprintKey);
    return (this.#ledger = new Ledger(database, this.#retention));
  }

  #disconnect(): void {
    this.#ledger?.close();
    this.#ledger = undefined;
  }

  #number(batch: Batch, lastId: number): Lines {
    const takenUpTo = this.#takenUpTo ?? 0;
    for (const owner of takenUpTo > 0 ? ownersIn(batch) : []) {
      if (!this.#unstored.has(owner)) continue;
      if ('id' in owner && owner.id <= takenUpTo) owner.id = 0;
      if ('intentKey' in owner && owner.intentKey <= takenUpTo) owner.intentKey = 0;
    }
    this.#lastId = lastId + batch.entries.length;
    return numberBatch(batch, lastId);
  }

  #countLoss({ entries }: Batch): void {
    const first = entries[0]?.record;
    if (!first) return;
    for (const { record, intent, exchange } of entries) {
      if (exchange?.id === record.id) this.#unstored.add(exchange);
      if (intent?.intentKey === record.id) this.#unstored.add(intent);
      if (intent) intent.incomplete = true;
    }
    const dropped = (this.#gap?.dropped ?? 0) + entries.length;
    const message = `${dropped} records were not stored. ${this.error?.message ?? ''}`;
    this.#gap = createGap(Date.parse((this.#gap ?? first).time), STORE_FAILED, dropped, message);
    this.#gap.source = first.source;
  }
}

function* ownersIn({ entries, joins }: Batch): Generator<IntentSummary | ExchangeHandle> {
  for (const { intent, exchange } of entries) {
    if (intent) yield intent;
    if (exchange) yield exchange;
  }
  for (const { from, to } of joins) yield* [from, to];
}
