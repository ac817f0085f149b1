import { type Field, fieldNamed, FIELDS, FilterError, parseFilter, quote } from '../../collector/filter/index.ts';
import { messageOf } from '../../collector/model/errors.ts';
import type { Period } from '../../collector/outputs/api/types.ts';

export type FilterFault = Pick<FilterError, 'reason' | 'start' | 'end'>;

export function filterError(text: string): FilterFault | undefined {
  try {
    parseFilter(text);
    return undefined;
  } catch (error) {
    return error instanceof FilterError ? error : { reason: messageOf(error), start: 0, end: text.length };
  }
}

/** A valid filter, narrowed by one more term. */
export function and(filter: string, term: string): string {
  if (filter.trim() === '') return term;
  return parseFilter(filter).kind === 'or' ? `(${filter}) ${term}` : `${filter} ${term}`;
}

export function within(filter: string, period: Period | undefined): string {
  if (!period) return filter;
  return and(filter, `time:>=${new Date(period.start).toISOString()} time:<${new Date(period.end).toISOString()}`);
}

/** The word at the caret: a field's name, or after the colon one of its values. */
export interface Word {
  start: number;
  end: number;
  typed: string;
  field?: Field;
  afterHas: boolean;
}

export interface Completion {
  /** Replaces the word. */
  text: string;
  help?: string;
  /** Nothing more needs typing. */
  final: boolean;
}

export function wordAt(text: string, caret: number): Word | undefined {
  const before = text.slice(0, caret);
  if (before.replace(/\\./g, '').split('"').length % 2 === 0 || before.endsWith('"')) return undefined;
  const [, name, values = ''] = /^-?(?:([a-z]+):)?(.*)$/i.exec(before.split(/[\s()]/).at(-1) ?? '') ?? [];
  const typed = values.split(',').at(-1) ?? '';
  const field = name === undefined ? undefined : fieldNamed(name.toLowerCase());
  const afterHas = name?.toLowerCase() === 'has';
  if (!field && !afterHas && (name !== undefined || (typed === '' && text !== ''))) return undefined;
  const end = caret + text.slice(caret).search(/[\s(),]|$/);
  return { start: caret - typed.length, end, typed, field, afterHas };
}

const HAS: Completion = { text: 'has:', help: 'The field is present, as in has:findings', final: false };

/** `seen` are the values that the word's field has had in this capture. */
export function completionsOf({ typed, field, afterHas }: Word, seen: string[]): Completion[] {
  const start = typed.toLowerCase();
  if (field) {
    const example = field.facet ? [] : [field.example.slice(field.name.length + 1)];
    const values = field.choices?.map(quote) ?? (seen.length > 0 ? seen.map(quote) : example);
    return values
      .filter((value) => value.toLowerCase().includes(start) && value !== typed)
      .map((text) => ({ text, help: field.facet ? undefined : `For example. ${field.help}`, final: true }));
  }
  const fields = FIELDS.map(({ name, nested, help }) => ({
    text: afterHas ? name : `${name}${nested ? '.' : ':'}`,
    help,
    final: afterHas,
  }));
  return [...fields, ...(afterHas ? [] : [HAS])].filter(({ text }) => text.startsWith(start) && text !== start);
}
