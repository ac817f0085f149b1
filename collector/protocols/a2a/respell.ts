import { isObject, type JsonObject } from '../../model/json.ts';

/** Returns its very input when that is already right, so that clean 1.0 traffic is never copied. */
export type Translate = (value: unknown) => unknown;

export const same: Translate = (value) => value;

export function snakeCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/**
 * Translates an object field by field. `fields` has the 1.0 names, each of which is also known in snake_case.
 * `aliases` maps the names of other dialects to these, or to `null` to drop them. Unknown fields are kept.
 */
export function shape(fields: Record<string, Translate>, aliases: Record<string, string | null> = {}): Translate {
  const table = new Map<string, { name: string | null; translate: Translate }>();
  const names = Object.keys(fields).map((name): [string, string] => [name, name]);
  for (const [spelling, name] of [...names, ...Object.entries(aliases)]) {
    const field = { name, translate: fields[name ?? ''] ?? same };
    table.set(spelling, field).set(snakeCase(spelling), field);
  }
  return (value) => {
    if (!isObject(value)) return value;
    let entries: [string, unknown][] | undefined;
    let position = 0;
    for (const key in value) {
      const field = table.get(key);
      const item = value[key];
      const translated = field ? field.translate(item) : item;
      let name = field ? field.name : key;
      // ProtoJSON reads null as absent. An alias never displaces the real field.
      if (field && item === null) name = null;
      else if (name !== key && name !== null && name in value) name = key;
      if (name !== key || translated !== item) entries ??= Object.entries(value).slice(0, position);
      if (name !== null) entries?.push([name, translated]);
      position++;
    }
    return entries ? Object.fromEntries(entries) : value;
  };
}

export function listOf(translate: Translate): Translate {
  return (value) => {
    if (!Array.isArray(value)) return value;
    let copy: unknown[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const translated = translate(value[index]);
      if (translated !== value[index]) (copy ??= value.slice())[index] = translated;
    }
    return copy ?? (value as unknown[]);
  };
}

/** Lets `rearrange` change the structure of an object before `translate` changes its names. */
export function rearranged(rearrange: (value: JsonObject) => JsonObject, translate: Translate): Translate {
  return (value) => (isObject(value) ? translate(rearrange(value)) : value);
}

export function withoutUndefined(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}
