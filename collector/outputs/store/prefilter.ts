import type { FieldTerm, Filter, Term } from '../../filter/parse.ts';
import { STATES } from '../../model/states.ts';
import type { Table } from './candidates.ts';

const ANY = 'TRUE';
/** Keeps a long filter within SQLite's limit on the depth of an expression. */
const MAX_PARTS = 16;

const TIMES = { time: 'time', since: 'time', until: 'time' };
/** A plus keeps SQLite from choosing that column's index over the scan's own. */
const RANGE_COLUMNS: Record<Table, Record<string, string | undefined>> = {
  records: { ...TIMES, duration: 'duration_ms', key: '+owner', id: '+id', exchange: '+exchange' },
  intents: { ...TIMES, duration: 'duration_ms', key: '+key' },
};

/**
 * An SQL condition that every matching row satisfies, which spares most others from being parsed. Nothing that was
 * typed gets into it but numbers and ASCII letters.
 */
export function prefilter(table: Table, filter: Filter): string {
  switch (filter.kind) {
    case 'and':
    case 'or': {
      const parts = filter.of.map((part) => prefilter(table, part));
      if (filter.kind === 'or' && (parts.includes(ANY) || parts.length > MAX_PARTS)) return ANY;
      // The shortest are the comparisons of columns, which spare the searches of text.
      const needed = parts
        .filter((part) => part !== ANY)
        .sort((a, b) => a.length - b.length)
        .slice(0, MAX_PARTS);
      return needed.length === 0 ? ANY : `(${needed.join(` ${filter.kind} `)})`;
    }
    case 'not':
      return isIntentState(table, filter.of) ? `NOT ${prefilter(table, filter.of)}` : ANY;
    default:
      return termCondition(table, filter);
  }
}

function isIntentState(table: Table, filter: Filter): filter is FieldTerm {
  return table === 'intents' && filter.kind === 'field' && filter.field.name === 'state';
}

function termCondition(table: Table, term: Term): string {
  if (table === 'intents' && (term.kind === 'text' || term.field.perRecord)) {
    const ofRecord = termCondition('records', term);
    if (ofRecord === ANY) return ANY;
    const inRecords = `EXISTS (SELECT 1 FROM records WHERE owner = key AND ${ofRecord})`;
    return term.kind === 'text' ? `(${inRecords} OR ${containing('summary', term.inText.literal)})` : inRecords;
  }
  if (term.kind === 'text') return containing('line', term.inText.literal);
  const { field, condition } = term;
  const column = RANGE_COLUMNS[table][field.name];
  if (condition.kind === 'range' && column !== undefined) {
    return `${column} BETWEEN ${sqlNumber(condition.min)} AND ${sqlNumber(condition.max)}`;
  }
  if (table === 'intents' && field.name === 'state') {
    return `state IN ('${Object.keys(STATES).filter(condition.test).join("', '")}')`;
  }
  if (field.name === 'finding' || field.name === 'severity') {
    return table === 'intents' ? 'severity IS NOT NULL' : `instr(line, '"severity":')`;
  }
  if (field.name === 'unreadable') return `instr(line, '"unreadable":')`;
  return containing(table === 'records' ? 'line' : 'summary', condition.literal);
}

/** A row with other than ASCII may hold the text with accents, which only the filter can tell. */
function containing(column: string, literal: string | undefined): string {
  const notAscii = `length(${column}) <> octet_length(${column})`;
  if (/(?![\0-\x7f])\p{L}/u.test(literal ?? '')) return notAscii;
  // A line spells a number as its sender did, perhaps 1e3 for 1000.
  if (!/[a-df-z]/.test(literal ?? '')) return ANY;
  const words = literal?.match(/[a-z\d]{2,}/g)?.sort((left, right) => right.length - left.length);
  if (!words) return ANY;
  const present = words.slice(0, 2).map((word) => `${column} LIKE '%${word}%'`);
  return `(${present.join(' AND ')} OR ${notAscii})`;
}

function sqlNumber(value: number): string {
  return String(Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, value)));
}
