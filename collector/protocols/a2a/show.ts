import type { A2aPayload } from '../../model/a2a.ts';
import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';
import type { Message } from '../codec.ts';
import { stateNamed } from './enums.ts';
import type { A2aFacts } from './facts.ts';
import { clientNamesTasks, UNNAMED_OPERATIONS } from './operations.ts';
import { statusOf, textOf } from './parts.ts';

/** An id as text. The informal dialect has numbers too. */
export function idOf(value: unknown): string | undefined {
  return typeof value === 'number' ? String(value) : asString(value);
}

export function showSend(record: TrafficRecord, facts: A2aFacts, payload: A2aPayload & JsonObject): void {
  const { message, configuration, tenant } = payload;
  record.messageId = idOf(message?.messageId);
  facts.taskId = record.intentId = idOf(message?.taskId ?? payload.taskId);
  facts.contextId = record.contextId = idOf(message?.contextId);
  facts.options = tenant === undefined ? configuration : { ...configuration, tenant };
  facts.blocking =
    facts.version === '1.0'
      ? configuration?.returnImmediately !== true
      : (facts.body as A2aPayload).configuration?.blocking === true;
  if (clientNamesTasks(facts.version)) record.state = 'submitted';
  record.text = textOf(payload);
}

/** Gives a record the ids, state and text of the task, message or update in its payload. */
export function showWork(message: Message, facts: A2aFacts): void {
  const { record } = message;
  if (!isObject(record.payload)) return;
  const payload: A2aPayload = record.payload;
  const update = payload.statusUpdate ?? payload.artifactUpdate;
  const work = payload.task ?? update;
  const isPush = facts.operation === UNNAMED_OPERATIONS.push;
  record.text = textOf(payload);
  record.contextId = idOf((work ?? payload.message)?.contextId) ?? record.contextId;
  if (work) {
    nameTask(message, payload.task ? payload.task.id : update?.taskId);
    const stated = statusOf(payload)?.state;
    if (stated !== undefined) record.state = stateNamed(stated) ?? 'unknown';
    const sent = facts.body as { final?: unknown; statusUpdate?: { final?: unknown } };
    if ((sent.statusUpdate ?? sent).final === true) facts.concluded = true;
  } else if (isPush) nameTask(message, payload.message?.taskId);
  else if (isObject(payload.message) && facts.answers === 1 && facts.operation.sends) {
    facts.concluded = true;
    // A message in answer to a continuation leaves its task as it was.
    if (facts.taskId === undefined || clientNamesTasks(facts.version)) record.state = 'completed';
  }
  // An indeterminate state says less than the last known one.
  if (record.state === 'unknown') record.state = undefined;
  facts.state = record.state ?? facts.state;
}

export function nameTask(message: Message, id: unknown): void {
  const taskId = idOf(id);
  if (taskId === undefined) return;
  message.record.intentId = taskId;
  message.provisional = false;
}
