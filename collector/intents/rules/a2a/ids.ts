import { isActive, isTerminal } from '../../../model/states.ts';
import { formatDuration } from '../../../model/units.ts';
import { isTaskNotFound } from '../../../protocols/a2a/errors.ts';
import { clientNamesTasks, OPERATIONS } from '../../../protocols/a2a/operations.ts';
import { workOf } from '../../../protocols/a2a/parts.ts';
import { contextKey, endedBefore, endedBy } from '../history/tasks.ts';
import { clip, hasFinding, info, quote, STOP } from '../rule.ts';
import {
  accepts,
  answers,
  failures,
  messages,
  requests,
  SENDS,
  taskName,
  type A2aRule,
  type A2aSeen,
} from './scope.ts';

/** Before 0.2 a message may reopen a finished task, and before 1.0 a subscription may ask for one. */
function mustRefuseIfFinished({ facts: { operation, version, taskId } }: A2aSeen): boolean {
  if (taskId === undefined || clientNamesTasks(version)) return false;
  return operation.sends === true || (operation === OPERATIONS.subscribe && version === '1.0');
}

export const ID_RULES = [
  {
    code: 'task-already-finished',
    severity: 'warning',
    about: 'A message names a task that was seen to end. A finished task takes no more messages.',
    hint: 'For the next turn keep the contextId and drop the taskId. Name the old task in referenceTaskIds if it matters.',
    on: requests(SENDS),
    check: (seen) => {
      const task = mustRefuseIfFinished(seen) ? endedBefore(seen) : undefined;
      return (
        task &&
        `The client sent a message to task ${taskName(seen)}, which had been ${task.state ?? ''} for ${formatDuration(seen.message.time - task.since)}.`
      );
    },
  },
  {
    code: 'task-reopened',
    severity: 'error',
    about:
      'An agent accepted a message for a finished task (or in 1.0 a subscription), or reported it in another state. Answers to calls that began before the end do not count.',
    hint: 'Terminal states are final: refuse with UNSUPPORTED_OPERATION, and start a new task in the same context. With replicas, share one task store.',
    on: answers(),
    check: (seen) => {
      const { record, facts } = seen;
      const task = facts.taskId === undefined || clientNamesTasks(facts.version) ? undefined : endedBefore(seen);
      if (!task || record.error) return undefined;
      const was = `The task was already ${task.state ?? ''}`;
      if (record.state !== undefined && record.state !== task.state)
        return `${was}, and is now reported as ${record.state}.`;
      return accepts(seen) && mustRefuseIfFinished(seen)
        ? { severity: 'warning', message: `${was}, yet the agent accepted ${facts.operation.name} for it.` }
        : undefined;
    },
  },
  {
    code: 'task-forgotten',
    severity: 'error',
    about:
      'An agent answered "not found" for a task that it had reported before. For a finished task, which it may purge, this is `info`.',
    hint: 'The agent restarted, or another replica answered: use a shared, lasting task store rather than the in-memory one. Check too that the caller and tenant are the same.',
    on: failures(),
    check: (seen) => {
      const { record, facts, memory, message } = seen;
      const task = record.error && isTaskNotFound(record.error, facts) ? memory?.task : undefined;
      if (task?.state === undefined) return undefined;
      const text = `The agent does not know task ${taskName(seen)}, which it reported as ${task.state} ${formatDuration(message.time - task.since)} ago.`;
      return isTerminal(task.state) ? info(text) : text;
    },
  },
  {
    code: 'task-id-wrong',
    severity: 'warning',
    about:
      'An agent answered about another task than the one asked for, gave a new task the id of a finished one, or accepted a message for a task that it had called unknown.',
    hint: "Make a fresh id, such as a UUID, for each new task. Use the request's task id for a known one, and answer TASK_NOT_FOUND for any other.",
    on: answers(),
    check: (seen) => {
      const { record, facts, memory, call } = seen;
      const { taskId, operation, version } = facts;
      if (!accepts(seen) || operation.answer !== 'work' || seen.message.provisional) return undefined;
      if (taskId !== undefined && record.intentId !== taskId) {
        return version === 'informal'
          ? undefined
          : `The request names task ${clip(taskId)}, and the answer is about ${taskName(seen)}.`;
      }
      if (!operation.sends || clientNamesTasks(version)) return undefined;
      if (taskId !== undefined) {
        const task = memory?.task;
        const unknown = task?.notFound && task.state === undefined;
        return unknown
          ? `The agent accepted a message for task ${taskName(seen)}, which it had called unknown.`
          : undefined;
      }
      const { summary: earlier, task } = memory?.namesake ?? {};
      const reused =
        earlier?.upstream === call.connection.upstream &&
        earlier.messageId !== undefined &&
        endedBy(task, call.startedAt) !== undefined;
      return reused
        ? `A new message got the task id ${taskName(seen)}, which belongs to a task that has finished.`
        : undefined;
    },
  },
  {
    code: 'context-replaced',
    severity: 'warning',
    about: "An agent replaced the client's `contextId`, or accepted a message whose task belongs to another context.",
    hint: "Keep the client's contextId, or refuse the call. A replaced context loses the conversation's memory with no error.",
    on: answers(SENDS),
    check: (seen) => {
      const { record, facts, intent } = seen;
      const asked = facts.contextId;
      if (asked === undefined || !accepts(seen) || clientNamesTasks(facts.version)) return undefined;
      if (record.contextId !== asked)
        return `The client sent the contextId ${quote(asked)}, and the agent answered with ${quote(record.contextId)}.`;
      const own = facts.taskId === undefined ? undefined : intent?.contextId;
      return own === undefined || own === asked
        ? undefined
        : `The task belongs to the context ${quote(own)}, yet the agent accepted a message for it in ${quote(asked)}.`;
    },
  },
  {
    code: 'input-unanswered',
    severity: 'info',
    about:
      'A task has waited long for input, or its context got a message that does not name it. Both can be lawful: people take time, and tasks run side by side.',
    hint: 'input-required is a question, not a failure. Answer it with a message that has the same taskId and contextId, or cancel the task.',
    on: messages(),
    check: (seen) => {
      const { record, facts, history } = seen;
      if (record.type !== 'request' || facts.contextId === undefined || facts.taskId !== undefined) return undefined;
      const waiting =
        history.tasks.waiting.size > 0 ? history.tasks.waiting.get(contextKey(seen) ?? '')?.deref() : undefined;
      if (waiting?.state !== 'input-required' || history.lostSince(waiting)) return undefined;
      return `This message has no taskId, so it starts a new task, while task ${clip(waiting.intentId)} in its context waits for input.`;
    },
    timer: {
      after: 'input-wait',
      watch: (seen, waiting) => {
        const { record, facts, settings, intent } = seen;
        if (record.type === 'request' && facts.operation.sends) return STOP;
        if (record.state !== 'input-required')
          return isActive(record.state) || isTerminal(record.state) ? STOP : undefined;
        if (waiting || !seen.whole || isTerminal(intent?.state) || hasFinding(seen, 'input-unanswered'))
          return undefined;
        const needs =
          (workOf(record).task as { required_inputs?: unknown } | undefined)?.required_inputs ?? record.text;
        const asked = needs === undefined ? '' : ` It asked for ${quote(needs)}.`;
        return `The task has waited ${formatDuration(settings.thresholds['input-wait'])} for input.${asked}`;
      },
    },
  },
] satisfies A2aRule[];
