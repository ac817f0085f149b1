/**
 * A Bloom filter of the words of some texts, and of every start of those words. Writing it costs a few nanoseconds a
 * character, where FTS5 takes a hundred for a word; in return a search has to look at every filter. Of unspaced scripts
 * it has each UTF-16 unit, and each pair of neighbours.
 *
 * An entry's hash picks one block of 32 bits, and one bit in each of its bytes.
 */

import type { Searchable } from '../../model/batch.ts';
import type { WaitingText } from './waiting-text.ts';

/** Keeps false hits under 2%. */
const ENTRIES_PER_BLOCK = 2.5;
/** A filter that is too small for its text only has more false hits. */
const MAX_BLOCKS = 2 ** 20;
const MOST_ENTRIES_PER_CHARACTER = { words: 0.5, unspaced: 1.5 };
const SAMPLE_BLOCKS = 512;
const HEX_DIGITS = '0123456789ABCDEF';

/** ASCII letters and digits in lower case; 0 for what ends a word. */
const ASCII = Uint8Array.from({ length: 0x80 }, (_, code) => {
  const character = String.fromCharCode(code).toLowerCase();
  return /[a-z\d]/.test(character) ? character.charCodeAt(0) : 0;
});

const scratch = new Int32Array(2 ** 16);

const extend = (hash: number, code: number): number => Math.imul(hash + code, 0x9e3779b1);

/** By the low 12 bits of a hash. */
const BITS = Int32Array.from({ length: 0x1000 }, (_, low) =>
  [0, 1, 2, 3].reduce((bits, byte) => bits | (1 << (8 * byte + ((low >> (3 * byte)) & 7))), 0),
);

const bitsOf = (hash: number): number => BITS[hash & 0xfff] as number;

function blocksFor(entries: number): number {
  return Math.min(MAX_BLOCKS, 2 ** Math.max(1, Math.ceil(Math.log2(entries / ENTRIES_PER_BLOCK))));
}

/** The texts of one filter, until it is built. */
export class FilterDraft {
  readonly #text: WaitingText;
  /** For each kind, where its stretches start and end in the waiting text. */
  readonly #words: number[] = [];
  readonly #unspaced: number[] = [];
  #mostEntries = 0;

  constructor(text: WaitingText) {
    this.#text = text;
  }

  /** Outside ASCII, the texts must be folded already, and have nothing but letters. */
  add({ words, unspaced }: Searchable): void {
    const start = this.#text.length;
    const end = this.#text.append(words);
    this.#words.push(start, end);
    if (unspaced !== '') this.#unspaced.push(end, this.#text.append(unspaced));
    this.#mostEntries += words.length * MOST_ENTRIES_PER_CHARACTER.words;
    this.#mostEntries += unspaced.length * MOST_ENTRIES_PER_CHARACTER.unspaced;
  }

  build(): Buffer {
    const size = blocksFor(this.#mostEntries);
    const blocks = size > scratch.length ? new Int32Array(size) : scratch.subarray(0, size).fill(0);
    const { units } = this.#text;
    const each = (bounds: number[], add: typeof addWords): void => {
      for (let at = 0; at < bounds.length; at += 2) add(blocks, units, bounds[at] ?? 0, bounds[at + 1] ?? 0);
    };
    each(this.#words, addWords);
    each(this.#unspaced, addUnspaced);
    // Most words repeat, so the filter is usually far emptier than it need be.
    const needed = Math.min(size, blocksFor(entriesIn(blocks)));
    for (let length = size; length > needed; length >>= 1) halve(blocks, length);
    return Buffer.copyBytesFrom(blocks, 0, needed);
  }
}

/** Merges neighbours, which is what a hash's picking among half as many blocks comes to. */
function halve(blocks: Int32Array, length: number): void {
  for (let from = 0; from < length; from += 2)
    blocks[from >> 1] = (blocks[from] as number) | (blocks[from + 1] as number);
}

/** An estimate, from how many of the first blocks stayed empty. */
function entriesIn(blocks: Int32Array): number {
  const sample = blocks.subarray(0, SAMPLE_BLOCKS);
  const empty = sample.reduce((count, block) => count + Number(block === 0), 0);
  return blocks.length * Math.log(sample.length / empty);
}

/** It has no branch that depends on where words end, as those are mispredicted. */
function addWords(blocks: Int32Array, units: DataView, start: number, end: number): void {
  const shift = Math.clz32(blocks.length - 1);
  // V8 checks an array in a local variable only once.
  const ascii = ASCII;
  let hash = 0;
  for (let at = start; at < end; at += 2) {
    const unit = units.getUint16(at, true);
    const code = unit < 0x80 ? (ascii[unit] as number) : unit;
    hash = extend(hash, code);
    (blocks[hash >>> shift] as number) |= bitsOf(hash);
    hash &= -code >> 31;
  }
  hash = extend(hash, 0);
  (blocks[hash >>> shift] as number) |= bitsOf(hash);
}

function addUnspaced(blocks: Int32Array, units: DataView, start: number, end: number): void {
  const shift = Math.clz32(blocks.length - 1);
  for (let at = start, single = 0; at < end; at += 2) {
    const unit = units.getUint16(at, true);
    const pair = extend(single, unit);
    single = extend(0, unit);
    (blocks[pair >>> shift] as number) |= bitsOf(pair);
    (blocks[single >>> shift] as number) |= bitsOf(single);
  }
}

/** Conditions like that of `mayHave`, for a folded piece of unspaced text. */
export function mayHaveRun(run: string): string[] {
  return run.split('').map((_, index) => mayHave(run.slice(index, index + 2), true));
}

/** An SQL condition on a filter in the column `bits`: it may have this folded word, or with `mayGoOn` one that starts so. */
export function mayHave(word: string, mayGoOn: boolean): string {
  const hashes: number[] = [];
  for (const unit of word.split('')) hashes.push(extend(hashes.at(-1) ?? 0, unit.charCodeAt(0)));
  if (!mayGoOn) hashes.push(extend(hashes.at(-1) ?? 0, 0));
  return hashes.slice(-2).reverse().map(hasEntry).join(' AND ');
}

/** SQLite has no bit operations on blobs, so each hexadecimal digit is matched against those that have its bits. */
function hasEntry(hash: number): string {
  const wanted = Buffer.from(Int32Array.of(bitsOf(hash)).buffer).toString('hex');
  const pattern = wanted.replace(/./g, (digit) => {
    const bits = parseInt(digit, 16);
    return bits === 0 ? '?' : `[${HEX_DIGITS.replace(/./g, (other, value: number) => (value & bits ? other : ''))}]`;
  });
  return `hex(substr(bits, 1 + 4 * (${hash >>> 0} * length(bits) >> 34), 4)) GLOB '${pattern}'`;
}
