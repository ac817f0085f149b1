import { isBranch } from './json-search.ts';

/** An equal branch longer than this is folded into one line. */
const FOLD_LENGTH = 200;

/** One line of two JSON values set side by side. A side without the member has no text. */
export interface LinePair {
  depth: number;
  left?: string;
  right?: string;
  changed: boolean;
}

/** Aligns by key and index, as the replay's own comparison does. */
export function sideBySide(original: unknown, replayed: unknown): LinePair[] {
  const lines: LinePair[] = [];

  function visit(label: string, left: unknown, right: unknown, depth: number): void {
    const [leftText, rightText] = [left, right].map((value) =>
      value === undefined ? undefined : label + JSON.stringify(value),
    );
    const same = (text: string): void => void lines.push({ depth, left: text, right: text, changed: false });
    const isList = Array.isArray(left);
    if (!isBranch(left) || !isBranch(right) || isList !== Array.isArray(right)) {
      lines.push({ depth, left: leftText, right: rightText, changed: leftText !== rightText });
    } else if (depth > 0 && leftText !== undefined && leftText === rightText) {
      same(leftText.length > FOLD_LENGTH ? `${label}${isList ? '[ … ]' : '{ … }'}` : leftText);
    } else {
      same(label + (isList ? '[' : '{'));
      for (const key of new Set([...Object.keys(left), ...Object.keys(right)])) {
        const [a, b] = [left, right].map((side) => (Object.hasOwn(side, key) ? side[key] : undefined));
        visit(isList ? '' : `${key}: `, a, b, depth + 1);
      }
      same(isList ? ']' : '}');
    }
  }

  visit('', original, replayed, 0);
  return lines;
}

/** Splits a text into what it shares with another at the start, the words that differ, and what it shares at the end. */
export function splitAtChange(text: string, other: string): [string, string, string] {
  const shortest = Math.min(text.length, other.length);
  let start = 0;
  while (start < shortest && text[start] === other[start]) start += 1;
  let tail = 0;
  while (tail < shortest - start && text.at(-1 - tail) === other.at(-1 - tail)) tail += 1;
  const inWord = /[\w\ud800-\udfff]/;
  while (start > 0 && inWord.test(text.charAt(start - 1))) start -= 1;
  while (tail > 0 && inWord.test(text.charAt(text.length - tail))) tail -= 1;
  return [text.slice(0, start), text.slice(start, text.length - tail), text.slice(text.length - tail)];
}
