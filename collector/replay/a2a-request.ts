import { randomUUID } from 'node:crypto';
import type { Entry } from '../model/batch.ts';
import { UserError } from '../model/errors.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import type { TrafficRecord } from '../model/record.ts';
import { grpcMethod, grpcPath } from '../protocols/a2a/grpc.ts';
import { OPERATIONS, type Operation } from '../protocols/a2a/operations.ts';
import { pathOf } from '../wire/head.ts';
import { carryOver, inDialect } from './a2a-dialects.ts';
import { refuseCut } from './addressing.ts';
import type { OutgoingCall } from './call.ts';
import { applyEdits, parseUnset, refuseStandIns, type Edit } from './edits.ts';
import { parseExactly, stringifyExactly } from './exact-json.ts';
import { memberOf } from './json-path.ts';
import type { Planning } from './plan.ts';

const WEBHOOK = 'taskPushNotificationConfig';
const SEND_ROUTE = /\/message(?::|%3A)(?:send|stream)$/;

/** A request's parameters, and the JSON-RPC call around them if it has one. */
export interface Draft {
  parameters: unknown;
  wrapper?: JsonObject;
}

export function operationOf({ method }: TrafficRecord): Operation | undefined {
  return Object.values<Operation>(OPERATIONS).find(({ name }) => name === method);
}

function rpcCall(operation: Operation, { version }: TrafficRecord): JsonObject {
  const method = version === '1.0' ? operation.name : version === '0.1' ? operation.v01 : operation.v03;
  return { jsonrpc: '2.0', id: randomUUID(), method };
}

function asSent({ record, raw }: Entry): Draft | undefined {
  if (!raw) return undefined;
  const bytes = Buffer.from(raw);
  if (record.transport === 'grpc') return { parameters: grpcMethod(record.http?.path ?? '')?.decodeRequest(bytes) };
  const json = parseExactly(bytes.toString());
  return record.transport === 'jsonrpc' && isObject(json)
    ? { parameters: json.params, wrapper: json }
    : { parameters: json };
}

/** A captured send with its edits made, and still under its old ids. */
export function draftSend(
  request: Entry,
  edits: readonly Edit[],
  { note }: Planning,
): { draft: Draft; payload: unknown } {
  const { record } = request;
  refuseCut(record);
  const { payload } = record;
  if (!isObject(payload) || record.unreadable !== undefined) {
    const why = record.unreadable ?? 'its parameters are not one object';
    throw new UserError(`The request cannot be renewed: ${why}. --exact sends it as it was captured.`);
  }
  const changes = edits.map((edit) => (edit.path[0] === 'text' ? textEdit(edit) : edit));
  if (memberOf(payload.configuration, WEBHOOK) !== undefined && !edits.some(({ path }) => path.includes(WEBHOOK))) {
    note("The original's webhook is left out, so that its caller is not told of the replay's work.");
    changes.push({ ...parseUnset('payload.configuration'), value: withoutWebhook });
  }
  const edited = applyEdits(payload, changes, note);
  if (!isObject(edited)) throw new UserError('The payload of a send must stay an object, with a "message" in it.');
  const sent = asSent(request);
  refuseStandIns(edited, 'payload', !sent);
  if (!sent) return { draft: rebuiltSend(edited, record), payload: edited };
  const parameters = carryOver(sent.parameters, inDialect(payload, record), inDialect(edited, record));
  return { draft: { ...sent, parameters }, payload: edited };
}

/** A send whose bytes were not stored, written again from its payload. */
export function rebuiltSend(payload: JsonObject, record: TrafficRecord): Draft {
  const wrapper = record.transport === 'jsonrpc' ? rpcCall(operationOf(record) ?? OPERATIONS.send, record) : undefined;
  return { parameters: inDialect(payload, record), wrapper };
}

function withoutWebhook(configuration: unknown): unknown {
  if (!isObject(configuration)) return configuration ?? {};
  return Object.fromEntries(Object.entries(configuration).filter(([name]) => name !== WEBHOOK));
}

/** `text=…` puts one text part in the place of the message's text parts. */
function textEdit(edit: Edit): Edit {
  const value = (old: unknown): unknown => {
    const parts: unknown[] = Array.isArray(old) ? old : [];
    const others = parts.filter((part) => memberOf(part, 'text') === undefined);
    const first = parts.findIndex((part) => !others.includes(part));
    const text = edit.value('');
    return text === undefined ? others : others.toSpliced(Math.max(first, 0), 0, { ...(parts[first] as object), text });
  };
  return { ...edit, path: ['payload', 'message', 'parts'], value };
}

export function jsonBody({ parameters, wrapper }: Draft): string {
  return stringifyExactly(wrapper ? { ...wrapper, params: parameters } : parameters);
}

export function withBody(call: OutgoingCall, draft: Draft): OutgoingCall {
  const json = jsonBody(draft);
  const shown: unknown = JSON.parse(json);
  if (call.carrier !== 'grpc') return { ...call, shown, body: Buffer.from(json) };
  try {
    return { ...call, shown, body: grpcMethod(call.path)?.encodeRequest(shown as JsonObject) };
  } catch (error) {
    throw new UserError(`The edited payload does not fit the gRPC schema of ${call.name}.`, { cause: error });
  }
}

/** Asks for, or cancels, the task that `send` began, in its dialect and with its headers. */
export function taskCall(
  kind: 'get' | 'cancel',
  taskId: string,
  send: OutgoingCall,
  record: TrafficRecord,
): OutgoingCall {
  const operation = OPERATIONS[kind];
  const headers = send.headers.filter(([name]) => !/^accept$/i.test(name));
  const call: OutgoingCall = { ...send, name: operation.name, headers, body: undefined, shown: undefined };
  const parameters = { tenant: memberOf(record.payload, 'tenant'), id: taskId };
  if (record.transport === 'jsonrpc') return withBody(call, { parameters, wrapper: rpcCall(operation, record) });
  if (record.transport === 'grpc') {
    const current = record.version === '1.0';
    call.path = grpcPath(operation, current ? '1.0' : '0.3');
    return withBody(call, { parameters: current ? parameters : { name: `tasks/${taskId}` } });
  }
  const path = pathOf(send.path);
  const id = encodeURIComponent(taskId);
  const route =
    record.transport === 'rest'
      ? `${path.replace(SEND_ROUTE, '')}/tasks/${id}${kind === 'cancel' ? ':cancel' : ''}`
      : `${path.replace(/(\/task\/[^/]+)?\/?$/, '')}/task/${id}${kind === 'cancel' ? '/cancel' : ''}`;
  call.path = route + send.path.slice(path.length);
  if (kind === 'cancel') return withBody(call, { parameters: {} });
  return { ...call, method: 'GET', headers: headers.filter(([name]) => !/^content-type$/i.test(name)) };
}

/** The end of a path that the dialect fixes. The rest is the agent's own base, which `--to` may replace. */
export function routeOf({ transport, version }: TrafficRecord): RegExp {
  if (transport === 'jsonrpc') return /(?!)/;
  if (transport !== 'rest') return /\/task\/.*$/;
  return new RegExp(`${version === '1.0' ? '' : '(?:/v1)?'}/(?:message(?::|%3A)\\w+|tasks/.*)$`);
}
