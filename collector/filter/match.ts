import type { IntentSummary } from '../model/intent.ts';
import type { TrafficRecord } from '../model/record.ts';
import type { Condition } from './conditions.ts';
import { ID_FIELDS, type Subject } from './fields.ts';
import type { Filter, Term, TextTerm } from './parse.ts';
import { visitTexts } from './searchable.ts';
import { isUuid } from './words.ts';

export function matchesRecord(filter: Filter, record: TrafficRecord): boolean {
  return evaluate(filter, (term) => holds(term, record));
}

/** `records` is called only when the summary cannot decide, and may be called more than once. */
export function matchesIntent(filter: Filter, intent: IntentSummary, records: () => Iterable<TrafficRecord>): boolean {
  return evaluate(filter, (term) => {
    if (term.kind === 'field' && !term.field.perRecord) return holdsField(term, intent);
    if (term.kind === 'text' && hasId(term, intent)) return true;
    for (const record of records()) if (holds(term, record)) return true;
    return false;
  });
}

function evaluate(filter: Filter, decide: (term: Term) => boolean): boolean {
  switch (filter.kind) {
    case 'and':
      return filter.of.every((part) => evaluate(part, decide));
    case 'or':
      return filter.of.some((part) => evaluate(part, decide));
    case 'not':
      return !evaluate(filter.of, decide);
    default:
      return decide(filter);
  }
}

function holds(term: Term, record: TrafficRecord): boolean {
  if (term.kind === 'field') return holdsField(term, record);
  let found = hasId(term, record);
  visitTexts(record, (text) => (found ||= term.inText.test(text)));
  return found;
}

function holdsField({ field, path, condition }: Extract<Term, { kind: 'field' }>, subject: Subject): boolean {
  return anyPasses(field.read(subject, path), condition.test);
}

function hasId({ inText, asId }: TextTerm, subject: Subject): boolean {
  const test = (id: unknown): boolean => asId.test(id) || (typeof id === 'string' && isUuid(id) && inText.test(id));
  return ID_FIELDS.some((field) => anyPasses(field.read(subject, []), test));
}

function anyPasses(values: unknown, test: Condition['test']): boolean {
  return Array.isArray(values) ? values.some(test) : values !== undefined && test(values);
}
