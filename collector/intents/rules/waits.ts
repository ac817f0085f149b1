const MAX_WAITS = 10_000;

/** Things that each fall due after one fixed delay. A Map keeps them in that order, so nothing is ever searched. */
export class Waits<Value> {
  readonly #delayMs: number;
  readonly #entries = new Map<unknown, { due: number; value: Value }>();

  constructor(delayMs: number) {
    this.#delayMs = delayMs;
  }

  get size(): number {
    return this.#entries.size;
  }

  has(key: unknown): boolean {
    return this.#entries.has(key);
  }

  /** When full, further waits are not started: those nearest to their end are the likeliest faults. */
  start(key: unknown, now: number, value: Value): void {
    this.#entries.delete(key);
    if (this.#entries.size < MAX_WAITS) this.#entries.set(key, { due: now + this.#delayMs, value });
  }

  stop(key: unknown): void {
    this.#entries.delete(key);
  }

  clear(): void {
    this.#entries.clear();
  }

  *takeDue(now: number): Iterable<{ due: number; value: Value }> {
    for (const [key, entry] of this.#entries) {
      if (entry.due > now) return;
      this.#entries.delete(key);
      yield entry;
    }
  }
}
