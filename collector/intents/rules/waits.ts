const MAX_WAITS = 10_000;

interface Wait<Value> {
  key: unknown;
  due: number;
  value: Value;
}

/** Things that each fall due after one fixed delay. A Set keeps them in that order, so nothing is ever searched. */
export class Waits<Value> {
  readonly #delayMs: number;
  readonly #inOrder = new Set<Wait<Value>>();
  readonly #byKey = new Map<unknown, Wait<Value>>();

  constructor(delayMs: number) {
    this.#delayMs = delayMs;
  }

  get size(): number {
    return this.#byKey.size;
  }

  has(key: unknown): boolean {
    return this.#byKey.has(key);
  }

  /** When full, further waits are not started: those nearest to their end are the likeliest faults. */
  start(key: unknown, now: number, value: Value): void {
    this.stop(key);
    if (this.size >= MAX_WAITS) return;
    const wait = { key, due: now + this.#delayMs, value };
    this.#byKey.set(key, wait);
    this.#inOrder.add(wait);
  }

  stop(key: unknown): void {
    const wait = this.#byKey.get(key);
    if (!wait) return;
    this.#byKey.delete(key);
    this.#inOrder.delete(wait);
  }

  /** The wait keeps its place. */
  rename(from: unknown, to: unknown): void {
    const wait = this.#byKey.get(from);
    if (!wait) return;
    this.#byKey.delete(from);
    this.stop(to);
    this.#byKey.set((wait.key = to), wait);
  }

  clear(): void {
    this.#byKey.clear();
    this.#inOrder.clear();
  }

  *takeDue(now: number): Iterable<Wait<Value>> {
    for (const wait of this.#inOrder) {
      if (wait.due > now) return;
      this.stop(wait.key);
      yield wait;
    }
  }
}
