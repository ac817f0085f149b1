export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** A value's JSON, right up to `length` characters and longer if the whole is. The rest of it is never written. */
export function jsonStart(value: unknown, length: number): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, Math.max(0, length) + 1));
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  const isArray = Array.isArray(value);
  let members = '';
  for (const key of isArray ? value.keys() : Object.keys(value)) {
    const member = (value as JsonObject)[key];
    if (members.length > length) break;
    if (member === undefined && !isArray) continue;
    if (members !== '') members += ',';
    if (!isArray) members += `${jsonStart(key, length)}:`;
    members += jsonStart(member, length - members.length);
  }
  return isArray ? `[${members}]` : `{${members}}`;
}
