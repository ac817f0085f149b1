import type { Typed } from './conditions.ts';
import { FIELD_NAMES } from './fields.ts';
import { FilterError, suggest } from './filter-error.ts';

export interface Token extends Typed {
  /** A `field` is a name with its colon; its value is the next token. */
  kind: '(' | ')' | 'or' | 'and' | 'not' | 'field' | 'value' | 'end';
  start: number;
  end: number;
}

/** Chat tools and word processors turn straight quotes into curly ones. */
const CLOSING_QUOTES: Record<string, string> = { '"': '"', "'": "'", '“': '”', '‘': '’' };

/** Tried in order. The colon of a URL starts no value. */
const OPERATORS: [Token['kind'], RegExp][] = [
  ['or', /^or(?=[\s(]|$)/i],
  ['and', /^and(?=[\s(]|$)/i],
  ['not', /^(?:NOT(?=[\s(]|$)|-(?=[^\s)]))/],
  ['field', /^[a-z][^\s:()"]*:(?!\/\/)/i],
];

export function tokenize(filter: string): Token[] {
  const tokens: Token[] = [];
  const skipSpace = (from: number): number => filter.length - filter.slice(from).trimStart().length;
  for (let start = skipSpace(0); start < filter.length;) {
    const previous = tokens.at(-1);
    const token = readToken(filter, start, previous?.kind === 'field' && previous.end === start);
    tokens.push(token);
    start = skipSpace(token.end);
  }
  return tokens;
}

function readToken(filter: string, start: number, afterField: boolean): Token {
  const rest = filter.slice(start);
  const first = rest.charAt(0);
  const plain = (kind: Token['kind'], text: string): Token => ({
    kind,
    text,
    quoted: false,
    start,
    end: start + text.length,
  });
  if (first === '(' || first === ')') return plain(first, first);
  const closing = CLOSING_QUOTES[first];
  if (closing !== undefined) return readQuoted(filter, start, closing);
  const word = rest.split(/[\s()]/, 1).join('');
  for (const [kind, expression] of afterField || isIdWithColon(word) ? [] : OPERATORS) {
    const match = expression.exec(rest);
    if (match) return plain(kind, match[0]);
  }
  return plain('value', word);
}

/** Tells a pasted `urn:uuid:…` or `order-12:retry` from a field, and from a mistyped one. */
function isIdWithColon(word: string): boolean {
  const name = /^([a-z][\w-]*):/i.exec(word)?.[1]?.toLowerCase();
  if (name === undefined || FIELD_NAMES.includes(name)) return false;
  return name === 'urn' || (/\d/.test(name) && suggest(name, FIELD_NAMES) === undefined);
}

function readQuoted(filter: string, start: number, closing: string): Token {
  let text = '';
  for (let index = start + 1; index < filter.length; index++) {
    if (filter[index] === closing) return { kind: 'value', text, quoted: true, start, end: index + 1 };
    if (filter[index] === '\\' && (filter[index + 1] === closing || filter[index + 1] === '\\')) index++;
    text += filter.charAt(index);
  }
  throw new FilterError(`This quote is never closed. Add ${closing} after the text.`, filter, start, start + 1);
}
