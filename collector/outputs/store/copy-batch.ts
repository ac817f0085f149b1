import { isDeepStrictEqual } from 'node:util';
import type { ExchangeHandle, Join } from '../../model/batch.ts';
import { absorb, createSummary, summarize, type IntentSummary } from '../../model/intent.ts';
import { parseTime, type TrafficRecord } from '../../model/record.ts';
import type { Transferred } from '../../model/transfer.ts';
import type { Database } from './database.ts';
import type { CopiedEntry } from './ledger.ts';
import { readIntent } from './rows.ts';

/** What this batch knows of another database, by that one's numbers. */
interface Origin {
  id: number;
  times: Map<number, string>;
  exchanges: Map<number, ExchangeHandle>;
  intents: Map<number, IntentSummary>;
  /** Keys that the database does not yet link to an intent here. */
  unlinked: Set<number>;
}

/** Translates what other databases sent into a batch for this one. It lives within one transaction. */
export class CopyBatch {
  readonly entries: CopiedEntry[] = [];
  readonly joins: Join[] = [];
  duplicates = 0;
  readonly #database: Database;
  readonly #ownId: number;
  readonly #origins = new Map<number, Origin>();
  readonly #loaded = new Map<number, IntentSummary>();
  readonly #extended = new Set<IntentSummary>();
  readonly #replaced = new Set<IntentSummary>();
  readonly #created = new Set<IntentSummary>();

  constructor(database: Database) {
    this.#database = database;
    this.#ownId = database.id();
  }

  add(originId: number, item: Transferred): void {
    let origin = this.#origins.get(originId);
    if (!origin) {
      origin = { id: originId, times: new Map(), exchanges: new Map(), intents: new Map(), unlinked: new Set() };
      this.#origins.set(originId, origin);
    }
    if (item.kind === 'record') this.#addRecord(origin, item.record, item.raw);
    else if (item.kind === 'intent') this.#replaceSummary(origin, item.intent);
    else this.#merge(origin, item.fromKey, item.toKey);
  }

  /** Intents whose summary changed although they gained no record. */
  revised(): IntentSummary[] {
    return [...this.#replaced].filter((intent) => !this.#extended.has(intent));
  }

  /** Once the batch is numbered: remembers the new intents' keys at their origins, and returns those intents. */
  link(): Set<IntentSummary> {
    for (const { id, intents, unlinked } of this.#origins.values()) {
      for (const key of unlinked) {
        this.#database.run(
          'INSERT OR REPLACE INTO copied_intents VALUES (?, ?, ?)',
          id,
          key,
          intents.get(key)?.intentKey,
        );
      }
    }
    return this.#created;
  }

  #addRecord(origin: Origin, record: TrafficRecord, raw: Uint8Array | undefined): void {
    const { id, exchange, intentKey, intentId } = record;
    // A gap that the hub itself adds has no number at the origin.
    if (id === 0) {
      this.entries.push({ record });
      return;
    }
    const repeated = origin.times.get(id) === record.time;
    const storedId = repeated ? 0 : this.#storedId(origin.id, record);
    if (repeated || (storedId !== 0 && !this.#takeOutIfMisplaced(origin, record, storedId))) {
      this.duplicates += 1;
      return;
    }
    origin.times.set(id, record.time);
    const entry: CopiedEntry = { record, raw, origin: origin.id, originId: id };
    if (exchange !== undefined) entry.exchange = this.#exchange(origin, exchange, exchange === id);
    if (intentKey === undefined || intentId === undefined) record.intentKey = undefined;
    else {
      const known = this.#intent(origin, intentKey);
      const intent =
        known && (intentKey !== id || known.intentId === intentId)
          ? known
          : this.#create(origin, intentKey, createSummary(intentId, record.time));
      if (intent.intentId !== intentId) this.#rename(intent, intentId, record.contextId);
      if (storedId === 0) entry.advanced = summarize(intent, record);
      this.#extended.add((entry.intent = intent));
    }
    this.entries.push(entry);
  }

