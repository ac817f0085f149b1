export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** A value's JSON, right up to `length` characters and longer if the whole is. The rest of it is never written. */
export function jsonStart(value: unknown, length: number): string {
  let left = length;
  const start = (member: unknown): unknown => {
    if (typeof member === 'string') {
      const kept = member.slice(0, Math.max(0, left) + 1);
      left -= kept.length;
      return kept;
    }
    left -= 1;
    if (typeof member !== 'object' || member === null) return member;
    const kept: [string | number, unknown][] = [];
    for (const key of Array.isArray(member) ? member.keys() : Object.keys(member)) {
      if (left < 0) break;
      kept.push([key, start((member as JsonObject)[key])]);
    }
    return Array.isArray(member) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  };
  return JSON.stringify(start(value));
}
