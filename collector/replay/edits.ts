import { messageOf, UsageError, UserError } from '../model/errors.ts';
import { isObject } from '../model/json.ts';
import { containsMask } from '../protocols/masking/marker.ts';
import { isText, parseExactly } from './exact-json.ts';
import { formatPath, mapLeaves, memberOf, parsePath, type Step } from './json-path.ts';

const ASSIGNMENT = /^((?:[^="]|"(?:[^"\\]|\\.)*")*)=(.*)$/s;

/** A change to what a replay sends. Its path starts at the record: `payload`, or `text`. */
export interface Edit {
  /** Which of an intent's messages, from 1. */
  turn: number;
  path: Step[];
  /** Gives the new value from the old one, or undefined to remove it. */
  value(old: unknown): unknown;
}

function editAt(text: string, value: Edit['value']): Edit {
  const steps = parsePath(text);
  const turn = /^turn([1-9]\d*)$/.exec(String(steps[0]))?.[1];
  const path = turn === undefined ? steps : steps.slice(1);
  if (path[0] !== 'payload' && !(path[0] === 'text' && path.length === 1)) {
    throw new UsageError(`The path "${text}" must start with "payload", as in payload.${formatPath(path)}.`);
  }
  return { turn: Number(turn ?? 1), path, value };
}

/** Reads `PATH=VALUE`. The value is JSON where it parses, but a string stays a string: `payload.sku=123` is "123". */
export function parseSet(text: string): Edit {
  const [, path, written] = ASSIGNMENT.exec(text) ?? [];
  if (path === undefined || written === undefined) {
    throw new UsageError(`--set needs PATH=VALUE, as in payload.sku=XYZ, and "${text}" has no "=".`);
  }
  return editAt(path, (old) => {
    try {
      const value = parseExactly(written);
      return isText(old) && !isText(value) ? written : value;
    } catch {
      return written;
    }
  });
}

export function parseUnset(path: string): Edit {
  return editAt(path, () => undefined);
}

export function replacePayload(json: string): Edit {
  try {
    const value = parseExactly(json);
    return editAt('payload', () => value);
  } catch (error) {
    throw new UsageError(`The edited payload is not valid JSON: ${messageOf(error)}`, { cause: error });
  }
}

/** A changed copy of a payload. */
export function applyEdits(payload: unknown, edits: readonly Edit[], note: (text: string) => void): unknown {
  return edits.reduce((current, edit) => change(current, edit, 1, note), payload);
}

function change(value: unknown, edit: Edit, depth: number, note: (text: string) => void): unknown {
  const step = edit.path[depth];
  const here = formatPath(edit.path.slice(0, depth));
  if (step === undefined) {
    const result = edit.value(value);
    if (value === undefined && result === undefined) throw new UserError(`There is no ${here} to remove.`);
    if (value === undefined && depth > 1) note(`The original has no ${here}, so it was added.`);
    return result;
  }
  const parent = value ?? (typeof step === 'number' ? [] : {});
  const member = change(memberOf(parent, step), edit, depth + 1, note);
  if (Array.isArray(parent)) {
    const index = Number(step);
    if (!Number.isInteger(index) || index < 0 || index > parent.length) {
      throw new UserError(`${here} is a list of ${parent.length}, so it has no place "${step}".`);
    }
    return member === undefined ? parent.toSpliced(index, 1) : parent.toSpliced(index, 1, member);
  }
  if (!isObject(parent)) throw new UserError(`${here} is not an object, so it has no field "${step}".`);
  const changed = Object.entries({ ...parent, [step]: member });
  return Object.fromEntries(changed.filter(([, kept]) => kept !== undefined));
}

/** A masked value is never sent as though it were real, nor a number that was stored rounded. */
export function refuseStandIns(value: unknown, root: string, fromRecord: boolean): void {
  const paths: string[] = [];
  mapLeaves(value, (leaf, path) => {
    const rounded = fromRecord && Number.isInteger(leaf) && !Number.isSafeInteger(leaf);
    if (rounded || containsMask([leaf, path])) paths.push(formatPath([...parsePath(root), ...path]));
  });
  const [first] = paths;
  if (first === undefined) return;
  throw new UserError(
    `The real value of ${paths.join(', ')} was not stored, as it was masked or rounded. ` +
      `Supply it with --set '${first}=VALUE', or leave it out with --unset '${first}'.`,
  );
}