  /** The time tells apart the records of two copies of one file, which go on with the same numbers. */
  #storedId(origin: number, { id, time }: TrafficRecord): number {
    const ms = parseTime(time);
    const copy = this.#database.number(
      'SELECT id FROM records WHERE origin = ? AND origin_id = ? AND time = ?',
      origin,
      id,
      ms,
    );
    if (copy !== 0 || origin !== this.#ownId) return copy;
    return this.#database.number('SELECT id FROM records WHERE id = ? AND time = ?', id, ms);
  }

  /** When a whole file follows a damaged one, the records after each hole move behind it, so that chunks stay in order. */
  #takeOutIfMisplaced(origin: Origin, { id, intentKey }: TrafficRecord, storedId: number): boolean {
    const intent = intentKey === undefined ? undefined : this.#intent(origin, intentKey);
    if (!intent) return false;
    const sql = 'SELECT origin_id < ? FROM records WHERE owner = ? ORDER BY id DESC LIMIT 1';
    if (!this.#extended.has(intent) && this.#database.number(sql, id, intent.intentKey) === 0) return false;
    return this.#database.run('DELETE FROM records WHERE id = ?', storedId) === 1;
  }

  #exchange(origin: Origin, exchange: number, starts: boolean): ExchangeHandle {
    let handle = starts ? undefined : origin.exchanges.get(exchange);
    if (!handle) {
      const sql = 'SELECT exchange FROM records WHERE origin = ? AND origin_id = ? ORDER BY id DESC LIMIT 1';
      handle = { id: starts ? 0 : this.#database.number(sql, origin.id, exchange) };
      origin.exchanges.set(exchange, handle);
    }
    return handle;
  }

  #intent(origin: Origin, originKey: number): IntentSummary | undefined {
    const known = origin.intents.get(originKey);
    if (known) return known;
    const sql = 'SELECT key FROM copied_intents WHERE origin = ? AND origin_key = ?';
    const key = this.#database.number(sql, origin.id, originKey);
    const intent = key === 0 ? undefined : (this.#loaded.get(key) ?? readIntent(this.#database, key));
    if (intent) {
      this.#loaded.set(key, intent);
      origin.intents.set(originKey, intent);
    }
    return intent;
  }

  #create(origin: Origin, originKey: number, intent: IntentSummary): IntentSummary {
    origin.intents.set(originKey, intent);
    origin.unlinked.add(originKey);
    this.#created.add(intent);
    return intent;
  }

  /** The first request was sent before an answer named its task. */
  #rename(intent: IntentSummary, intentId: string, contextId: string | undefined): void {
    intent.intentId = intentId;
    intent.contextId = contextId ?? intent.contextId;
    this.joins.push({ from: intent, to: intent });
  }

  #merge(origin: Origin, fromKey: number, toKey: number): void {
    const from = this.#intent(origin, fromKey);
    const to = this.#intent(origin, toKey);
    if (!from || from === to) return;
    if (!to) {
      origin.intents.set(toKey, from);
      origin.unlinked.add(toKey);
      return;
    }
    absorb(to, from);
    for (const [key, intent] of origin.intents) if (intent === from) origin.intents.set(key, to);
    this.#replaced.delete(from);
    this.#created.delete(from);
    this.#extended.add(to);
    this.joins.push({ from, to });
  }

  /** The origin's own summary knows more than a fold of the records does. */
  #replaceSummary(origin: Origin, sent: IntentSummary): void {
    const intent = this.#intent(origin, sent.intentKey);
    if (!intent || sent.records < intent.records) return;
    const { intentKey, records } = intent;
    const whole = {
      ...sent,
      intentKey,
      ...(records < sent.records && !sent.incomplete && { records, incomplete: true }),
    };
    if (!this.#extended.has(intent) && isDeepStrictEqual(whole, intent)) return;
    if (intent.intentId !== sent.intentId) this.#rename(intent, sent.intentId, sent.contextId);
    Object.assign(intent, { error: undefined, incomplete: undefined }, whole);
    this.#replaced.add(intent);
  }
}
