/** A clue is known by its first three characters, so none may be shorter. */
const START_LENGTH = 3;
const SLOTS = 2 ** 15;

const shiftIn = (slot: number, code: number): number => ((slot << 5) ^ code) & (SLOTS - 1);

/**
 * Looks for several groups of strings in one pass. A regular expression of as many alternatives takes four times as
 * long, as it branches on every character.
 */
export class ClueFinder {
  /** By the start of a clue: 1 + the index of its list, or 0. */
  readonly #slots = new Uint8Array(SLOTS);
  readonly #lists: { clue: string; bit: number }[][] = [];

  constructor(groups: readonly (readonly string[])[]) {
    groups.forEach((clues, group) => {
      for (const clue of clues) {
        const slot = Buffer.from(clue).subarray(0, START_LENGTH).reduce(shiftIn, 0);
        const list = (this.#slots[slot] ||= this.#lists.push([]));
        this.#lists[list - 1]?.push({ clue, bit: 1 << group });
      }
    });
  }

  /** Has the bit of each group that has a clue in the text. */
  groupsIn(text: string): number {
    const slots = this.#slots;
    let found = 0;
    let slot = 0;
    for (let index = 0, { length } = text; index < length; index++) {
      slot = shiftIn(slot, String.prototype.charCodeAt.call(text, index));
      const list = slots[slot] as number;
      if (list !== 0) found |= this.#groupsAt(text, index + 1 - START_LENGTH, list);
    }
    return found;
  }

  #groupsAt(text: string, start: number, list: number): number {
    let found = 0;
    for (const { clue, bit } of this.#lists[list - 1] ?? []) if (text.startsWith(clue, start)) found |= bit;
    return found;
  }
}
