import type { Retention } from '../../model/limits.ts';
import type { Database } from './database.ts';
import { ownersOf } from './rows.ts';
import { BUCKET_SPAN } from './schema.ts';

const MIB = 1024 * 1024;
/** Room is made in steps of a sixteenth of the cap, and no larger than this, so that no batch waits long. */
const MAX_STEP_BYTES = 4 * MIB;
/** A cap that was lowered is reached over several batches. */
const MAX_DROP_BYTES = 256 * MIB;
const MAX_EXPIRY_INTERVAL_MS = 60_000;
const EXPIRED_BUCKETS_AT_ONCE = 200;
const MERGE_PAGES = 64;

/** Keeps the database within its size and age by dropping whole intents, the least recently active first. */
export class Retainer {
  readonly #database: Database;
  readonly #retention: Retention;
  readonly #pageBytes: number;
  readonly #stepBytes: number;
  #nextExpiry = 0;
  #triedShrinking = false;

  constructor(database: Database, retention: Retention) {
    this.#database = database;
    this.#retention = retention;
    this.#pageBytes = database.number('PRAGMA page_size');
    this.#stepBytes = Math.min(MAX_STEP_BYTES, retention.maxBytes / 16);
  }

  overflowing(): boolean {
    return this.#usedBytes() > this.#retention.maxBytes;
  }

  /** Like `expire`, it needs a transaction and an index that is up to date. */
  makeRoom(): void {
    const goal = Math.max(this.#retention.maxBytes - this.#stepBytes, this.#usedBytes() - MAX_DROP_BYTES);
    const enough = (): boolean => this.#usedBytes() <= goal;
    const oldest = this.#database.statement<{ bucket: number; bytes: number }>(
      'SELECT bucket, bytes FROM buckets ORDER BY last_id LIMIT 1',
    );
    this.#dropping(() => {
      for (let row = oldest.get(); row && !enough(); row = oldest.get()) {
        if (row.bytes <= this.#stepBytes) this.#dropBucket(row.bucket);
        else this.#thin(row.bucket, Infinity, enough);
      }
    });
  }

  expiryDue(now: number): boolean {
    return this.#retention.maxAgeMs !== undefined && now >= this.#nextExpiry;
  }

  expire(now: number): void {
    const { maxAgeMs = Infinity } = this.#retention;
    const cutoff = now - maxAgeMs;
    const aged = (condition: string): number[] =>
      this.#database.column(`SELECT bucket FROM buckets WHERE ${condition}`, cutoff);
    const expired = aged(`max_time < ? LIMIT ${EXPIRED_BUCKETS_AT_ONCE}`);
    this.#dropping(() => {
      for (const bucket of expired) this.#dropBucket(bucket);
      if (expired.length === EXPIRED_BUCKETS_AT_ONCE) return;
      for (const bucket of aged('min_time < ?')) this.#thin(bucket, cutoff, () => false);
      this.#nextExpiry = now + Math.min(MAX_EXPIRY_INTERVAL_MS, maxAgeMs / 10);
    });
  }

  /** Freed pages are used again, so the file needs shrinking only after the cap was lowered. */
  shrinkFile(): void {
    const oversized = this.#database.number('PRAGMA page_count') * this.#pageBytes > 2 * this.#retention.maxBytes;
    if (!oversized) this.#triedShrinking = false;
    if (!oversized || this.#triedShrinking || this.overflowing()) return;
    this.#triedShrinking = true;
    try {
      this.#database.sqlite.exec('VACUUM; PRAGMA wal_checkpoint(PASSIVE)');
    } catch {
      // It needs room for a temporary copy. Without that the file keeps its size, and works as before.
    }
  }

  #usedBytes(): number {
    const database = this.#database;
    return (database.number('PRAGMA page_count') - database.number('PRAGMA freelist_count')) * this.#pageBytes;
  }

  #dropping(work: () => void): void {
    const database = this.#database;
    database.run('UPDATE store SET last_id = ?', database.lastId());
    work();
    if (database.number('SELECT 1 FROM buckets LIMIT 1') === 0) {
      database.sqlite.exec(`DELETE FROM facets; INSERT INTO search (search) VALUES ('delete-all')`);
    } else {
      database.run('DELETE FROM facets WHERE last_bucket < (SELECT min(bucket) FROM buckets)');
      database.run(`INSERT INTO search (search, rank) VALUES ('merge', ${MERGE_PAGES})`);
    }
  }

  /** Drops the owners of a bucket that were last active before `cutoff`, one by one, until there is enough room. */
  #thin(bucket: number, cutoff: number, enough: () => boolean): void {
    const database = this.#database;
    const owners = database.column<number>(
      'SELECT owner FROM records WHERE owner BETWEEN ? AND ? GROUP BY owner HAVING max(time) < ? ORDER BY max(id)',
      ...ownersOf(bucket),
      cutoff,
    );
    for (const owner of owners) if (!enough()) this.#dropOwners(owner, owner);
    const remaining = database.number('SELECT 1 FROM records WHERE owner BETWEEN ? AND ? LIMIT 1', ...ownersOf(bucket));
    if (remaining === 0) this.#dropBucket(bucket);
  }

  #dropBucket(bucket: number): void {
    this.#dropOwners(...ownersOf(bucket));
    const instalments = this.#database.number('DELETE FROM buckets WHERE bucket = ? RETURNING instalments', bucket);
    this.#database.run(
      'DELETE FROM words WHERE id BETWEEN ? AND ?',
      bucket * BUCKET_SPAN,
      bucket * BUCKET_SPAN + instalments,
    );
    for (let instalment = 1; instalment <= instalments; instalment++) {
      this.#database.run('DELETE FROM search WHERE rowid = CAST(? AS INTEGER)', bucket * BUCKET_SPAN + instalment);
    }
  }

  #dropOwners(first: number, last: number): void {
    this.#database.run('DELETE FROM records WHERE owner BETWEEN ? AND ?', first, last);
    this.#database.run('DELETE FROM intents WHERE key BETWEEN ? AND ?', first, last);
    this.#database.run('DELETE FROM merges WHERE to_key BETWEEN ? AND ?', first, last);
    this.#database.run('DELETE FROM twins WHERE outbound_key BETWEEN ? AND ?', first, last);
    this.#database.run('DELETE FROM copied_intents WHERE key BETWEEN ? AND ?', first, last);
  }
}
