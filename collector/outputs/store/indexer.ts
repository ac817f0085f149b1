import type { Entry } from '../../model/batch.ts';
import { hashText } from '../../model/hash.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { giveWay } from '../give-way.ts';
import type { Database } from './database.ts';
import { Instalment } from './instalment.ts';
import { ownersOf, readIntent } from './rows.ts';
import { BUCKET_SPAN, bucketOf } from './schema.ts';
import { BUCKETS_WITH_TERMS, exactly, idTerm } from './terms.ts';
import { WaitingText } from './waiting-text.ts';

/** Readers look through the unindexed records one by one, which takes a few milliseconds for this many. */
const MAX_WAITING_RECORDS = 2048;
const MAX_WAITING_BYTES = 4 * 1024 * 1024;

/**
 * Keeps the search index. Terms wait in memory, so that a batch of one record costs no more per record than a large
 * one. What another writer, or one that was killed, left unindexed is read back from the rows.
 */
export class Indexer {
  readonly #database: Database;
  #waiting = new Map<number, Instalment>();
  readonly #text = new WaitingText();
  #records = 0;
  #bytes = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  get due(): boolean {
    return this.#records >= MAX_WAITING_RECORDS || this.#bytes >= MAX_WAITING_BYTES;
  }

  /** Makes the index due at the end of this transaction. */
  hasten(): void {
    this.#records = MAX_WAITING_RECORDS;
  }

  addRecord(owner: number, entry: Entry, time: number, bytes: number): void {
    this.#instalment(owner).addRecord(entry, time, bytes);
    this.#records += 1;
    this.#bytes += bytes;
  }

  addIntent(intent: IntentSummary): void {
    this.#instalment(intent.intentKey).addIntent(intent);
  }

  endBatch(): void {
    for (const instalment of this.#waiting.values()) instalment.endBatch();
  }

  /** Adds the stored records that satisfy an SQL condition, with their intents. */
  addStored(condition: string, parameter: number | string): void {
    const rows = this.#database.statement<{ owner: number; time: number; line: string; raw: number }>(
      `SELECT owner, time, line, ifnull(length(raw), 0) AS raw FROM records WHERE ${condition}`,
    );
    const owners = new Set<number>();
    for (const { owner, time, line, raw } of rows.iterate(parameter)) {
      this.addRecord(owner, { record: JSON.parse(line) as TrafficRecord }, time, line.length + raw);
      owners.add(owner);
    }
    for (const owner of owners) {
      const intent = readIntent(this.#database, owner);
      if (intent) this.addIntent(intent);
    }
  }

  /** Takes over the records after `id` that others wrote and did not index. */
  adoptAfter(id: number): void {
    this.addStored('id > max(?, (SELECT indexed_id FROM store))', id);
  }

  /**
   * The keys of the intents that may have this `intentId` or `messageId`, the latest first. They are read as they are
   * asked for, since a client may always send the same id. Nothing can be written until the loop over them has ended.
   */
  *keysWith(id: string): Generator<number> {
    const hash = hashText(id);
    const waiting = [...this.#waiting.values()].flatMap((instalment) => instalment.keysNamed(hash));
    yield* new Set(waiting.sort((left, right) => right - left));
    const buckets = this.#database.statement<number>(`${BUCKETS_WITH_TERMS} ORDER BY rowid DESC`).pluck();
    const sql = 'SELECT key FROM intents WHERE key BETWEEN ? AND ? AND instr(summary, ?) ORDER BY key DESC';
    for (const bucket of buckets.iterate(exactly(idTerm(id)))) {
      yield* this.#database.column<number>(sql, ...ownersOf(bucket), JSON.stringify(id));
    }
  }

  /** Call it in a transaction, when every unindexed record has been added. */
  write(): void {
    const database = this.#database;
    const facets = new Map<string, [facet: string, value: string, bucket: number]>();
    // FTS5 starts a new segment whenever a rowid is lower than the one before.
    const documents = [...this.#waiting]
      .sort(([left], [right]) => left - right)
      .map(([bucket, instalment]) => {
        giveWay();
        const rows = instalment.finish((facet, value) => facets.set(`${facet}:${value}`, [facet, value, bucket]));
        return { id: bucket * BUCKET_SPAN + this.#extend(bucket, instalment), ...rows };
      });
    for (const facet of facets.values()) {
      database.run(
        'INSERT INTO facets VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last_bucket = max(last_bucket, excluded.last_bucket)',
        ...facet,
      );
    }
    database.run('UPDATE store SET indexed_id = ?', database.lastId());
    for (const { id, words } of documents) database.run('INSERT INTO words VALUES (?, ?)', id, words);
    for (const { id, terms } of documents) database.run('INSERT INTO search (rowid, terms) VALUES (?, ?)', id, terms);
    this.discard();
  }

  discard(): void {
    // A cleared Map's old table would still point at the instalments.
    this.#waiting = new Map();
    this.#text.clear();
    this.#records = 0;
    this.#bytes = 0;
  }

  /** Returns the number of the instalment. */
  #extend(bucket: number, { firstId, lastId, minTime, maxTime, maxDurationMs, bytes }: Instalment): number {
    const bounds = [firstId, lastId, minTime, maxTime, maxDurationMs, bytes];
    this.#database.run(
      `INSERT INTO buckets VALUES (?, 1, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
         instalments = instalments + 1,
         first_id = min(first_id, excluded.first_id), last_id = max(last_id, excluded.last_id),
         min_time = min(min_time, excluded.min_time), max_time = max(max_time, excluded.max_time),
         max_duration_ms = max(max_duration_ms, excluded.max_duration_ms), bytes = bytes + excluded.bytes`,
      bucket,
      ...bounds,
    );
    return this.#database.number('SELECT instalments FROM buckets WHERE bucket = ?', bucket);
  }

  #instalment(owner: number): Instalment {
    const bucket = bucketOf(owner);
    let instalment = this.#waiting.get(bucket);
    if (!instalment) this.#waiting.set(bucket, (instalment = new Instalment(this.#text)));
    return instalment;
  }
}
