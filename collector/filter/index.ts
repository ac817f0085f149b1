export { ALIASES, FIELDS, fieldNamed, type Field } from './fields.ts';
export { FilterError } from './filter-error.ts';
export { matchesIntent, matchesRecord } from './match.ts';
export { EVERYTHING, parseFilter, quote, type Filter } from './parse.ts';
