import { UsageError } from '../model/errors.ts';

export type Step = string | number;

const STEP = /\.?([^.[\]"]+)|\.?\[(\d+|\*)\]|\.?\[("(?:[^"\\]|\\.)*")\]/y;
const PLAIN_NAME = /^[^\s.[\]"*=]+$/;

/** Reads `payload.items[0].sku`, `payload.items.0.sku` or `payload["a.b"]`. */
export function parsePath(text: string): Step[] {
  const path = text.trim();
  const steps: Step[] = [];
  STEP.lastIndex = 0;
  do {
    const at = STEP.lastIndex;
    const [found, name, index, quoted] = STEP.exec(path) ?? [];
    if (found === undefined) {
      throw new UsageError(`"${path}" is not a path (at character ${at + 1}). Write it like payload.items[0].sku.`);
    }
    if (quoted !== undefined) steps.push(quoted.slice(1, -1).replace(/\\(.)/g, '$1'));
    else steps.push(name ?? (index === '*' ? index : Number(index)));
  } while (STEP.lastIndex < path.length);
  return steps;
}

export function formatPath(steps: readonly Step[]): string {
  const written = steps.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    return PLAIN_NAME.test(step) ? `.${step}` : `["${step.replace(/["\\]/g, '\\$&')}"]`;
  });
  return written.join('').replace(/^\./, '');
}

/** The members of an object or array, and none of anything else. */
export function membersOf(value: unknown): [Step, unknown][] {
  if (Array.isArray(value)) return [...value.entries()];
  return typeof value === 'object' && value !== null ? Object.entries(value) : [];
}

/** An own member, so that a name like `constructor` in captured JSON is only a name. */
export function memberOf(value: unknown, step: Step): unknown {
  const has = typeof value === 'object' && value !== null && Object.hasOwn(value, step);
  return has ? (value as Record<Step, unknown>)[step] : undefined;
}

/** A copy of a JSON value with each leaf replaced. */
export function mapLeaves(
  value: unknown,
  replace: (leaf: unknown, path: Step[]) => unknown,
  path: Step[] = [],
): unknown {
  if (typeof value !== 'object' || value === null) return replace(value, path);
  const members = membersOf(value).map(
    ([step, member]) => [step, mapLeaves(member, replace, [...path, step])] as const,
  );
  return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members);
}
