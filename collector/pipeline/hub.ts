import { setTimeout } from 'node:timers/promises';
import { UserError } from '../model/errors.ts';
import type { Report } from '../model/notes.ts';
import { TRANSFER_VERSION, type Parcel } from '../model/transfer.ts';
import type { Copied, Copier } from '../outputs/store/copier.ts';
import { RedisLink } from '../redis/link.ts';
import type { RedisSettings, StreamEntry } from '../redis/protocol.ts';
import { StreamReader, type Published } from '../sources/redis/stream-reader.ts';
import { lossOf, unpack } from '../sources/redis/unpack.ts';

const RETRY_MS = 250;
const CHORES_MS = 1000;
const FORGET_AFTER_MS = 3_600_000;
const OTHER_HUB =
  'Another hub reads this stream, so this one waits. Stop the other, or give each fleet its own --redis-stream.';

export interface HubOutput {
  report: Report;
  stored(copied: Copied): void;
  /** Why the hub cannot take records, or `undefined` when it can again. */
  blocked(reason: string | undefined): void;
}

/** Moves records from Redis into the store. A sidecar's cursor is stored with its records, so none is taken twice. */
export class Hub {
  readonly #copier: Copier;
  readonly #output: HubOutput;
  readonly #link: RedisLink;
  readonly #stream: StreamReader;
  readonly #seenAt = new Map<number, number>();
  #choresAt = 0;
  #blocked: string | undefined;

  constructor(settings: RedisSettings, copier: Copier, output: HubOutput) {
    this.#copier = copier;
    this.#output = output;
    this.#link = new RedisLink(settings, output.report, 'Records wait in the sidecars until it is back.');
    this.#stream = new StreamReader(this.#link, settings.stream, String(copier.database.id()));
  }

  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      try {
        if (this.#link.ready) await this.#step();
        else await setTimeout(RETRY_MS / 5);
      } catch (error) {
        if (error instanceof UserError) this.#block(error.message);
        else this.#link.failed(error);
        this.#choresAt = 0;
        await setTimeout(RETRY_MS);
      }
    }
    // Otherwise the lease runs out by itself.
    await this.#stream.release().catch(() => undefined);
    this.#link.close();
  }

  async #step(): Promise<void> {
    let published: Published[] | undefined;
    if (Date.now() >= this.#choresAt) {
      if (!(await this.#stream.holdsLease())) throw new UserError(OTHER_HUB);
      this.#copier.maintain(Date.now());
      published = await this.#stream.published();
      this.#choresAt = Date.now() + CHORES_MS;
    }
    const { ids, entries } = await this.#stream.read();
    this.#link.worked();
    const now = Date.now();
    const cursors = new Map<number, number>();
    const parcels = entries.flatMap((entry) => this.#open(entry, cursors, now));
    if (published && ids.length === 0) parcels.push(...this.#findLost(published, cursors, now));
    if (parcels.length > 0) {
      const marks = Array.from(cursors, ([origin, upTo]): [string, number] => [markOf(origin), upTo]);
      this.#output.stored(this.#copier.copy(parcels, marks));
    }
    await this.#stream.confirm(ids, cursors);
    if (published) await this.#stream.forget(this.#takeSilent(published, now));
    this.#block(undefined);
  }

  #open(entry: StreamEntry, cursors: Map<number, number>, now: number): Parcel[] {
    const { version, origin, source, upTo } = entry;
    if (version > TRANSFER_VERSION)
      throw new UserError(`The sidecar ${source} is newer than this hub. Upgrade the hub.`);
    const cursor = cursors.get(origin) ?? this.#copier.database.mark(markOf(origin));
    cursors.set(origin, Math.max(cursor, upTo));
    this.#seenAt.set(origin, now);
    return upTo > cursor ? [unpack(entry, cursor, now)] : [];
  }

  /** The stream is empty, so what was published before and never came is lost. No later entry need come to show it. */
  #findLost(published: Published[], cursors: Map<number, number>, now: number): Parcel[] {
    return published.flatMap(({ origin, source, upTo }) => {
      const dropped = upTo - this.#copier.database.mark(markOf(origin));
      if (dropped <= 0) return [];
      cursors.set(origin, upTo);
      return { origin, items: lossOf('hub-trimmed', dropped, source, now) };
    });
  }

  #takeSilent(published: Published[], now: number): number[] {
    for (const { origin } of published) if (!this.#seenAt.has(origin)) this.#seenAt.set(origin, now);
    const silent = [...this.#seenAt].filter(([, seenAt]) => now - seenAt > FORGET_AFTER_MS).map(([origin]) => origin);
    for (const origin of silent) this.#seenAt.delete(origin);
    return silent;
  }

  #block(reason: string | undefined): void {
    if (reason === this.#blocked) return;
    this.#blocked = reason;
    this.#output.blocked(reason);
    if (reason === undefined) this.#output.report('info', 'hub-resumed', 'The hub takes records again.');
    else this.#output.report('error', 'hub-blocked', `${reason} Records wait in Redis and in the sidecars.`);
  }
}

function markOf(origin: number): string {
  return `hub:${origin}`;
}
