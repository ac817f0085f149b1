import type { Limits } from '../model/limits.ts';
import type { WireEvent } from './events.ts';

/** New work stops here, which leaves the rest of the budget for the answers to calls already taken in. */
const ADMISSION_SHARE = 0.75;

/** Where the readers of all connections send their events, and the one byte budget that they share. */
export class WireSink {
  readonly limits: Limits;
  readonly emit: (event: WireEvent) => void;
  /** Bytes in half-read bodies and in queues. Whoever holds bytes adds them here, and takes them off again. */
  usedBytes = 0;
  /** What was shed since the owner last reported it. */
  shedExchanges = 0;
  shedItems = 0;
  #lastId = 0;

  constructor(limits: Limits, emit: (event: WireEvent) => void) {
    this.limits = limits;
    this.emit = emit;
  }

  /** For a connection or an exchange. */
  nextId(): number {
    return ++this.#lastId;
  }

  get admitting(): boolean {
    return this.usedBytes < this.limits.budgetBytes * ADMISSION_SHARE;
  }

  reserve(bytes: number): boolean {
    if (this.usedBytes + bytes > this.limits.budgetBytes) return false;
    this.usedBytes += bytes;
    return true;
  }
}
