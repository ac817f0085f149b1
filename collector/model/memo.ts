const MAX_ENTRIES = 2048;
export const MAX_KEY_LENGTH = 2048;
/** V8 copies shorter ones. */
const SHORTEST_SLICE = 13;

interface Known<Value> {
  key: string;
  value: Value;
  /** What was asked for next, last time. Names come in the same order in each message, so that spares the look-up. */
  next: Known<Value> | undefined;
}

/** Remembers what a function gave for recent strings. A hit costs a third of an LRU's, so it forgets all at once. */
export class Memo<Value> {
  readonly #known = new Map<string, Known<Value>>();
  readonly #compute: (key: string) => Value;
  #last: Known<Value> | undefined;

  constructor(compute: (key: string) => Value) {
    this.#compute = compute;
  }

  get(key: string): Value {
    const guess = this.#last?.next;
    if (guess !== undefined && guess.key === key) return (this.#last = guess).value;
    if (key.length > MAX_KEY_LENGTH) return this.#compute(key);
    const known = this.#known.get(key) ?? this.#learn(detach(key));
    if (this.#last) this.#last.next = known;
    return (this.#last = known).value;
  }

  clear(): void {
    this.#known.clear();
    this.#last = undefined;
  }

  #learn(key: string): Known<Value> {
    if (this.#known.size >= MAX_ENTRIES) this.clear();
    const known = { key, value: this.#compute(key), next: undefined };
    this.#known.set(key, known);
    return known;
  }
}

/** For a function that is mostly given what it was given last. */
export function rememberingLast<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  let last: { key: Key; value: Value } | undefined;
  return (key) => (last && last.key === key ? last : (last = { key, value: compute(key) })).value;
}

/** A copy to keep. A slice would keep the whole body that it came from alive, and is slow to compare. */
export function detach(text: string): string {
  return text.length < SHORTEST_SLICE ? text : [text[0], text.slice(1)].join('');
}
