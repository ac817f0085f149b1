import { assemble } from '../intents/assemble.ts';
import type { A2aPayload, Part } from '../model/a2a.ts';
import type { Entry } from '../model/batch.ts';
import { type JsonObject } from '../model/json.ts';
import type { TrafficRecord } from '../model/record.ts';
import { isActive, type State } from '../model/states.ts';
import { OPERATIONS } from '../protocols/a2a/operations.ts';
import { objectsIn, statusOf, workOf } from '../protocols/a2a/parts.ts';
import { turnCalls } from './a2a-plan.ts';
import { withoutNoise } from './diff.ts';
import { lastIntentCall } from './envelope-plan.ts';
import { isSettled, responseOf, stateBefore, type CapturedCall, type Original } from './original.ts';

/** What came of an intent, in a form that two runs of an unchanged agent share. */
export interface Outcome {
  compared: JsonObject;
  /** Why an answer could not be read, so that nothing can be said to be the same. */
  unreadable?: string;
}

/** The calls whose answers make up an intent's outcome. */
function mainCalls(entries: Entry[]): CapturedCall[] {
  return entries[0]?.record.protocol === 'envelope'
    ? [lastIntentCall({ entries }) ?? []].flat()
    : turnCalls({ entries });
}

export function firstRequest({ entries }: Original): Entry | undefined {
  return mainCalls(entries)[0]?.request;
}

export function outcomeOf(entries: Entry[]): Outcome {
  const records = entries.map(({ record }) => record);
  const ids = new Set(records.flatMap(({ intentId, contextId, messageId }) => [intentId, contextId, messageId]));
  const isEnvelope = records[0]?.protocol === 'envelope';
  const calls = mainCalls(entries);
  const outcome = isEnvelope ? envelopeOutcome(entries, responseOf(calls[0])) : a2aOutcome(entries, calls);
  const unread = calls.flatMap(({ replies }) => replies).find(isUnread);
  const known = [...ids].filter((id) => id !== undefined).sort((one, other) => other.length - one.length);
  return {
    compared: withoutNoise(JSON.parse(JSON.stringify(outcome)), known) as JsonObject,
    unreadable: unread && (unread.unreadable ?? 'events of its stream were dropped'),
  };
}

function isUnread({ unreadable, text, payload, cut, dropped }: TrafficRecord): boolean {
  return cut === true || dropped !== undefined || (unreadable !== undefined && (text ?? payload) === undefined);
}

/** How far an unfinished intent had got is a matter of timing. */
function comparable(state: State): State {
  return isActive(state) ? 'working' : state;
}

function envelopeOutcome(entries: Entry[], response: TrafficRecord | undefined): JsonObject {
  return {
    state: comparable(stateBefore(entries)),
    status: response?.status,
    error: response?.error?.message,
    payload: response?.payload,
    text: response?.error ? undefined : response?.text,
    signature: response?.signature === 'invalid' ? 'invalid' : undefined,
  };
}

function a2aOutcome(entries: Entry[], calls: CapturedCall[]): JsonObject {
  const turns = calls.map((call, index) => turnOutcome(entries, call, calls[index + 1]?.request));
  const { artifacts } = assemble(entries.map(({ record }) => record));
  return {
    ...turns.at(-1),
    artifacts: artifacts.map(({ name, description, parts, metadata }) => ({
      name,
      description,
      parts: joinChunks(parts),
      metadata: unlessEmpty(metadata),
    })),
    earlierTurns: turns.length > 1 ? turns.slice(0, -1) : undefined,
  };
}

/** It draws on what any client is told, since the original's may have polled or listened where the replay does not. */
function turnOutcome(entries: Entry[], { request, replies }: CapturedCall, next: Entry | undefined): JsonObject {
  const state = stateBefore(entries, next);
  const records = entries
    .slice(entries.indexOf(request) + 1, next && entries.indexOf(next))
    .map(({ record }) => record);
  const settling = isSettled(state)
    ? records.findLast((record) => record.state === state && statusOf(workOf(record)))
    : undefined;
  const said = [...replies.map((record) => workOf(record).message), settling && statusOf(workOf(settling))?.message];
  // Some agents stream their answer as the messages of status updates. Where a cancel cuts them off is chance.
  const updates = state === 'canceled' ? [] : replies.filter((record) => isActive(record.state));
  const progress = updates.flatMap((record) => objectsIn(workOf(record).statusUpdate?.status?.message?.parts));
  const cancels = records.filter(({ method }) => method === OPERATIONS.cancel.name);
  const failed = [...replies, ...cancels].find(({ error, ended }) => error && ended !== 'client-closed');
  return {
    state: comparable(state),
    error: failed?.error,
    progress: unlessEmpty(joinChunks(progress)),
    reply: unlessEmpty(joinChunks(said.flatMap((message) => objectsIn(message?.parts)))),
    // Whatever is not a task, message or update is compared as it is.
    other: unlessEmpty(replies.filter(isOtherAnswer).map(({ payload, text }) => payload ?? text)),
  };
}

function isOtherAnswer({ payload, text, error }: TrafficRecord): boolean {
  const { task, message, statusUpdate, artifactUpdate } = (payload ?? {}) as A2aPayload;
  return !error && (payload ?? text) !== undefined && !(task ?? message ?? statusUpdate ?? artifactUpdate);
}

function unlessEmpty<Value extends object>(value: Value | undefined): Value | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/** Joins neighbouring pieces of one text or one file, since where an agent cuts them means nothing. */
function joinChunks(parts: readonly Part[] | undefined): Part[] {
  const runs: Part[][] = [];
  for (const part of objectsIn(parts)) {
    const run = runs.at(-1);
    if (run?.[0] && continues(run[0], part)) run.push(part);
    else runs.push([part]);
  }
  return runs.map((run) => {
    const [first] = run;
    const whole = { ...first, metadata: unlessEmpty(first?.metadata) };
    if (typeof first?.text === 'string') whole.text = run.map(({ text }) => text).join('');
    if (typeof first?.raw === 'string') {
      whole.raw = Buffer.concat(run.map(({ raw = '' }) => Buffer.from(raw, 'base64'))).toString('base64');
    }
    return whole;
  });
}

function continues(first: Part, next: Part): boolean {
  const both = (field: 'text' | 'raw'): boolean => typeof first[field] === 'string' && typeof next[field] === 'string';
  return (both('text') || both('raw')) && first.mediaType === next.mediaType && first.filename === next.filename;
}
