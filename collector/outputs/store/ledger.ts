import type { Entry, Join, Saved } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { Retention } from '../../model/limits.ts';
import { Lines } from '../../model/lines.ts';
import { parseTime, SEVERITIES } from '../../model/record.ts';
import { Checkpointer } from './checkpointer.ts';
import type { Database } from './database.ts';
import { Indexer } from './indexer.ts';
import { LineWriter } from './line-writer.ts';
import { editedLine, rawColumns } from './record-row.ts';
import { Retainer } from './retainer.ts';
import { readIntent } from './rows.ts';

const RECORD_ROW = '(?, ?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT), ?, ?, ?)';
const INTENT_ROW = '(?, ?, ?, ?, ?, ?, ?, CAST(? AS TEXT))';
const REVISE = `UPDATE intents SET time = ?, state = ?, duration_ms = ?, from_agent = ?, to_agent = ?, severity = ?,
  summary = CAST(? AS TEXT) WHERE key = ?`;
/** The usual size of a summary, with room to spare. */
const SUMMARY_BYTES = 768;

// A context that is not known goes to the id, which the line has already.
const RENAMED_LINE = editedLine(
  (json) => `json_set(json_insert(${json}, iif(@context IS NULL, '$.intentId', '$.contextId'), @context),
    '$.intentId', @id, '$.intentKey', CAST(@key AS INTEGER))`,
);
// One row each: a statement that may change several first copies every page that it touches to a temporary file.
const RENAME = `UPDATE records SET line = ${RENAMED_LINE} WHERE id = ?`;
const MOVE = `UPDATE records SET owner = @key, line = ${RENAMED_LINE} WHERE id = ?`;

/** An entry that was captured into another database. */
export interface CopiedEntry extends Entry {
  origin?: number;
  originId?: number;
}

/** Writes numbered batches to an open database, and keeps its index and its size. It throws what SQLite throws. */
export class Ledger {
  readonly database: Database;
  readonly #indexer: Indexer;
  readonly #retainer: Retainer;
  readonly #checkpointer: Checkpointer;
  /** The indexer has seen the records up to here. */
  #seenId = 0;

  constructor(database: Database, retention: Retention) {
    this.database = database;
    this.#indexer = new Indexer(database);
    this.#retainer = new Retainer(database, retention);
    this.#checkpointer = new Checkpointer(database, retention);
  }

