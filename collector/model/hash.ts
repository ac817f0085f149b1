const OFFSET = 0x811c9dc5 | 0;
const PRIME = 0x01000193;

/** FNV-1a, which the store's index depends on. With the hash of one text as the `seed` of the next, it is that of the two joined. */
export function hashText(text: string, seed = OFFSET): number {
  let state = seed;
  for (let index = 0, { length } = text; index < length; index++)
    state = Math.imul(state ^ String.prototype.charCodeAt.call(text, index), PRIME);
  return state;
}
