import { UserError } from '../model/errors.ts';
import type { TrafficRecord } from '../model/record.ts';
import { clientChoosesId } from '../model/intent.ts';
import { OPERATIONS, UNNAMED_OPERATIONS } from '../protocols/a2a/operations.ts';
import { idOf } from '../protocols/a2a/show.ts';
import { IdMap, withFreshness } from './a2a-ids.ts';
import { playA2a, type Step } from './a2a-play.ts';
import { draftSend, operationOf, routeOf, taskCall, withBody } from './a2a-request.ts';
import { addressCall, capturedBody, rebase } from './addressing.ts';
import type { OutgoingCall } from './call.ts';
import { memberOf } from './json-path.ts';
import { callsOf, type CapturedCall, type Original } from './original.ts';
import type { Plan, Planning } from './plan.ts';

const isSend = ({ request }: CapturedCall): boolean => operationOf(request.record)?.sends === true;
const isCancel = ({ request }: CapturedCall): boolean => request.record.method === OPERATIONS.cancel.name;

/** The calls that each begin a turn: the sends, or where none was captured, whatever the client did ask. */
export function turnCalls({ entries }: Pick<Original, 'entries'>): CapturedCall[] {
  const calls = callsOf(entries).filter(({ request }) => request.record.method !== UNNAMED_OPERATIONS.push.name);
  return calls.some(isSend) ? calls.filter(isSend) : calls;
}

function addressed(record: TrafficRecord, planning: Planning): OutgoingCall {
  return rebase(addressCall(record, planning), planning.to, routeOf(record));
}

export function planA2a(original: Original, planning: Planning): Plan {
  const turns = turnCalls(original);
  const [first] = turns;
  if (!first) throw new UserError("Only the agent's push notifications were captured, not the request behind them.");
  if (planning.mode === 'same-id' || planning.as !== undefined) {
    throw new UserError('--as and --same-id apply to envelopes, and this is an A2A intent. For credentials, use -H.');
  }
  const ids = new IdMap();
  const steps = planning.mode === 'exact' ? exactSteps(turns, planning) : freshSteps(original, turns, ids, planning);
  const { summary } = original;
  // Until the agent has answered, its ids are not known.
  const shownIds = ids.copy();
  shownIds.set('task', summary.intentId, ids.get('task', summary.intentId) ?? 'NEW-TASK-ID');
  shownIds.set('context', summary.contextId, ids.get('context', summary.contextId) ?? 'NEW-CONTEXT-ID');
  const ownsTask =
    planning.mode === 'fresh' ||
    (turns.length === 1 && isSend(first) && !clientChoosesId(summary) && first.request.record.state === 'submitted');
  const opening = addressed(first.request.record, planning);
  return {
    calls: steps.map((step, index) => step.build(index === 0 ? ids : shownIds)),
    play: (session) =>
      playA2a(session, { original, steps, ids, ownsTask, note: planning.note }, (kind, taskId) =>
        taskCall(kind, taskId, opening, first.request.record),
      ),
  };
}

function exactSteps(turns: CapturedCall[], planning: Planning): Step[] {
  if (turns.length > 1 || !turns.every(isSend)) {
    planning.note("The captured calls name the original's task, so they act on that one.");
  }
  return turns.map((captured) => {
    const { record } = captured.request;
    const call = { ...addressed(record, planning), body: capturedBody(captured.request), shown: record.payload };
    return { captured, needsTask: false, build: () => call };
  });
}

function freshSteps(original: Original, turns: CapturedCall[], ids: IdMap, planning: Planning): Step[] {
  const start = turns.find(isSend)?.request.record;
  if (!start) {
    throw new UserError(
      'The message that began this task was not captured. --exact repeats the calls that were, on the real task.',
    );
  }
  const stray = planning.edits.find(({ turn }) => turn > turns.length);
  if (stray) throw new UserError(`There is no turn${stray.turn} to edit: the intent has ${turns.length}.`);
  const { intentId } = original.summary;
  const calls = callsOf(original.entries).filter(
    (call) => isSend(call) || (isCancel(call) && call.request.record.id > start.id),
  );
  let turn = 0;
  return calls.map((captured): Step => {
    const { record } = captured.request;
    const call = addressed(record, planning);
    if (isCancel(captured)) {
      planning.note("The original's caller canceled the task, which the replay repeats.");
      const opening = addressed(start, planning);
      return {
        captured,
        needsTask: true,
        build: (known) => taskCall('cancel', known.get('task', intentId) ?? '', opening, start),
      };
    }
    turn += 1;
    const edits = planning.edits.filter((edit) => edit.turn === turn);
    const { draft, payload } = draftSend(captured.request, edits, planning);
    const stated = (name: string): string | undefined =>
      idOf(memberOf(memberOf(payload, 'message'), name) ?? memberOf(payload, name));
    ids.renew('message', record.messageId);
    if (turn === 1) startAnew(record, { taskId: stated('taskId'), contextId: stated('contextId') }, ids, planning);
    const editedNames = edits.map(({ path }) => path.at(-1));
    return {
      captured,
      needsTask: turn > 1 && stated('taskId') === intentId,
      build(known) {
        const renamed = known.inParameters(draft.parameters);
        const parameters = clientChoosesId(record) ? withFreshness(renamed, editedNames) : renamed;
        return withBody({ ...call, path: known.inPath(call.path) }, { ...draft, parameters });
      },
    };
  });
}

/** Keeps the first message from reaching the original's task. */
function startAnew(
  record: TrafficRecord,
  { taskId, contextId }: Record<string, string | undefined>,
  ids: IdMap,
  { note }: Planning,
): void {
  if (clientChoosesId(record)) {
    if (taskId === record.intentId) ids.renew('task', taskId);
    if (contextId === record.contextId) ids.renew('context', contextId);
  } else if (taskId !== undefined && taskId === record.intentId) {
    throw new UserError(
      'The first captured message continues a task whose start was missed, and a replay would act on that real task. ' +
        'Start a new one with --unset payload.message.taskId, or send the captured bytes with --exact.',
    );
  } else if (contextId !== undefined) {
    ids.set('context', contextId, contextId);
    note(`The replay joins the conversation ${contextId}. Start a new one with --unset payload.message.contextId.`);
  }
}
