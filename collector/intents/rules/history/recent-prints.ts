import { crc32 } from 'node:zlib';
import { hashText } from '../../../model/hash.ts';

/** A slot has the two hashes of a name, and its print. An empty one starts with 0. */
const WIDTH = 3;
/** A table stays half empty, so that a search soon meets an empty slot. */
const SLOTS_PER_NAME = 2;

/**
 * The fingerprints last filed under at least `count` recent names, where each message brings a new name. It keeps 63 bits
 * of a name's hashes in a typed array, since as many strings would keep the garbage collector busy.
 */
export class RecentPrints {
  readonly #count: number;
  #young: Int32Array;
  #old: Int32Array;
  #added = 0;

  constructor(count: number) {
    this.#count = count;
    this.#young = new Int32Array(WIDTH * SLOTS_PER_NAME * count);
    this.#old = new Int32Array(this.#young.length);
  }

  get(name: string): number | undefined {
    const [first, second] = hashesOf(name);
    for (const table of [this.#young, this.#old]) {
      const at = this.#place(table, first, second);
      if (table[at] !== 0) return table[at + 2];
    }
    return undefined;
  }

  set(name: string, print: number): void {
    if (this.#added === this.#count) {
      [this.#young, this.#old] = [this.#old.fill(0), this.#young];
      this.#added = 0;
    }
    const [first, second] = hashesOf(name);
    const table = this.#young;
    const at = this.#place(table, first, second);
    if (table[at] === 0) this.#added += 1;
    table[at] = first;
    table[at + 1] = second;
    table[at + 2] = print;
  }

  /** The slot with these hashes, or else the empty one that they would take. */
  #place(table: Int32Array, first: number, second: number): number {
    let at = WIDTH * ((first >>> 1) % (SLOTS_PER_NAME * this.#count));
    while (table[at] !== 0 && (table[at] !== first || table[at + 1] !== second)) at = (at + WIDTH) % table.length;
    return at;
  }
}

/** Of two kinds, so that names that collide in one are no likelier to in the other. */
function hashesOf(name: string): [number, number] {
  return [hashText(name) | 1, crc32(name) | 0];
}
