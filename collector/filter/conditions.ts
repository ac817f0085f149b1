import { UsageError } from '../model/errors.ts';
import { parseDuration, parseSize } from '../model/units.ts';
import type { Field } from './fields.ts';
import { suggest } from './filter-error.ts';
import { fold, isUuid, isUuidPrefix, phrasePattern, wordsOf } from './words.ts';

/** A test of one value, with what an index needs to know about it. */
export type Condition = {
  test: (value: unknown) => boolean;
  /** Folded text, each of whose words is part of any value that passes. */
  literal?: string;
} & (
  | { kind: 'equals'; text: string }
  | { kind: 'phrase'; text: string; words: string[] }
  | { kind: 'range'; min: number; max: number }
  | { kind: 'pattern' | 'present' }
);

/** A value as it was typed. In quotes, `*`, `,`, `>` and `<` mean themselves. */
export interface Typed {
  text: string;
  quoted: boolean;
}

/** The first and last number that a typed amount stands for: a date is a whole day. */
type Span = (text: string) => [number, number];

export const PRESENT: Condition = { kind: 'present', test: () => true };

const NUMBER = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d)(?::(\d\d)(?::(\d\d)(?:\.(\d{1,3})\d*)?)?)?(Z|[+-]\d\d:?\d\d)?)?$/i;
const TIME_UNITS_MS = [86_400_000, 3_600_000, 60_000, 1000, 1];

const point = (amount: number): [number, number] => [amount, amount];

const numberSpan: Span = (text) => {
  if (/^\dxx$/i.test(text)) return [Number(text[0]) * 100, Number(text[0]) * 100 + 99];
  if (!NUMBER.test(text)) throw new UsageError(`"${text}" is not a number. Write it like 404, >=500 or 10..20.`);
  return point(Number(text));
};

const timeSpan: Span = (text) => {
  const [, day, hour, minute, second, fraction, zone = 'Z'] = TIME.exec(text) ?? [];
  const clock = `${hour ?? '00'}:${minute ?? '00'}:${second ?? '00'}.${(fraction ?? '').padEnd(3, '0')}`;
  const start = Date.parse(`${day ?? ''}T${clock}${zone.toUpperCase()}`);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(start) || !new Date(day ?? '').toISOString().startsWith(day ?? '')) {
    throw new UsageError(`"${text}" is not a time. Write it like 2027-01-02 or 2027-01-02T12:30, or use since:15m.`);
  }
  const precision = [hour, minute, second, fraction].filter((part) => part !== undefined).length;
  return [start, start + (TIME_UNITS_MS[precision] ?? 1) - 1];
};

function moment(text: string, now: number): number {
  return /^\d{4}-/.test(text) ? timeSpan(text)[0] : now - parseDuration(text);
}

const READERS: Record<Field['kind'], (value: Typed, now: number) => Condition> = {
  name: textual,
  id: textual,
  words: phrase,
  json: (value) => (!value.quoted && /^[<>]/.test(value.text) ? comparison(value.text, numberSpan) : textual(value)),
  number: ({ text }) => comparison(text, numberSpan),
  duration: ({ text }) => comparison(text, (amount) => point(parseDuration(amount))),
  size: ({ text }) => comparison(text, (amount) => point(parseSize(amount))),
  time: ({ text }) => comparison(text, timeSpan),
  since: ({ text }, now) => range(moment(text, now), Infinity),
  until: ({ text }, now) => range(-Infinity, moment(text, now) - 1),
};

/** Throws a UsageError that says how to write the value. */
export function conditionFor(field: Field, value: Typed, now: number): Condition {
  const condition = READERS[field.kind](value, now);
  const { choices } = field;
  if (choices && !choices.some((choice) => condition.test(choice))) {
    throw new UsageError(
      `"${value.text}" is no ${field.name}. ${suggest(value.text, choices) ?? `Use one of: ${choices.join(', ')}.`}`,
    );
  }
  return condition;
}

/** Words in a row, whatever stands between them. With a `*`, or with no word at all, any stretch of the text. */
export function phrase({ text, quoted }: Typed): Condition {
  const words = wordsOf(text);
  if (!quoted && text.includes('*')) return pattern(`*${text}*`.split('*'));
  if (words.length === 0) return pattern(['', text, '']);
  const expression = phrasePattern(words);
  const uuidStart = isUuidPrefix(text) ? text.toLowerCase() : undefined;
  const test = (value: unknown): boolean => {
    if (typeof value !== 'string') return false;
    // The groups of a UUID are no words: they would match by chance, and they would fill the index.
    if (isUuid(value)) return uuidStart !== undefined && value.toLowerCase().startsWith(uuidStart);
    return expression.test(fold(value));
  };
  return { kind: 'phrase', text, words, literal: fold(text), test };
}

export function textual({ text, quoted }: Typed): Condition {
  if (!quoted && text.includes('*')) return pattern(text.split('*'));
  const folded = fold(text);
  return { kind: 'equals', text: folded, literal: folded, test: (value) => foldScalar(value) === folded };
}

function foldScalar(value: unknown): string | undefined {
  if (typeof value === 'string') return fold(value);
  return typeof value === 'number' || typeof value === 'boolean' || value === null ? String(value) : undefined;
}

/** Finds the pieces between the stars from left to right, which unlike a regular expression never backtracks. */
function pattern(pieces: string[]): Condition {
  const [first = '', ...middle] = pieces.map(fold);
  const last = middle.pop() ?? '';
  const test = (value: unknown): boolean => {
    const text = foldScalar(value);
    if (!text?.startsWith(first)) return false;
    let end = first.length;
    for (const piece of middle) {
      const start = text.indexOf(piece, end);
      if (start === -1) return false;
      end = start + piece.length;
    }
    return text.length - last.length >= end && text.endsWith(last);
  };
  return { kind: 'pattern', literal: [first, ...middle, last].join(' '), test };
}

function comparison(text: string, span: Span): Condition {
  const [, operator, amount = text] = /^([<>]=?)(.*)$/.exec(text) ?? [];
  if (operator === undefined) {
    const [from = '', to = from] = text.split('..', 2);
    return range(from === '' ? -Infinity : span(from)[0], to === '' ? Infinity : span(to)[1]);
  }
  const [first, last] = span(amount);
  const excluded = operator.endsWith('=') ? undefined : operator === '>' ? last : first;
  return operator.startsWith('>')
    ? range(excluded ?? first, Infinity, excluded)
    : range(-Infinity, excluded ?? last, excluded);
}

function range(min: number, max: number, excluded?: number): Condition {
  const test = (value: unknown): boolean => {
    const amount = typeof value === 'string' && NUMBER.test(value) ? Number(value) : value;
    return typeof amount === 'number' && amount >= min && amount <= max && amount !== excluded;
  };
  return { kind: 'range', min, max, test };
}