  /** `work` gets the highest id that was ever stored. */
  transaction<Result>(work: (lastId: number) => Result): Result {
    this.#checkpointer.beforeTransaction();
    try {
      const committed = this.database.transaction(() => {
        const result = work(this.#catchUp());
        const overflowing = this.#retainer.overflowing();
        if (overflowing || this.#indexer.due) this.#indexer.write();
        else this.#indexer.endBatch();
        if (overflowing) this.#retainer.makeRoom();
        return result;
      });
      this.#checkpointer.afterCommit();
      return committed;
    } catch (error) {
      this.#indexer.discard();
      this.#seenId = 0;
      throw error;
    }
  }

  /** Call it in a transaction. Keys up to `lastId` belong to intents that began in an earlier batch. */
  insert({ entries, joins }: { entries: CopiedEntry[]; joins: Join[] }, lines: Lines, lastId: number): Saved[] {
    const intents = new Set<IntentSummary>();
    const records: unknown[] = [];
    entries.forEach((entry, index) => {
      const { record, intent, identityHeader, origin, originId } = entry;
      const { payloadBytes, raw, rawEnd } = rawColumns(entry);
      const { id, exchange } = record;
      const owner = record.intentKey ?? exchange ?? id;
      const time = parseTime(record.time);
      const line = lines.bytesOf(index);
      records.push(id, owner, exchange, time, record.durationMs, origin, originId);
      records.push(payloadBytes, line, identityHeader, raw, rawEnd);
      const bytes = line.length + (raw?.length ?? 0);
      this.#indexer.addRecord(owner, entry, time, bytes);
      this.#checkpointer.wrote(bytes);
      this.#seenId = id;
      if (intent) intents.add(intent);
    });
    // Joins go first: changing a page that has already left the cache makes SQLite checksum the whole batch again.
    for (const join of joins) this.#join(join, intents, entries[0]?.record.id ?? lastId + 1, lastId);
    this.database.insertAll('records', RECORD_ROW, records);
    return this.#save(intents, lastId);
  }

  /** The stored intents that may have this `intentId` or `messageId`, the latest first. */
  *intentsWith(id: string, exceptKey?: number): Generator<IntentSummary> {
    if (!this.database.sqlite.inTransaction) this.#catchUp();
    for (const key of this.#indexer.keysWith(id)) {
      const intent = key === exceptKey ? undefined : readIntent(this.database, key);
      if (intent) yield intent;
    }
  }

  /** Replaces the summaries of stored intents. Call it in a transaction. */
  revise(intents: IntentSummary[]): void {
    if (intents.length === 0) return;
    this.#save(new Set(intents), Infinity);
    this.#indexer.hasten();
  }

  maintain(now: number): void {
    if (this.#retainer.expiryDue(now) || this.#retainer.overflowing()) {
      this.transaction(() => {
        this.#indexer.write();
        if (this.#retainer.expiryDue(now)) this.#retainer.expire(now);
      });
    }
    this.#retainer.shrinkFile();
    this.#checkpointer.shrinkLog();
  }

  /** Indexes what still waits. */
  settle(): void {
    this.transaction(() => this.#indexer.write());
  }

  close(): void {
    this.#checkpointer.close();
    this.database.close();
  }

  #catchUp(): number {
    const lastId = this.database.lastId();
    if (lastId > this.#seenId) this.#indexer.adoptAfter(this.#seenId);
    this.#seenId = Math.max(this.#seenId, lastId);
    return lastId;
  }

  /** Rewrites the records of earlier batches. `changed` holds the intents that will be saved. */
  #join({ from, to }: Join, changed: Set<IntentSummary>, atId: number, lastId: number): void {
    const fromKey = from.intentKey;
    if (fromKey === 0 || fromKey > lastId) return;
    const key = (to.intentKey ||= fromKey);
    const names = { key, id: to.intentId, context: to.contextId };
    // Only new records tell readers and other writers what is unindexed, so a change to old ones cannot wait.
    const needsIndexing = key !== fromKey || !changed.has(to);
    const moved = this.database.column<number>('SELECT id FROM records WHERE owner = ?', fromKey);
    for (const id of moved) this.database.run(key === fromKey ? RENAME : MOVE, names, id);
    if (key !== fromKey) {
      changed.delete(from);
      this.database.run('DELETE FROM intents WHERE key = ?', fromKey);
      this.database.run('UPDATE merges SET to_key = ? WHERE to_key = ?', key, fromKey);
      this.database.run('INSERT OR REPLACE INTO merges VALUES (?, ?, ?)', fromKey, key, atId);
      this.database.run('UPDATE copied_intents SET key = ? WHERE key = ?', key, fromKey);
    }
    if (moved.length === 0) return;
    if (needsIndexing) {
      this.#indexer.addStored('id IN (SELECT value FROM json_each(?))', JSON.stringify(moved));
      this.#indexer.hasten();
    }
    changed.add(to);
  }

  /** Those with keys up to `lastId` have been stored before. */
  #save(intents: Set<IntentSummary>, lastId: number): Saved[] {
    const saved: Saved[] = [];
    const lines = new Lines(SUMMARY_BYTES * intents.size);
    const writer = new LineWriter(lines);
    const columnsOf = (intent: IntentSummary): unknown[] => {
      const { time, state, durationMs, from, to, findings } = intent;
      const worst = findings[0] && SEVERITIES.findLast((level) => findings.some(({ severity }) => severity === level));
      writer.add(intent);
      return [parseTime(time), state, durationMs, from, to, worst, lines.bytesOf(lines.count - 1)];
    };
    const created: unknown[] = [];
    for (const intent of intents) {
      const key = intent.intentKey;
      if (key > lastId) created.push(key, ...columnsOf(intent));
      else if (this.database.run(REVISE, ...columnsOf(intent), key) === 0) {
        // Its start was dropped by retention, or could not be written. Another summary here may have the same key.
        intent.incomplete = true;
        this.database.insertAll('intents', INTENT_ROW, [key, ...columnsOf(intent)]);
      }
      this.#indexer.addIntent(intent);
      saved.push({ summary: intent, json: lines.bytesOf(lines.count - 1) });
    }
    this.database.insertAll('intents', INTENT_ROW, created);
    this.#checkpointer.wrote(lines.length);
    return saved;
  }
}
