import { UsageError } from '../model/errors.ts';
import { conditionFor, phrase, PRESENT, textual, type Condition } from './conditions.ts';
import { FIELD_NAMES, fieldNamed, type Field } from './fields.ts';
import { FilterError, suggest } from './filter-error.ts';
import { tokenize, type Token } from './tokens.ts';

const MAX_LENGTH = 8192;
const MAX_DEPTH = 50;

export interface FieldTerm {
  kind: 'field';
  field: Field;
  path: string[];
  condition: Condition;
}

/** Free text: it is looked for in the texts of a record, and compared with its ids. */
export interface TextTerm {
  kind: 'text';
  inText: Condition;
  asId: Condition;
}

export type Term = FieldTerm | TextTerm;
export type Filter = Term | { kind: 'and' | 'or'; of: Filter[] } | { kind: 'not'; of: Filter };

/** The empty filter. */
export const EVERYTHING: Filter = { kind: 'and', of: [] };

/** Throws a FilterError. `now` is what `since:15m` counts back from. */
export function parseFilter(text: string, now = new Date()): Filter {
  if (text.length > MAX_LENGTH) throw new UsageError(`The filter is longer than ${MAX_LENGTH} characters. Shorten it.`);
  return new Parser(text, now.getTime()).parse();
}

/** Writes any text so that a filter takes it literally, as in `intent:${quote(id)}`. */
export function quote(text: string): string {
  return /^\w[\w.-]*$/.test(text) && !/^(?:or|and|not)$/i.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
}

/** Terms in a row must all hold, and that binds tighter than OR. `within` is the field in `state:(a OR b)`. */
class Parser {
  readonly #text: string;
  readonly #now: number;
  readonly #tokens: Token[];
  #position = 0;

  constructor(text: string, now: number) {
    this.#text = text;
    this.#now = now;
    this.#tokens = tokenize(text);
  }

  parse(): Filter {
    if (this.#tokens.length === 0) return EVERYTHING;
    const filter = this.#alternatives(0);
    if (this.#next.kind === ')') this.#fail(this.#next, 'This bracket was never opened. Remove it, or add a "(".');
    return filter;
  }

  get #next(): Token {
    const end = this.#text.length;
    return this.#tokens[this.#position] ?? { kind: 'end', text: '', quoted: false, start: end, end };
  }

  #accept(kind: Token['kind']): boolean {
    const found = this.#next.kind === kind;
    if (found) this.#position++;
    return found;
  }

  #fail({ start, end }: Token, reason: string): never {
    throw new FilterError(reason, this.#text, start, end);
  }

  #alternatives(depth: number, within?: Token): Filter {
    const alternatives: Filter[] = [];
    do {
      const terms = [this.#operand(depth, within)];
      while (this.#accept('and') || !['or', ')', 'end'].includes(this.#next.kind)) {
        terms.push(this.#operand(depth, within));
      }
      alternatives.push(combine('and', terms));
    } while (this.#accept('or'));
    return combine('or', alternatives);
  }

  #operand(depth: number, within?: Token): Filter {
    const token = this.#next;
    if (depth > MAX_DEPTH) this.#fail(token, `The filter nests deeper than ${MAX_DEPTH} levels. Flatten it.`);
    if (this.#accept('not')) return { kind: 'not', of: this.#operand(depth + 1, within) };
    if (this.#accept('(')) {
      const group = this.#alternatives(depth + 1, within);
      if (!this.#accept(')')) this.#fail(token, 'This bracket is never closed. Add a ")".');
      return group;
    }
    if (this.#accept('field')) {
      const example = token.text.toLowerCase() === 'has:' ? 'has:findings' : this.#field(token).field.example;
      if (this.#next.start > token.end || [')', 'end'].includes(this.#next.kind)) {
        this.#fail(token, `${token.text} needs a value right after the colon, as in ${example}`);
      }
      return this.#operand(depth, token);
    }
    if (!this.#accept('value')) this.#fail(token, 'A term is missing here. Add one, such as state:failed.');
    return within ? this.#term(within, token) : this.#freeText(token);
  }

  #freeText(value: Token): Filter {
    const [, name = '', operator = '', rest = ''] = /^([a-z][\w.]*)(!=|==?|[<>]=?)(.+)$/i.exec(value.text) ?? [];
    if (!value.quoted && fieldNamed(name.split('.', 1).join(''))) {
      const meant = `${operator === '!=' ? '-' : ''}${name}:${/[<>]/.test(operator) ? operator : ''}${rest}`;
      this.#fail(value, `A field takes a colon: write ${meant}. To search for this text, put it in quotes.`);
    }
    return { kind: 'text', inText: phrase(value), asId: textual(value) };
  }

  #term(name: Token, value: Token): Filter {
    if (name.text.toLowerCase() === 'has:') return { kind: 'field', ...this.#field(value), condition: PRESENT };
    const { field, path } = this.#field(name);
    if (field.nested && path.length === 0)
      this.#fail(name, `${field.name} needs a name after a dot, as in ${field.example}`);
    const texts = field.facet && !value.quoted ? value.text.split(',') : [value.text];
    const terms = texts.map((text): Filter => {
      try {
        return {
          kind: 'field',
          field,
          path,
          condition: conditionFor(field, { text, quoted: value.quoted }, this.#now),
        };
      } catch (error) {
        if (error instanceof UsageError) this.#fail(value, error.message);
        throw error;
      }
    });
    return combine('or', terms);
  }

  #field(token: Token): Pick<FieldTerm, 'field' | 'path'> {
    const dotted = token.text.replace(/:$/, '').replace(/\[(\d+)\]/g, '.$1');
    const [name = '', ...path] = dotted.split('.');
    const field = fieldNamed(name.toLowerCase());
    if (!field) {
      const hint = suggest(name, FIELD_NAMES) ?? `The fields are ${FIELD_NAMES.join(', ')}.`;
      this.#fail(token, `There is no field "${name}". ${hint} To search for text with a colon, put it in quotes.`);
    }
    if (path.length > 0 && !field.nested) this.#fail(token, `${name} has no parts. Write it like ${field.example}`);
    return { field, path };
  }
}

function combine(kind: 'and' | 'or', filters: Filter[]): Filter {
  return filters.length === 1 && filters[0] ? filters[0] : { kind, of: filters };
}
