import { crc32 } from 'node:zlib';
import type { Artifact } from '../../../model/a2a.ts';
import type { IntentSummary } from '../../../model/intent.ts';
import { isTerminal, type State } from '../../../model/states.ts';
import { isTaskNotFound } from '../../../protocols/a2a/errors.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import { clientNamesTasks, OPERATIONS } from '../../../protocols/a2a/operations.ts';
import { objectsIn, workOf } from '../../../protocols/a2a/parts.ts';
import type { Seen } from '../rule.ts';
import { pushConfigOf } from './agents.ts';
import type { IntentMemory } from './history.ts';
import { fingerprint, recent } from './recent.ts';

const MAX_ARTIFACTS = 32;

export interface TaskMemory {
  /** The state that the agent last gave it, and since when. An intent's own state can also come from an error. */
  state: State | undefined;
  since: number;
  /** The artifacts of its first snapshot in a terminal state. */
  artifacts: { id: number; content: number }[] | undefined;
  /** The last updates of the first stream that reached its end. */
  tail?: number[];
  notFound?: true;
  /** Push configs set for it and not deleted; when the last one was. */
  pushConfigs?: number;
  pushStoppedAt?: number;
}

/** Agents may merge text chunks, and sign a file's URL anew for each answer. Neither changes the content. */
export function contentPrint({ parts }: Artifact): number {
  let sum = 0;
  for (const { text, raw, url, data } of objectsIn(parts)) {
    if (typeof raw === 'string') sum = crc32(Buffer.from(raw, 'base64'), sum);
    else if (typeof text === 'string') sum = crc32(text, sum);
    else sum = fingerprint(typeof url === 'string' ? url.split('?', 1)[0] : data, sum) >>> 0;
  }
  return sum;
}

export function contextKey({ call, record }: Seen): string | undefined {
  return record.contextId && `${call.connection.upstream} ${record.contextId}`;
}

/** The task's memory, if it had ended before this call began. A call that began earlier may lawfully be behind. */
export function endedBefore({ intent, memory, call }: Seen): TaskMemory | undefined {
  return intent && isTerminal(intent.state) ? endedBy(memory?.task, call.startedAt) : undefined;
}

export function endedBy(task: TaskMemory | undefined, time: number): TaskMemory | undefined {
  return task && isTerminal(task.state) && task.since <= time ? task : undefined;
}

function taskOf(memory: IntentMemory): TaskMemory {
  return (memory.task ??= { state: undefined, since: 0, artifacts: undefined });
}

export class TaskHistory {
  /** By upstream and context: the task there that waits for input. */
  readonly waiting = recent<WeakRef<IntentSummary>>(10_000);

  learn(seen: Seen<A2aFacts>): void {
    const { record, memory, facts, message } = seen;
    if (!memory || message.provisional) return;
    if (record.type === 'request' && facts.operation.sends) {
      // Such a client may use an id again, or reopen its task.
      if (clientNamesTasks(facts.version)) memory.task = undefined;
    } else if (record.error) {
      if (isTaskNotFound(record.error, facts)) taskOf(memory).notFound = true;
    } else {
      if (record.state !== undefined) this.#learnState(seen, taskOf(memory), record.state);
      if (facts.answers === 1 || record.type === 'response') this.#learnPushConfigs(seen, memory);
    }
  }

  #learnState(seen: Seen<A2aFacts>, task: TaskMemory, state: State): void {
    const { record, call, intent, message, facts, history } = seen;
    if (task.state !== state && !isTerminal(task.state)) {
      task.state = state;
      task.since = message.time;
    }
    const context = state === 'input-required' ? contextKey(seen) : undefined;
    if (context && intent) this.waiting.set(context, new WeakRef(intent));
    if (!isTerminal(state)) return;
    const artifacts = objectsIn(workOf(record).task?.artifacts);
    if (artifacts.length > 0 && !task.artifacts) {
      task.artifacts = artifacts
        .slice(0, MAX_ARTIFACTS)
        .map((artifact) => ({ id: fingerprint(artifact.artifactId), content: contentPrint(artifact) }));
    }
    if (record.type === 'event' && facts.version === '1.0') task.tail ??= history.streams.get(call)?.tail.slice();
  }

  #learnPushConfigs({ record, facts, message }: Seen<A2aFacts>, memory: IntentMemory): void {
    const deleted = facts.operation === OPERATIONS.deleteConfig && record.type === 'response' && !record.ended;
    // A send's config counts once, with the first thing that the agent says.
    const added = pushConfigOf(facts) !== undefined && facts.answers === 1 && facts.body !== undefined;
    if (!deleted && !added) return;
    const task = taskOf(memory);
    const known = task.pushConfigs;
    if (known === undefined && deleted) return;
    task.pushConfigs = Math.max(0, (known ?? 0) + (added ? 1 : -1));
    task.pushStoppedAt = task.pushConfigs === 0 ? message.time : undefined;
  }
}
