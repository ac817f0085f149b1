export const MAX_MATCHES = 200;

/** The branches of a value that lead to a match. A matching key keeps all that is below it. */
export type Matches = Map<string, Matches> | 'all';

export function isBranch(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/** Looks for lower-case text in keys and values, and stops at `MAX_MATCHES`. */
export function searchJson(root: unknown, text: string): { matches?: Matches; count: number } {
  let count = 0;

  function visit(value: unknown): Matches | undefined {
    if (!isBranch(value)) {
      if (!String(value).toLowerCase().includes(text)) return undefined;
      count += 1;
      return 'all';
    }
    const below = new Map<string, Matches>();
    for (const key of Object.keys(value)) {
      if (count >= MAX_MATCHES) break;
      const named = !Array.isArray(value) && key.toLowerCase().includes(text);
      if (named) count += 1;
      const found = named ? 'all' : visit(value[key]);
      if (found) below.set(key, found);
    }
    return below.size > 0 ? below : undefined;
  }

  return { matches: visit(root), count };
}
