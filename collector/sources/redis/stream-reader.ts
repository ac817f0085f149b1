import { z } from 'zod';
import { messageOf } from '../../model/errors.ts';
import type { RedisLink } from '../../redis/link.ts';
import { GROUP, keysOf, type Keys, type StreamEntry } from '../../redis/protocol.ts';

const CONSUMER = 'hub';
const MAX_ENTRIES_AT_ONCE = 64;
const BYTES_AT_ONCE = 1024 * 1024;
const WAIT_MS = 500;
const LEASE_MS = 10_000;

/** Takes or renews the lease. Returns its holder. */
const LEASE = `
  local holder = redis.call('GET', KEYS[1]) or ARGV[1]
  if holder == ARGV[1] then redis.call('SET', KEYS[1], holder, 'PX', ${LEASE_MS}) end
  return holder`;

const id = z.coerce.number().int().nonnegative();
const PUBLISHED = z.object({ origin: id, source: z.string(), upTo: id });
const ENTRY = PUBLISHED.extend({ version: id, after: id, lines: z.string() });

export type Published = z.infer<typeof PUBLISHED>;

/** The fields are missing when the entry was trimmed after it was delivered. */
type Delivered = [id: string, fields: string[] | null][];

export interface Delivery {
  ids: string[];
  /** Those that are well formed. The ids that another covered will show as missing. */
  entries: StreamEntry[];
}

/** The hub's side of the stream. Entries come again until they are confirmed. */
export class StreamReader {
  readonly #link: RedisLink;
  readonly #keys: Keys;
  readonly #hub: string;
  /** Whether entries may have been delivered and not confirmed, as to a hub that was killed. */
  #unconfirmed = true;
  /** The last read was of such entries, and there may be more. */
  #backlogged = false;
  /** Redis counts entries and not bytes, so this follows the size of the latest ones. */
  #entriesAtOnce = 1;

  /** `hub` names the hub's database, so that a restarted hub has its lease back at once. */
  constructor(link: RedisLink, stream: string, hub: string) {
    this.#link = link;
    this.#keys = keysOf(stream);
    this.#hub = hub;
  }

  /** Two hubs would each get some of the records. */
  async holdsLease(): Promise<boolean> {
    return (await this.#link.redis.eval(LEASE, 1, this.#keys.lease, this.#hub)) === this.#hub;
  }

  /** Waits briefly for entries. With none, all that was published before the call has been delivered or is lost. */
  async read(): Promise<Delivery> {
    const again = this.#unconfirmed;
    this.#unconfirmed = true;
    let delivered = again ? await this.#readFrom('0') : [];
    if (delivered.length === 0) delivered = await this.#readFrom('>');
    else this.#backlogged = true;
    const entries = delivered.flatMap(([, fields]) => {
      const pairs = fields?.flatMap((name, index) => (index % 2 === 0 ? [[name, fields[index + 1]]] : []));
      return ENTRY.safeParse(Object.fromEntries(pairs ?? [])).data ?? [];
    });
    const largest = Math.max(1, ...entries.map(({ lines }) => lines.length));
    this.#entriesAtOnce = Math.min(MAX_ENTRIES_AT_ONCE, 2 * this.#entriesAtOnce, Math.ceil(BYTES_AT_ONCE / largest));
    return { ids: delivered.map(([entryId]) => entryId), entries };
  }

  /** Tells the sidecars how far their records are stored, and frees the entries. */
  async confirm(ids: string[], stored: Map<number, number>): Promise<void> {
    const { stream } = this.#keys;
    const { redis } = this.#link;
    await Promise.all([
      stored.size > 0 && redis.hset(this.#keys.stored, stored),
      ids.length > 0 && redis.xack(stream, GROUP, ...ids),
      ids.length > 0 && redis.xdel(stream, ...ids),
    ]);
    this.#unconfirmed = this.#backlogged;
    this.#backlogged = false;
  }

  /** How far each sidecar has published. */
  async published(): Promise<Published[]> {
    return Object.entries(await this.#link.redis.hgetall(this.#keys.published)).flatMap(([origin, mark]) => {
      const [, upTo, source] = /^(\d+) (.*)$/s.exec(mark) ?? [];
      return PUBLISHED.safeParse({ origin, upTo, source }).data ?? [];
    });
  }

  /** Pods come and go. One that still runs goes on from what the hub last confirmed to it. */
  async forget(origins: number[]): Promise<void> {
    if (origins.length === 0) return;
    const { published, stored } = this.#keys;
    await Promise.all([published, stored].map((key) => this.#link.redis.hdel(key, ...origins.map(String))));
  }

  async release(): Promise<void> {
    if (await this.holdsLease()) await this.#link.redis.del(this.#keys.lease);
  }

  async #readFrom(position: '0' | '>'): Promise<Delivered> {
    const { redis } = this.#link;
    const { stream } = this.#keys;
    try {
      const reply = await redis.xreadgroup(
        'GROUP',
        GROUP,
        CONSUMER,
        'COUNT',
        this.#entriesAtOnce,
        'BLOCK',
        WAIT_MS,
        'STREAMS',
        stream,
        position,
      );
      return reply?.[0]?.[1] ?? [];
    } catch (error) {
      if (!/^(?:NOGROUP|UNBLOCKED)/.test(messageOf(error))) throw error;
      await redis.xgroup('CREATE', stream, GROUP, '0', 'MKSTREAM');
      return this.#readFrom(position);
    }
  }
}
