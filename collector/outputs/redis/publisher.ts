import { setTimeout } from 'node:timers/promises';
import type { Report } from '../../model/notes.ts';
import { TRANSFER_VERSION } from '../../model/transfer.ts';
import { RedisLink } from '../../redis/link.ts';
import { keysOf, type Keys, type RedisSettings } from '../../redis/protocol.ts';
import { STRETCH_RECORDS, transferLines } from '../export/transfer-lines.ts';
import { Database } from '../store/database.ts';

const POLL_MS = 100;
/** With nothing to send, Redis is still asked this often, since it may have lost what was sent. */
const CHECK_MS = 1000;
/** Bounds Redis when sidecars come and go and no hub ever reads. */
const MAX_STREAM_ENTRIES = 1_000_000;

/** Appends only if Redis holds what the sidecar thinks it has published. Returns both marks. */
const PUBLISH = `
  local origin, expected, upTo, source = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
  local published = string.match(redis.call('HGET', KEYS[2], origin) or '0', '%d+')
  if upTo and published == expected then
    redis.call('XADD', KEYS[1], 'MAXLEN', '~', ${MAX_STREAM_ENTRIES}, '*',
      'origin', origin, 'upTo', upTo, 'source', source, unpack(ARGV, 5))
    redis.call('HSET', KEYS[2], origin, upTo .. ' ' .. source)
    published = upTo
  end
  return {published, redis.call('HGET', KEYS[3], origin) or '0'}`;

export interface PublisherSettings extends RedisSettings {
  db: string;
  source?: string;
  /** The most that may wait in Redis for the hub. The rest waits in the database. */
  backlogBytes: number;
}

/** How far one database has come. */
interface Progress {
  database: Database;
  origin: number;
  /** What Redis last said; absent until it has been asked. */
  published?: number;
  /** The most that the hub ever confirmed, which outlives Redis's own memory of it. */
  stored: number;
  unconfirmed: { upTo: number; bytes: number }[];
}

/** Publishes a database's records by cursor. It holds one stretch at a time, so an outage costs no memory. */
export class Publisher {
  readonly #settings: PublisherSettings;
  readonly #report: Report;
  readonly #link: RedisLink;
  readonly #keys: Keys;
  #progress: Progress | undefined;
  #askedAt = 0;
  #heldSince: number | undefined;

  constructor(settings: PublisherSettings, report: Report) {
    this.#settings = settings;
    this.#report = report;
    this.#keys = keysOf(settings.stream);
    this.#link = new RedisLink(settings, report, 'Records wait in the database, and are published when it is back.');
  }

  /** Runs until `stop` is signalled, and then sends what is left, past the backlog too: the pod may be gone soon. */
  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      if (!(await this.#step(this.#settings.backlogBytes)))
        await setTimeout(POLL_MS, 0, { signal: stop }).catch(() => 0);
    }
    while (this.#link.connecting) await setTimeout(POLL_MS / 10);
    this.#askedAt = 0;
    while (await this.#step(Infinity));
    const progress = this.#open();
    const safe = this.#link.ready ? (progress?.published ?? 0) : 0;
    const left = progress ? progress.database.lastId() - Math.max(safe, progress.stored) : 0;
    if (left > 0) {
      const message = `Up to ${left} records have not reached the hub. A tap on the same database will send them.`;
      this.#report('warning', 'redis-unpublished', message);
    }
    this.#link.close();
    progress?.database.close();
  }

  /** Returns whether there may be more to do at once. */
  async #step(backlogBytes: number): Promise<boolean> {
    const progress = this.#link.ready ? this.#open() : undefined;
    if (!progress) return false;
    const { database, origin, published, unconfirmed } = progress;
    const after = Math.max(published ?? 0, progress.stored);
    const full = unconfirmed.reduce((sum, { bytes }) => sum + bytes, 0) >= backlogBytes;
    this.#noteHeld(full);
    const sql = `SELECT id FROM records WHERE id > ? ORDER BY id LIMIT ${STRETCH_RECORDS}`;
    const ids = published === undefined || full ? [] : database.column<number>(sql, after);
    if (ids.length === 0 && !full && performance.now() - this.#askedAt < CHECK_MS && this.#askedAt > 0) return false;

    const { text, taken } = transferLines(database, ids);
    const upTo = ids[taken - 1];
    const source = this.#settings.source ?? '';
    const entry = upTo ? [upTo, source, 'version', TRANSFER_VERSION, 'after', after, 'lines', text] : [];
    const { stream, published: publishedKey, stored: storedKey } = this.#keys;
    let marks: string[];
    try {
      marks = (await this.#link.redis.eval(
        PUBLISH,
        3,
        stream,
        publishedKey,
        storedKey,
        origin,
        published ?? 0,
        ...entry,
      )) as string[];
    } catch (error) {
      this.#link.failed(error);
      return false;
    }
    this.#link.worked();
    this.#askedAt = performance.now();
    const reached = (progress.published = Number(marks[0]));
    const stored = (progress.stored = Math.max(progress.stored, Number(marks[1])));
    if (reached === upTo) unconfirmed.push({ upTo, bytes: text.length });
    progress.unconfirmed = unconfirmed.filter((sent) => sent.upTo > stored && sent.upTo <= reached);
    const surprised = reached !== (upTo ?? published);
    return surprised || taken < ids.length || taken === STRETCH_RECORDS || (backlogBytes === Infinity && taken > 0);
  }

  /** The tap creates the database, and says so itself when it cannot. */
  #open(): Progress | undefined {
    if (this.#progress?.database.replaced()) {
      this.#progress.database.close();
      this.#progress = undefined;
    }
    try {
      if (!this.#progress) {
        const database = Database.forReading(this.#settings.db);
        this.#progress = { database, origin: database.id(), stored: 0, unconfirmed: [] };
      }
    } catch {
      return undefined;
    }
    return this.#progress;
  }

  #noteHeld(full: boolean): void {
    if (!full) this.#heldSince = undefined;
    else if (performance.now() - (this.#heldSince ??= performance.now()) > 10 * CHECK_MS) {
      this.#heldSince = Infinity;
      const message = 'No hub is taking the published records, so further ones wait in the database. Check the hub.';
      this.#report('warning', 'redis-backlog', message);
    }
  }
}
