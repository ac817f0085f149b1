import { randomUUID } from 'node:crypto';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const JSON_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const NUMBER_TAG = `number-${randomUUID()}:`;
const TAGGED_NUMBER = new RegExp(`"${NUMBER_TAG}([^"]+)"`, 'g');

/**
 * `JSON.parse` for a value that will be sent on. A number that a double would change, such as a 64-bit id or `1.0`, is
 * held as a tagged string until `stringifyExactly` writes it back.
 */
export function parseExactly(text: string): unknown {
  const tag = (token: string): string =>
    JSON_NUMBER.test(token) && String(Number(token)) !== token ? `"${NUMBER_TAG}${token}"` : token;
  return JSON.parse(text.replace(/^\ufeff/, '').replace(STRING_OR_NUMBER, tag));
}

export function stringifyExactly(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(TAGGED_NUMBER, '$1');
}

/** The value with ordinary numbers, for code that knows nothing of the tags. */
export function plainJson(value: unknown): unknown {
  return JSON.parse(stringifyExactly(value));
}

export function isText(value: unknown): value is string {
  return typeof value === 'string' && !value.startsWith(NUMBER_TAG);
}
