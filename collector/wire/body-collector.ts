import { NO_BODY, type Body } from './events.ts';
import type { WireSink } from './sink.ts';

/** What is kept of a body that the budget has no room for: enough to tell what it was. */
const PREFIX_BYTES = 1024;

/** Gathers one body at a time, within the body limit and the shared budget. */
export class BodyCollector {
  readonly #sink: WireSink;
  /** Reserved in the budget at its full length. It is the first chunk itself until a second one comes. */
  #buffer = NO_BODY.bytes;
  #length = 0;
  #size = 0;
  #cut: Body['cut'];

  constructor(sink: WireSink) {
    this.#sink = sink;
  }

  get size(): number {
    return this.#size;
  }

  get overBudget(): boolean {
    return this.#cut === 'budget';
  }

  append(chunk: Buffer): void {
    this.#size += chunk.length;
    if (this.#cut) return;
    const { bodyBytes } = this.#sink.limits;
    if (this.#size > bodyBytes) this.#cut = 'limit';
    const kept = this.#cut ? chunk.subarray(0, bodyBytes - this.#length) : chunk;
    const length = this.#length + kept.length;
    if (length > this.#buffer.length) {
      const capacity = this.#length === 0 ? length : Math.min(bodyBytes, Math.max(length, this.#buffer.length * 2));
      if (!this.#sink.reserve(capacity - this.#buffer.length)) return this.#keepPrefix(kept);
      this.#buffer = this.#length === 0 ? kept : Buffer.concat([this.#buffer.subarray(0, this.#length)], capacity);
    }
    if (this.#length > 0) kept.copy(this.#buffer, this.#length);
    this.#length = length;
  }

  /** Hands over what has been gathered, and starts anew. */
  take(unfinished = false): Body {
    if (this.#size === 0 && !unfinished) return NO_BODY;
    const bytes = this.#length === this.#buffer.length ? this.#buffer : this.#buffer.subarray(0, this.#length);
    const body: Body = { bytes, size: this.#size, cut: this.#cut ?? (unfinished ? 'closed' : undefined) };
    this.#sink.usedBytes -= this.#buffer.length;
    this.#buffer = NO_BODY.bytes;
    this.#length = this.#size = 0;
    this.#cut = undefined;
    return body;
  }

  #keepPrefix(next: Buffer): void {
    const length = Math.min(PREFIX_BYTES, this.#length + next.length);
    const prefix = Buffer.concat([this.#buffer.subarray(0, this.#length), next], length);
    this.#sink.usedBytes += length - this.#buffer.length;
    this.#buffer = prefix;
    this.#length = length;
    this.#cut = 'budget';
  }
}
