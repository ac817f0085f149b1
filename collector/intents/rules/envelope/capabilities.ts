import { createHash } from 'node:crypto';

const MAX_PERMUTED = 6;
const SHORT_DIGITS = 16;

const lower = (list: readonly string[]): string[] => list.map((name) => name.toLowerCase());
const upper = (list: readonly string[]): string[] => list.map((name) => name.toUpperCase());

/** Whether a hash is that of this very sequence, with either separator, short or in full. */
function hashes(hash: string, list: readonly string[], versioned: boolean): boolean {
  const texts = ['|', ','].flatMap((separator) =>
    versioned ? [`v1|${list.join(separator)}`, `v1${separator}${list.join(separator)}`] : list.join(separator),
  );
  return texts.some((text) => {
    const digest = createHash('sha256').update(text).digest('hex');
    return hash === digest || hash === digest.slice(0, SHORT_DIGITS);
  });
}

export function isValidHash(hash: string, capabilities: readonly string[]): boolean {
  return (
    hashes(hash, capabilities.toSorted(), false) ||
    hashes(hash, lower(capabilities).sort(), true) ||
    hashes(hash, lower(capabilities.toSorted()), true)
  );
}

function* orders(list: readonly string[]): Iterable<string[]> {
  if (list.length <= 1) yield [...list];
  else
    for (const [index, first] of list.entries())
      for (const rest of orders(list.toSpliced(index, 1))) yield [first, ...rest];
}

/** The ways in which a sender may have prepared the list, each with the words for it. */
function* slips(list: readonly string[]): Iterable<[string, readonly string[]]> {
  const sorted = list.toSorted();
  yield ['upper-cased', upper(list).sort()];
  yield ['lower-cased, but without the v1 prefix', lower(list).sort()];
  yield ['with the v1 prefix, but not lower-cased', sorted];
  yield ['sorted without regard to case', list.toSorted((a, b) => a.localeCompare(b, 'en'))];
  const candidates = list.length <= MAX_PERMUTED ? orders(list) : [list, sorted.toReversed()];
  for (const order of candidates) yield [`unsorted, in the order ${order.join(', ')}`, order];
  yield ['upper-cased and unsorted', upper(list)];
  yield ['lower-cased and unsorted', lower(list)];
  for (const [index, name] of sorted.entries()) yield [`without ${name}`, sorted.toSpliced(index, 1)];
}

/** How the capabilities must have been changed to give this hash, if any common slip does. */
export function explainHash(hash: string, capabilities: readonly string[]): string | undefined {
  if (isValidHash(hash.toLowerCase(), capabilities)) return 'with its hex digits in upper case';
  for (const [words, list] of slips(capabilities)) {
    if (hashes(hash, list, false) || hashes(hash, list, true)) return words;
  }
  return undefined;
}
