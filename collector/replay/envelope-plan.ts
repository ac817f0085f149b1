import type { Keyring } from '../keys/keyring.ts';
import { UserError } from '../model/errors.ts';
import { asString, isObject, type JsonObject } from '../model/json.ts';
import type { Header, TrafficRecord } from '../model/record.ts';
import { INTENT_ID_METADATA, writeControl, type ControlKind } from '../protocols/envelope/control.ts';
import { INTENT_PATH } from '../protocols/envelope/envelope.ts';
import type { Schema } from '../protocols/envelope/schema.ts';
import { addressCall, originOf, rebase } from './addressing.ts';
import type { OutgoingCall, RunningCall } from './call.ts';
import { exactRequest, renewedRequest } from './envelope-request.ts';
import { callsOf, type CapturedCall, type Original } from './original.ts';
import type { Plan, Planning } from './plan.ts';
import type { Session } from './session.ts';

const ROUTE = new RegExp(`${INTENT_PATH}$`);
/** How long the receiver has to take up a control stream, and to end it after the answer. */
const CONTROL_PATIENCE_MS = 1000;
const ORDERS = ['abort', 'pause', 'resume'] as const;

/** Something that the original's sender said on its control stream, once it had heard `after` messages. */
interface Order {
  kind: ControlKind;
  after: number;
  reason?: string;
}

/** When an id was sent more than once, the last try is the one that the intent ended with. */
export function lastIntentCall({ entries }: Pick<Original, 'entries'>): CapturedCall | undefined {
  return callsOf(entries).findLast(({ request }) => request.record.method === 'Intent');
}

export function planEnvelope(original: Original, planning: Planning, keyring: Keyring, schema: Schema): Plan {
  const request = lastIntentCall(original)?.request;
  if (!request) throw new UserError('Only the control stream of this intent was captured. Tap its HTTP port too.');
  const {
    intentId = '',
    body,
    identity,
    payload,
  } = planning.mode === 'exact' ? exactRequest(request, planning) : renewedRequest(request, keyring, planning);
  const own: Header[] = identity === undefined ? [] : [['X-A2A-Identity', identity]];
  const call = rebase(addressCall(request.record, planning, own), planning.to, ROUTE);
  call.headers = call.headers.map(([name, value]) => [name, value === request.record.intentId ? intentId : value]);
  call.body = body;
  call.shown = {
    intentId,
    from: planning.as ?? request.record.from,
    to: request.record.to,
    payload: payload ?? request.record.payload,
  };

  const control = controlCall(original, request.record, intentId, planning);
  const orders = ordersOf(original);
  if (orders.length > 0) {
    const kinds = orders.map(({ kind }) => kind).join(', ');
    planning.note(`The original's sender sent ${kinds}, which the replay ${control ? 'repeats' : 'cannot repeat'}.`);
  }
  return {
    calls: control ? [control, call] : [call],
    async play(session) {
      const stream = control && (await openControl(session, control, intentId, orders, schema));
      await session.send(call).ended;
      session.actions = {};
      stream?.stream?.finish();
      if (stream) await Promise.race([stream.ended, session.pause(CONTROL_PATIENCE_MS)]);
    },
  };
}

function controlCall(
  original: Original,
  intent: TrafficRecord,
  intentId: string,
  planning: Planning,
): OutgoingCall | undefined {
  const { mode, to, controlTo, note } = planning;
  const opening = original.entries.find(({ record }) => record.type === 'request' && record.method === 'StreamControl');
  if (!opening) return undefined;
  if (mode !== 'fresh') {
    note("No control stream is opened: under the original's id it could end the real caller's.");
    return undefined;
  }
  const moved = to !== undefined && (planning.imported || to.origin !== URL.parse(intent.upstream ?? '')?.origin);
  const sharedPort = opening.record.upstream === intent.upstream;
  if (moved && !sharedPort && !controlTo) {
    note("No control stream is opened, since the target's gRPC port is not known. Name it with --control-to.");
    return undefined;
  }
  const target = controlTo ?? (moved ? to : new URL(originOf(opening.record)));
  if (planning.allowed && !planning.allowed.includes(target.origin)) {
    note(`No control stream is opened, since ${target.origin} is not among the targets (--allow-replay-to).`);
    return undefined;
  }
  // Not even -H may point the stream at another intent.
  const headers = planning.headers.filter(([name]) => name.toLowerCase() !== INTENT_ID_METADATA);
  return addressCall(opening.record, { ...planning, to: target, headers }, [[INTENT_ID_METADATA, intentId]]);
}

function ordersOf({ entries }: Original): Order[] {
  const orders: Order[] = [];
  let heard = 0;
  for (const { type, side, method, payload } of entries.map(({ record }) => record)) {
    const kind = ORDERS.find((order) => order === method);
    if (type !== 'control') continue;
    if (side === 'server') heard += 1;
    else if (kind) {
      // A paused receiver says nothing more, so what follows a pause cannot wait for it.
      const after = orders.at(-1)?.kind === 'pause' ? 0 : heard;
      orders.push({ kind, after, reason: isObject(payload) ? asString(payload.reason) : undefined });
    }
  }
  return orders;
}

async function openControl(
  session: Session,
  call: OutgoingCall,
  intentId: string,
  orders: Order[],
  schema: Schema,
): Promise<RunningCall> {
  const type = schema('StreamControl').client;
  const heard: TrafficRecord[] = [];
  const running = session.send(call, (record) => record.side === 'server' && heard.push(record));
  const say = (
    kind: ControlKind,
    reason = kind === 'abort' ? 'ABORT_REASON_USER' : 'paused from a2a-debugger',
  ): void => {
    const stage = (heard.findLast(({ method }) => method === 'progress')?.payload as JsonObject | undefined)?.stage;
    const message = writeControl(type, kind, {
      intent_id: intentId,
      intentId,
      reason,
      last_stage: stage,
      lastStage: stage,
    });
    if (message) running.stream?.write(message);
    offer(kind === 'abort' ? [] : kind === 'pause' ? ['abort', 'resume'] : ['abort', 'pause']);
  };
  const offer = (kinds: readonly (typeof ORDERS)[number][]): void => {
    session.actions = Object.fromEntries(kinds.map((kind) => [kind, () => say(kind)]));
  };
  // A receiver may drop the progress of an intent that has no stream yet.
  await Promise.race([running.stream?.connected, session.pause(CONTROL_PATIENCE_MS)]);
  offer(['abort', 'pause']);
  void running.ended.then(() => offer([]));
  void (async () => {
    for (const { kind, after, reason } of orders) {
      await session.until(() => session.state !== 'unknown' && heard.length >= after);
      say(kind, reason);
    }
  })();
  return running;
}
