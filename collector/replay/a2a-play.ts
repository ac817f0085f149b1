import { messageOf, UserError } from '../model/errors.ts';
import type { TrafficRecord } from '../model/record.ts';
import { isActive, isTerminal } from '../model/states.ts';
import { OPERATIONS } from '../protocols/a2a/operations.ts';
import { workOf } from '../protocols/a2a/parts.ts';
import { headerValue } from '../wire/head.ts';
import type { IdMap } from './a2a-ids.ts';
import type { OutgoingCall, RunningCall } from './call.ts';
import { isSettled, responseOf, stateBefore, type CapturedCall, type Original } from './original.ts';
import type { Session } from './session.ts';

const FIRST_POLL_MS = 50;
const SLOWEST_POLL_MS = 2000;
/** How long a stream may stay open and silent once its task has settled. Some agents never close it. */
const LINGER_MS = 1000;
/** A blocking send names its task only with its answer. */
const NAMING_PATIENCE_MS = 2000;

/** One captured call, to be made again. */
export interface Step {
  captured: CapturedCall;
  /** It names the task, so it cannot be built until the agent has. */
  needsTask: boolean;
  build(ids: IdMap): OutgoingCall;
}

interface Script {
  original: Original;
  steps: Step[];
  ids: IdMap;
  ownsTask: boolean;
  note: (text: string) => void;
}

type TaskCall = (kind: 'get' | 'cancel', taskId: string) => OutgoingCall;

/** Makes the calls in order, each once the new task has got as far as the old one had. */
export async function playA2a(
  session: Session,
  { original, steps, ids, ownsTask, note }: Script,
  taskCall: TaskCall,
): Promise<void> {
  const { summary, entries } = original;
  const calls: RunningCall[] = [];
  let taskId = ids.get('task', summary.intentId);

  const learn = (record: TrafficRecord): void => {
    if (namesTask(record)) taskId = record.intentId;
    ids.set('task', summary.intentId, taskId);
    if (!ids.get('context', summary.contextId)) ids.set('context', summary.contextId, record.contextId);
  };
  const cancel = async (): Promise<void> => {
    session.actions = {};
    await Promise.race([session.until(() => taskId !== undefined), session.pause(NAMING_PATIENCE_MS)]);
    if (taskId !== undefined) calls.push(session.send(taskCall('cancel', taskId), learn));
    else
      session.stop('The replay hung up. The agent had not named its task, so it could not be told, and may work on.');
  };
  // Captured bytes may name the real caller's task, which is not ours to cancel.
  if (ownsTask)
    session.actions = { cancel: () => void cancel().catch((error: unknown) => session.stop(messageOf(error))) };
  const follow = async (): Promise<void> => {
    for (let waitMs = FIRST_POLL_MS; isActive(session.state) && taskId !== undefined; waitMs *= 1.5) {
      await session.pause(Math.min(waitMs, SLOWEST_POLL_MS));
      const { error } = await session.send(taskCall('get', taskId), learn).ended;
      if (error) throw new UserError(`The task could not be followed to its end: ${error.message}`);
    }
  };

  let previous: { captured: CapturedCall; running: RunningCall } | undefined;
  for (const step of steps) {
    const { captured } = step;
    const reached = stateBefore(entries, captured.request);
    if (previous && !isSettled(reached) && overlaps(previous.captured, captured)) {
      const gapMs = Date.parse(captured.request.record.time) - Date.parse(previous.captured.request.record.time);
      const due = Promise.all([session.pause(gapMs), session.until(() => taskId !== undefined)]);
      await Promise.race([previous.running.ended, due]);
    } else await previous?.running.ended;
    if (isSettled(reached)) await follow();

    const isCancel = captured.request.record.method === OPERATIONS.cancel.name;
    if (step.needsTask && (taskId === undefined || (!isCancel && isTerminal(session.state) && !isTerminal(reached)))) {
      note(
        `The rest of the original's calls were not made, since ${taskId === undefined ? 'the agent began no task' : 'the task had ended'}.`,
      );
      break;
    }
    previous = { captured, running: sendAndLeave(session, step.build(ids), learn) };
    calls.push(previous.running);
  }
  // A cancel by the user can add a call meanwhile.
  for (const { ended } of calls) await ended;
  if (isSettled(summary.state)) await follow();
}

function overlaps(earlier: CapturedCall, later: CapturedCall): boolean {
  return (responseOf(earlier)?.id ?? Infinity) > later.request.record.id;
}

function namesTask(record: TrafficRecord): boolean {
  const { error, http } = record;
  const { task, statusUpdate, artifactUpdate } = workOf(record);
  return (
    !error &&
    (task?.id ?? statusUpdate ?? artifactUpdate ?? headerValue(http?.headers ?? [], 'x-task-id')) !== undefined
  );
}

function sendAndLeave(session: Session, call: OutgoingCall, onReply: (record: TrafficRecord) => void): RunningCall {
  let replies = 0;
  let settled = false;
  const running = session.send(call, (record) => {
    const count = ++replies;
    onReply(record);
    // A continued task's stream opens with a snapshot that still says input-required.
    if (record.state !== undefined) settled = isTerminal(record.state) || (isSettled(record.state) && count > 1);
    if (record.type !== 'event' || !settled) return;
    void session.pause(LINGER_MS).then(() => count === replies && running.hangUp());
  });
  return running;
}
