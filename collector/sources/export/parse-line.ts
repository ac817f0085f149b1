import type { z } from 'zod';
import { isObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';
import type { Transferred } from '../../model/transfer.ts';
import { parseJson } from '../../protocols/content.ts';
import { END, HEADER, INTENT, MERGE, RECORD } from './schema.ts';

/** What a record and a translation add around a body's own nesting. */
const WRAPPING_DEPTH = 8;

export type Line =
  | Transferred
  | { kind: 'header'; version: number; origin: number }
  | { kind: 'end'; records: number }
  /** A note that the debugger printed about itself, which no database holds. */
  | { kind: 'note' };

/** Throws an error that says what is wrong with the line, and quotes none of it. */
export function parseLine(text: string, jsonDepth: number): Line {
  const value = parseJson(text, jsonDepth + WRAPPING_DEPTH);
  if (!isObject(value)) throw new Error('not a JSON object');
  switch (value.type) {
    case 'export':
      return { kind: 'header', ...validate(HEADER, value) };
    case 'end':
      return { kind: 'end', ...validate(END, value) };
    case 'merge':
      return { kind: 'merge', ...validate(MERGE, value) };
    case 'intent':
      return { kind: 'intent', intent: validate(INTENT, value) };
  }
  if ((value.type === 'log' || value.type === 'gap') && value.id === undefined) return { kind: 'note' };
  const { raw } = validate(RECORD, value);
  // The value itself goes on, as it has its fields in their order, and any that a later version added.
  value.raw = undefined;
  const record = value as unknown as TrafficRecord;
  if (record.truncated) record.cut = true;
  return { kind: 'record', record, raw: raw === undefined ? undefined : Buffer.from(raw, 'base64') };
}

export function validate<Output>(schema: z.ZodType<Output>, value: unknown): Output {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new Error(`the field "${issue?.path.join('.') ?? ''}" is wrong (${issue?.message ?? ''})`);
}
