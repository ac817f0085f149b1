import { isObject, type JsonObject } from '../../../model/json.ts';
import { snakeCase } from '../../../protocols/a2a/respell.ts';
import { clip, quote } from '../rule.ts';

const MAX_FLAWS = 50;

export interface Flaw {
  /** Which rule reports it. */
  kind: 'invalid' | 'dialect' | 'spelling' | 'base64' | 'url-safe' | 'binary';
  /** The JSON path, and what is wrong there. */
  text: string;
  /** The official SDKs let it pass. */
  minor: boolean;
}

/** One pass over a JSON value. A path is put together only for a flaw. */
export class Walk {
  readonly flaws: Flaw[] = [];
  readonly #path: (string | number)[] = [];

  enter(step: string | number, value: unknown, check: Check): void {
    this.#path.push(step);
    check(value, this);
    this.#path.pop();
  }

  report(kind: Flaw['kind'], text: string, minor = false): void {
    if (this.flaws.length >= MAX_FLAWS) return;
    const path = this.#path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${clip(step)}`)).join('');
    this.flaws.push({ kind, text: `$${path} ${text}`, minor });
  }
}

export type Check = (value: unknown, walk: Walk) => void;

function typed(name: string, fits: (value: unknown) => boolean): Check {
  return (value, walk) => {
    if (!fits(value)) walk.report('invalid', `is ${quote(value)}, not ${name}`);
  };
}

export const anything: Check = () => undefined;
export const string = typed('a string', (value) => typeof value === 'string');
export const boolean = typed('true or false', (value) => typeof value === 'boolean');
export const struct = typed('an object', isObject);
/** ProtoJSON allows a number in quotes. */
export const count = typed('a whole number', (value) => /^\d+$/.test(typeof value === 'string' ? value : quote(value)));
const array = typed('a list', Array.isArray);

export function list(item: Check): Check {
  return (value, walk) => {
    if (!Array.isArray(value)) {
      array(value, walk);
      return;
    }
    for (let index = 0; index < value.length; index++) walk.enter(index, value[index], item);
  };
}

export function filledList(item: Check, minor = false): Check {
  const items = list(item);
  return (value, walk) => {
    if (Array.isArray(value) && value.length === 0) walk.report('invalid', 'is empty', minor);
    else items(value, walk);
  };
}

/** A field that belongs to another version. */
export function foreign(version: string, instead: string, minor = false): Check {
  return (_, walk) => walk.report('dialect', `belongs to ${version} (${instead})`, minor);
}

export interface ObjectRules {
  required?: readonly string[];
  /** Required by the schema, though the official SDKs do without. */
  expected?: readonly string[];
  /** Exactly one of these must be set. */
  oneOf?: readonly string[];
  also?: (value: JsonObject, walk: Walk) => void;
}

/**
 * Unknown fields pass, and `null` counts as absent. ProtoJSON readers take snake_case names, and read an empty string
 * as absent; readers of the hand-written JSON schemas do neither.
 */
export function object(proto: boolean, fields: Record<string, Check>, rules: ObjectRules = {}): Check {
  const { required = [], expected = [], oneOf = [], also } = rules;
  const wanted = [...required, ...expected];
  const everyWanted = 2 ** wanted.length - 1;
  const table = new Map<string, { name: string; check: Check; bit: number; choice: boolean }>();
  for (const [name, check] of Object.entries(fields)) {
    const field = {
      name,
      check,
      bit: wanted.includes(name) ? 1 << wanted.indexOf(name) : 0,
      choice: oneOf.includes(name),
    };
    table.set(name, field).set(snakeCase(name), field);
  }
  return (value, walk) => {
    if (!isObject(value)) {
      struct(value, walk);
      return;
    }
    let present = 0;
    let chosen = 0;
    for (const key in value) {
      const field = table.get(key);
      const item = value[key];
      if (!field || (item === null && key !== 'data')) continue;
      if (key !== field.name) walk.report(proto ? 'spelling' : 'invalid', `has ${key} for ${field.name}`);
      if (item !== '' || !proto) present |= field.bit;
      if (field.choice) chosen++;
      walk.enter(key, item, field.check);
    }
    if (present !== everyWanted) {
      const missing = wanted.filter((_, index) => !(present & (1 << index)));
      walk.report('invalid', `lacks ${missing.join(' and ')}`, !missing.some((name) => required.includes(name)));
    }
    if (oneOf.length > 0 && chosen !== 1) {
      walk.report('invalid', `has ${chosen === 0 ? 'none' : 'more than one'} of ${oneOf.join(', ')}`);
    }
    also?.(value, walk);
  };
}
