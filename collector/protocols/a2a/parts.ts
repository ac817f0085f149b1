import type { A2aPayload, Part, TaskStatus } from '../../model/a2a.ts';
import { isObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';

const NOTHING: A2aPayload = {};

/** The task, message or update that a record carries. */
export function workOf({ payload, error }: TrafficRecord): A2aPayload {
  return !error && isObject(payload) ? payload : NOTHING;
}

/** The objects in a list. A payload keeps a malformed field as it was sent, so it may be no list at all. */
export function objectsIn<Item extends object>(list: readonly Item[] | undefined): readonly Item[];
export function objectsIn(list: unknown): readonly Record<string, unknown>[];
export function objectsIn(list: unknown): readonly object[] {
  if (!Array.isArray(list)) return [];
  return list.every(isObject) ? list : list.filter(isObject);
}

export function textOfParts(parts: readonly Part[] | undefined): string | undefined {
  let text: string | undefined;
  for (const part of objectsIn(parts)) if (typeof part.text === 'string') text = (text ?? '') + part.text;
  return text;
}

export function textOfArtifacts(artifacts: readonly { parts?: Part[] }[] | undefined): string | undefined {
  let whole: string | undefined;
  for (const artifact of objectsIn(artifacts)) {
    const text = textOfParts(artifact.parts);
    if (text !== undefined) whole = (whole ?? '') + text;
  }
  return whole;
}

export function statusOf(payload: A2aPayload): TaskStatus | undefined {
  return (payload.task ?? payload.statusUpdate)?.status;
}

/** A task speaks through its artifacts, or failing those through its status. Its history only repeats. */
export function textOf(payload: A2aPayload): string | undefined {
  return (
    textOfParts((payload.message ?? payload.artifactUpdate?.artifact)?.parts) ??
    textOfArtifacts(payload.task?.artifacts) ??
    textOfParts(statusOf(payload)?.message?.parts)
  );
}
