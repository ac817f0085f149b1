import { isObject } from '../../../model/json.ts';
import { isActive, isTerminal } from '../../../model/states.ts';
import { formatDuration } from '../../../model/units.ts';
import { OPERATIONS, UNNAMED_OPERATIONS, type Operation } from '../../../protocols/a2a/operations.ts';
import { requestNonce } from '../history/agents.ts';
import { quote, STOP } from '../rule.ts';
import { messages, requests, responses, SENDS, taskName, type A2aRule, type A2aSeen } from './scope.ts';

/** Seconds since 1970 stay below this, and milliseconds have long passed it. */
const SMALLEST_MILLISECONDS = 1e11;
const SIGNS_OF_LIFE: Operation[] = [UNNAMED_OPERATIONS.heartbeat, UNNAMED_OPERATIONS.push];

function leavesWork({ record: { state } }: A2aSeen): boolean {
  return state !== undefined && !isActive(state);
}

/** Unix seconds or milliseconds, or a date with its zone. One without a zone could mean any hour. */
function parseTimestamp(value: unknown): number {
  if (typeof value === 'string' && /(?:Z|[+-]\d\d:?\d\d)$/i.test(value)) return Date.parse(value);
  const number = typeof value === 'string' || typeof value === 'number' ? Number(value) || NaN : NaN;
  return number < SMALLEST_MILLISECONDS ? number * 1000 : number;
}

export const TIME_RULES = [
  {
    code: 'task-stuck',
    severity: 'warning',
    about: 'A task of the informal dialect had heartbeats, and they stopped while it was still under way.',
    hint: 'The worker has probably died or hangs. Look at its log around the last heartbeat, and let the agent fail tasks whose heartbeats stop.',
    on: messages(),
    timer: {
      after: 'stuck',
      watch: (seen, waiting) => {
        const { record, facts, intent, settings } = seen;
        if (leavesWork(seen)) return STOP;
        const beats = record.type === 'request' && facts.operation === UNNAMED_OPERATIONS.heartbeat;
        if (!(beats || (waiting && record.type === 'event')) || !isActive(intent?.state)) return undefined;
        return `The task is still under way, and has had no heartbeat for ${formatDuration(settings.thresholds.stuck)}.`;
      },
    },
  },
  {
    code: 'task-quiet',
    severity: 'info',
    about:
      'A task has long shown no new state and no event. It may lawfully work for hours, or have finished with no traffic to show it.',
    hint: 'Ask for the task with GetTask. If it is still working, check that the executor publishes a terminal status on every path, exceptions included.',
    on: messages(),
    timer: {
      after: 'quiet',
      watch: (seen, waiting) => {
        const { record, facts, intent, settings } = seen;
        if (leavesWork(seen)) return STOP;
        if ((record.type === 'request' && facts.operation.sends) || isTerminal(intent?.state)) return undefined;
        // A poll that finds the same state is no progress.
        const news = record.state !== undefined && (record.state !== intent?.state || facts.operation.sends === true);
        const alive = record.type === 'event' || SIGNS_OF_LIFE.includes(facts.operation);
        if (!news && !(alive && waiting)) return undefined;
        const state = record.state ?? intent?.state;
        return `The task was last seen ${state ?? ''}, and has shown no progress for ${formatDuration(settings.thresholds.quiet)}.`;
      },
    },
  },
  {
    code: 'blocking-returned-early',
    severity: 'warning',
    about:
      'A send that should wait for the end returned a task that is still under way. 1.0 waits unless `returnImmediately` is set; 0.3 is held to it only with `blocking: true`.',
    hint: 'Keep the executor running until the task is terminal or interrupted. A client that does not want to wait should say so, and then poll or subscribe.',
    on: responses([OPERATIONS.send.name]),
    check: (seen) =>
      seen.facts.blocking && isActive(seen.record.state)
        ? `A blocking send returned task ${taskName(seen)} while it was still ${seen.record.state ?? ''}.`
        : undefined,
  },
  {
    code: 'request-stale',
    severity: 'warning',
    about: 'A send of the informal dialect repeats a `nonce`, or its `timestamp` is far from the time of capture.',
    hint: "Make a new nonce and timestamp for each attempt, retries included, and compare the two hosts' clocks. Agents refuse such requests as replays.",
    thresholds: ['request-age'],
    on: requests(SENDS),
    check: (seen) => {
      const { facts, history, message, settings } = seen;
      if (facts.version !== 'informal' || !isObject(facts.body)) return undefined;
      const usedAt = history.agents.nonces.get(requestNonce(seen) ?? '');
      if (usedAt !== undefined)
        return `The nonce ${quote(facts.body.nonce)} was already used ${formatDuration(message.time - usedAt)} ago.`;
      const age = message.time - parseTimestamp(facts.body.timestamp);
      if (!(Math.abs(age) > settings.thresholds['request-age'])) return undefined;
      return `The timestamp ${quote(facts.body.timestamp)} is ${formatDuration(Math.abs(age))} in the ${age > 0 ? 'past' : 'future'}.`;
    },
  },
] satisfies A2aRule[];
