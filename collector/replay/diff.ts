import { isObject } from '../model/json.ts';
import type { Difference } from '../model/record.ts';
import { formatPath, mapLeaves, memberOf, membersOf, type Step } from './json-path.ts';

/** More would bury the first ones, and a line has a size limit. */
const MAX_DIFFERENCES = 100;
/** A shorter id, such as `t1`, would be found in innocent text. */
const SHORTEST_ID_IN_TEXT = 8;

const VOLATILE_TEXT: [RegExp, string][] = [
  [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi, '<id>'],
  [/\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?/g, '<time>'],
  [/\b[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT/g, '<time>'],
  [/\[masked-[0-9a-f]{8}\]/g, '<masked>'],
];

/** Names are in snake_case here. A name alone does not make a value noise: `product_id: 7` is an answer. */
const VOLATILE_FIELDS: { name: RegExp; value?: RegExp; shown: string }[] = [
  { name: /(^|_)nonce$/, shown: '<nonce>' },
  {
    name: /(^|_)(request|trace|span|correlation|message|task|context|session|intent|artifact|run)_?id$/,
    shown: '<id>',
  },
  { name: /(^|_)(id|uuid|guid)$/, value: /[0-9a-f]{8}|(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{12}/i, shown: '<id>' },
  {
    name: /(^|_)(at|time|timestamp|ts|now|created|updated|expires)(_[mnu]?s)?$/,
    value: /^\d{10,19}(\.\d+)?$/,
    shown: '<time>',
  },
  { name: /(^|_)timestamp$|^(elapsed|latency|took|processing_time)(_|$)|^duration_[mnu]s$/, shown: '<time>' },
];

/** Replaces what differs on every run: ids, times and nonces. `ids` are the protocol's own, which agents echo. */
export function withoutNoise(value: unknown, ids: readonly string[]): unknown {
  return mapLeaves(value, (leaf, path) => {
    if (typeof leaf !== 'string' && typeof leaf !== 'number') return leaf;
    const name = (path.findLast((step) => typeof step === 'string') ?? '').replace(/(?<=[a-z])(?=[A-Z])|-/g, '_');
    const text = String(leaf);
    const rule = VOLATILE_FIELDS.find(
      (field) => field.name.test(name.toLowerCase()) && (field.value?.test(text) ?? true),
    );
    if (rule) return rule.shown;
    if (typeof leaf === 'number') return leaf;
    if (ids.includes(leaf)) return '<id>';
    const named = ids.reduce(
      (rest, id) => (id.length < SHORTEST_ID_IN_TEXT ? rest : rest.replaceAll(id, '<id>')),
      leaf,
    );
    return VOLATILE_TEXT.reduce((rest, [pattern, shown]) => rest.replace(pattern, shown), named);
  });
}

/** Whether a pattern names a path or one of its parents. `*` stands for one step, and `**` for any number. */
function covers(pattern: readonly Step[], path: readonly Step[]): boolean {
  const [first, ...rest] = pattern;
  if (first === undefined) return true;
  if (first === '**') return path.some((_, skipped) => covers(rest, path.slice(skipped)));
  return path.length > 0 && (first === '*' || String(first) === String(path[0])) && covers(rest, path.slice(1));
}

export function isIgnored(path: readonly Step[], ignored: readonly Step[][]): boolean {
  return ignored.some((pattern) => covers(pattern, path));
}

export function differences(original: unknown, replayed: unknown, ignored: readonly Step[][] = []): Difference[] {
  const found: Difference[] = [];
  const compare = (before: unknown, after: unknown, path: Step[]): void => {
    if (before === after || found.length === MAX_DIFFERENCES || isIgnored(path, ignored)) return;
    if ((isObject(before) && isObject(after)) || (Array.isArray(before) && Array.isArray(after))) {
      const steps = new Set([...membersOf(before), ...membersOf(after)].map(([step]) => step));
      for (const step of steps) compare(memberOf(before, step), memberOf(after, step), [...path, step]);
    } else found.push({ path: formatPath(path), original: before, replayed: after });
  };
  compare(original, replayed, []);
  return found;
}
