import { LRUCache } from 'lru-cache';
import type { Side } from '../../wire/events.ts';
import type { WireSink } from '../../wire/sink.ts';
import { evidentSide, Flow } from './flow.ts';
import type { Segment } from './segment.ts';

const MAX_FLOWS = 16_384;
/** As long as Linux keeps a closed connection's ports out of use. */
const LINGER_MS = 60_000;
/** The part of the capture budget that segments may take up while they wait for earlier ones. */
const HELD_SHARE = 0.25;

/** Sorts segments into connections, within a bounded number of connections and of waiting bytes. */
export class FlowTable {
  readonly #sink: WireSink;
  readonly #ports: readonly number[] | undefined;
  readonly #onLateJoin: () => void;
  readonly #open: LRUCache<string, Flow>;
  /** When each closed, so that a late retransmission is not read as a new call. */
  readonly #closed = new LRUCache<string, number>({ max: MAX_FLOWS });
  readonly #waiting = new Set<Flow>();
  #heldBytes = 0;
  #now = 0;

  constructor(sink: WireSink, ports: readonly number[] | undefined, onLateJoin: () => void) {
    this.#sink = sink;
    this.#ports = ports;
    this.#onLateJoin = onLateJoin;
    this.#open = new LRUCache({
      max: MAX_FLOWS,
      dispose: (flow) => this.#account(flow, () => flow.finish(this.#now)),
    });
  }

  accept(segment: Segment): void {
    const { source, destination } = segment;
    if (!this.#watches(source.port) && !this.#watches(destination.port)) return;
    this.#now = segment.time;
    const [from, to] = [`${source.address} ${source.port}`, `${destination.address} ${destination.port}`];
    const key = from < to ? `${from} ${to}` : `${to} ${from}`;
    const known = this.#open.get(key);
    const flow = known && this.#continues(known, segment) ? known : this.#start(key, segment);
    if (!flow) return;

    this.#account(flow, () => flow.stream.accept(flow.senderOf(segment), segment));
    if (flow.stream.closed) {
      this.#open.delete(key);
      this.#closed.set(key, segment.time);
    }
    for (const longest of this.#waiting) {
      if (this.#heldBytes <= this.#sink.limits.budgetBytes * HELD_SHARE) break;
      this.#account(longest, () => longest.stream.expire(Infinity));
    }
  }

  /** Reports as lost the bytes that have been awaited for too long. */
  expire(now: number): void {
    for (const flow of this.#waiting) this.#account(flow, () => flow.stream.expire(now));
  }

  finish(now: number): void {
    this.#now = now;
    for (const key of [...this.#open.rkeys()]) this.#open.delete(key);
  }

  #watches(port: number): boolean {
    return this.#ports?.includes(port) ?? true;
  }

  #continues(flow: Flow, segment: Segment): boolean {
    if (flow.isReplacedBy(segment)) return false;
    const sender = flow.guessed ? evidentSide(segment) : undefined;
    if (sender === undefined) return true;
    flow.guessed = false;
    return sender === flow.senderOf(segment);
  }

  #start(key: string, segment: Segment): Flow | undefined {
    const { source, destination, syn, time } = segment;
    if (!syn && (segment.size === 0 || time - (this.#closed.get(key) ?? -Infinity) < LINGER_MS)) return undefined;
    const evident = evidentSide(segment);
    const sender = evident ?? this.#likelySide(segment);
    if (!this.#watches((sender === 'client' ? destination : source).port)) return undefined;

    if (!syn) this.#onLateJoin();
    const flow = new Flow(segment, sender, this.#sink);
    flow.guessed = evident === undefined;
    this.#open.set(key, flow);
    return flow;
  }

  #likelySide({ source, destination }: Segment): Side {
    const toWatched = this.#watches(destination.port);
    const toServer = toWatched === this.#watches(source.port) ? destination.port < source.port : toWatched;
    return toServer ? 'client' : 'server';
  }

  /** Runs a change to a flow, and keeps the books of what it holds. */
  #account(flow: Flow, change: () => void): void {
    const before = flow.stream.heldBytes;
    change();
    const { heldBytes } = flow.stream;
    if (heldBytes === before) return;
    this.#heldBytes += heldBytes - before;
    this.#sink.usedBytes += heldBytes - before;
    if (heldBytes > 0) this.#waiting.add(flow);
    else this.#waiting.delete(flow);
  }
}
