import { isObject } from '../model/json.ts';
import type { HttpDetails } from '../model/record.ts';

/** The values at a path. A list stands for each of its items, `*` for any key and `**` for any depth. */
export function valuesAt(root: unknown, path: readonly string[]): unknown[] {
  let values: unknown[] = root === undefined ? [] : [root];
  for (const key of path) {
    // A set, since `**` can reach one object by many routes.
    values = [...new Set(values.flatMap((value) => (key === '**' ? descendants(value) : children(value, key))))];
  }
  return values.flat(Infinity);
}

function children(value: unknown, key: string): unknown[] {
  if (Array.isArray(value)) {
    if (key === '*') return value;
    return /^\d+$/.test(key) ? value.slice(Number(key), Number(key) + 1) : value.flatMap((item) => children(item, key));
  }
  if (!isObject(value)) return [];
  if (key === '*') return Object.values(value);
  return Object.hasOwn(value, key) ? [value[key]] : [];
}

function descendants(value: unknown, found: unknown[] = []): unknown[] {
  found.push(value);
  if (typeof value === 'object' && value !== null) for (const child of Object.values(value)) descendants(child, found);
  return found;
}

/** `name` is in lower case. */
export function headerValues(http: HttpDetails | undefined, name: string): string[] | undefined {
  if (http === undefined) return undefined;
  let values: string[] | undefined;
  for (const header of http.headers) {
    if (header[0].length === name.length && header[0].toLowerCase() === name) (values ??= []).push(header[1]);
  }
  return values;
}
