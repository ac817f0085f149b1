const MAX_ENTRIES = 2048;
export const MAX_KEY_LENGTH = 2048;
/** V8 copies shorter ones. */
const SHORTEST_SLICE = 13;

/** Remembers what a function gave for recent strings. A hit costs a third of an LRU's, so it forgets all at once. */
export class Memo<Value> {
  readonly #values = new Map<string, Value>();
  readonly #compute: (key: string) => Value;

  constructor(compute: (key: string) => Value) {
    this.#compute = compute;
  }

  get(key: string): Value {
    const known = this.#values.get(key);
    if (known !== undefined) return known;
    if (key.length > MAX_KEY_LENGTH) return this.#compute(key);
    if (this.#values.size >= MAX_ENTRIES) this.clear();
    const copy = detach(key);
    const value = this.#compute(copy);
    this.#values.set(copy, value);
    return value;
  }

  clear(): void {
    this.#values.clear();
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
