import { UsageError } from '../model/errors.ts';
import { printable } from '../model/printable.ts';

/** Its message shows the filter with the place underlined. An editor can use the parts instead. */
export class FilterError extends UsageError {
  /** What is wrong and how to mend it. */
  readonly reason: string;
  readonly start: number;
  readonly end: number;

  constructor(reason: string, filter: string, start: number, end: number) {
    const shown = printable(filter.replace(/\s/g, ' '));
    super(
      `Bad filter at column ${start + 1}: ${reason}\n  ${shown}\n  ${' '.repeat(start)}${'^'.repeat(end - start || 1)}`,
    );
    this.reason = reason;
    this.start = start;
    this.end = end;
  }
}

/** A question about the candidate that was most likely meant, if one is near. */
export function suggest(typed: string, candidates: readonly string[]): string | undefined {
  const word = typed.toLowerCase();
  const distances = candidates.map((candidate) => (word.startsWith(candidate) ? 1.5 : editDistance(word, candidate)));
  const least = Math.min(...distances);
  return least <= 2 && least < word.length - 1
    ? `Did you mean ${candidates[distances.indexOf(least)] ?? ''}?`
    : undefined;
}

/** Insertions, deletions, changes and swaps of neighbours. */
function editDistance(left: string, right: string, allowance = 3): number {
  if (left === right) return 0;
  if (left === '' || right === '' || allowance === 0) return Math.max(left.length, right.length);
  if (left[0] === right[0]) return editDistance(left.slice(1), right.slice(1), allowance);
  const steps = [[1, 0], [0, 1], [1, 1], ...(left[0] === right[1] && left[1] === right[0] ? [[2, 2]] : [])];
  return 1 + Math.min(...steps.map(([a, b]) => editDistance(left.slice(a), right.slice(b), allowance - 1)));
}
