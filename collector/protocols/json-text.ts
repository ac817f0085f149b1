/** What the text of valid JSON shows that its value does not. Each check has a quick bound that nearly always settles it. */
import { isObject } from '../model/json.ts';

const BRACE = /[{}]/;
const SPACE = 0x20;
const QUOTE = 0x22;
const ROUNDED_DIGITS = 16;

/** Whether `decides` accepts a character outside the strings. */
function someStructure(text: string, decides: (character: string) => boolean): boolean {
  let inString = false;
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') inString = !inString;
    else if (!inString && decides(character)) return true;
    else if (inString && character === '\\') index++;
  }
  return false;
}

export function nestsDeeperThan(text: string, maxDepth: number): boolean {
  if (occurrences(text, '{', maxDepth) + occurrences(text, '[', maxDepth) <= maxDepth) return false;
  let depth = 0;
  return someStructure(text, (character) => {
    if (character === '}' || character === ']') depth--;
    return (character === '{' || character === '[') && ++depth > maxDepth;
  });
}

function occurrences(text: string, character: string, enough: number): number {
  let count = 0;
  for (let at = text.indexOf(character); at !== -1 && count <= enough; at = text.indexOf(character, at + 1)) count++;
  return count;
}

export function hasMoreKeysThan(text: string, keys: number): boolean {
  let atMost = 0;
  for (let at = text.indexOf(':'); at !== -1; at = text.indexOf(':', at + 1)) {
    const before = text.charCodeAt(at - 1);
    if (before === QUOTE || before <= SPACE) atMost++;
  }
  let count = 0;
  return atMost > keys && someStructure(text, (character) => character === ':' && ++count > keys);
}

/** Whether it has a run of digits that parsing would round. It reads back from where one would end, and so skips most. */
export function mayHaveRoundedNumber(text: string): boolean {
  for (let at = ROUNDED_DIGITS - 1, digits = 0, { length } = text; at < length;) {
    if ((String.prototype.charCodeAt.call(text, at) ^ 0x30) > 9) {
      at += ROUNDED_DIGITS;
      digits = 0;
    } else if (++digits === ROUNDED_DIGITS) return true;
    else at--;
  }
  return false;
}

/**
 * Where `part` starts and ends in the `text` of `whole`, if that is quick to find: `part` is the whole, or the only member
 * with braces, like the `params` or `result` of JSON-RPC. The text must repeat no key.
 */
export function spanOf(part: unknown, whole: unknown, text: string): [start: number, end: number] | undefined {
  if (part === whole) return [0, text.length];
  if (!isObject(part) || !isObject(whole)) return undefined;
  let isMember = false;
  for (const key in whole) {
    const member = whole[key];
    if (member === part) isMember = true;
    else if (typeof member === 'string' ? BRACE.test(member) : typeof member === 'object') return undefined;
    if (BRACE.test(key)) return undefined;
  }
  if (!isMember) return undefined;
  return [text.indexOf('{', text.indexOf('{') + 1), text.lastIndexOf('}', text.lastIndexOf('}') - 1) + 1];
}
