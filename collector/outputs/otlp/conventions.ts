/**
 * Span names and attributes, after `docs/gen-ai/a2a.md` (commit 1a990ff) and `docs/gen-ai/mcp.md` (commit 0393513) in
 * open-telemetry/semantic-conventions-genai. Both are still in development. What they lack is under `a2a_debugger.`.
 */
import type { Attributes } from '@opentelemetry/api';
import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { Finding, TrafficRecord } from '../../model/record.ts';
import type { State } from '../../model/states.ts';
import { referencesOf } from '../../model/trace.ts';
import { GRPC_STATUS_NAMES } from '../../protocols/transport-error.ts';
import { headerValue } from '../../wire/head.ts';

export const STATE_EVENT = 'a2a_debugger.state';
export const FINDING_EVENT = 'a2a_debugger.finding';
export const GUESSED_PARENT: Attributes = { 'a2a_debugger.link.evidence': 'timing', 'a2a_debugger.link.guess': true };

const MAX_TEXT_LENGTH = 1024;
const MAX_PAYLOAD_LENGTH = 8192;

/** What a span has seen by its end. */
export interface Seen {
  states: Set<State>;
  /** The latest state of the call's intent. */
  state?: State;
  intentId?: string;
  contextId?: string;
  /** Whether `intentId` names an A2A task, and not a message that made none. */
  isTask: boolean;
}

/** Bounds a captured string. It is copied, since a slice would keep its whole body in the export queue. */
export function clip(text: string | undefined, length = MAX_TEXT_LENGTH): string | undefined {
  return text !== undefined && text.length > length ? `${Buffer.from(text.slice(0, length)).toString()}…` : text;
}

function fields({ payload }: TrafficRecord): JsonObject {
  return isObject(payload) ? payload : {};
}

function grpcMethod({ transport, http }: TrafficRecord): string | undefined {
  return transport === 'grpc' ? clip(http?.path?.slice(1)) : undefined;
}

export function spanName(request: TrafficRecord): string {
  const { protocol, method = 'unknown', direction } = request;
  const target = protocol === 'mcp' ? asString(fields(request).name) : undefined;
  const serverName = direction === 'outbound' ? undefined : grpcMethod(request);
  return clip(serverName ?? (target === undefined ? method : `${method} ${target}`), 200) ?? method;
}

export function openingAttributes(request: TrafficRecord, card: Attributes | undefined): Attributes {
  const { protocol, upstream = '', client = '', direction, transport } = request;
  const server = URL.canParse(upstream) ? new URL(upstream) : undefined;
  const [, clientAddress, clientPort] = direction === 'outbound' ? [] : (/^\[?(.*?)\]?:(\d+)$/.exec(client) ?? []);
  return {
    ...(protocol === 'a2a' && { ...a2aAttributes(request), ...card }),
    ...(protocol === 'mcp' && mcpAttributes(request)),
    'server.address': server?.hostname.replace(/^\[|\]$/g, ''),
    'server.port': server && Number(server.port || (server.protocol === 'https:' ? 443 : 80)),
    'client.address': clientAddress,
    'client.port': clientPort === undefined ? undefined : Number(clientPort),
    'rpc.system.name': transport === 'grpc' ? 'grpc' : undefined,
    'rpc.method': grpcMethod(request),
    'a2a_debugger.protocol': protocol,
    'a2a_debugger.from': clip(request.from),
    'a2a_debugger.to': clip(request.to),
    'a2a_debugger.replay_of': clip(request.replayOf),
  };
}

function a2aAttributes(request: TrafficRecord): Attributes {
  return {
    'a2a.method.name': clip(request.method),
    'a2a.message.id': clip(request.messageId),
    'a2a.tenant': clip(asString(fields(request).tenant)),
    'a2a.protocol.version': clip(request.version),
    'a2a.message.reference_task_ids': referencesOf(request),
  };
}

function mcpAttributes(request: TrafficRecord): Attributes {
  const { name, uri } = fields(request);
  const isTool = request.method === 'tools/call';
  return {
    'mcp.method.name': clip(request.method),
    'mcp.protocol.version': clip(request.version),
    'mcp.session.id': clip(headerValue(request.http?.headers ?? [], 'mcp-session-id')),
    'mcp.resource.uri': clip(asString(uri)),
    'gen_ai.operation.name': isTool ? 'execute_tool' : undefined,
    [isTool ? 'gen_ai.tool.name' : 'gen_ai.prompt.name']: clip(asString(name)),
  };
}

/** From the answer to a card fetch; undefined for any other record. */
export function cardAttributes(record: TrafficRecord): Attributes | undefined {
  const { name, description, version } = fields(record);
  if (record.protocol !== 'a2a' || !record.method?.endsWith('AgentCard') || typeof name !== 'string') return undefined;
  return {
    'gen_ai.agent.name': clip(name),
    'gen_ai.agent.description': clip(asString(description)),
    'gen_ai.agent.version': clip(asString(version)),
  };
}

export function namesTask(record: TrafficRecord): boolean {
  const { task, statusUpdate, artifactUpdate, message, id, taskId } = fields(record);
  return (
    (task ?? statusUpdate ?? artifactUpdate ?? taskId ?? id ?? (isObject(message) ? message.taskId : undefined)) !==
    undefined
  );
}

export function closingAttributes(last: TrafficRecord, seen: Seen): Attributes {
  const { protocol, transport, error, ended } = last;
  const isTask = protocol === 'a2a' && seen.isTask;
  const [onlyState] = seen.states.size === 1 ? seen.states : [];
  const grpcAnswered = transport === 'grpc' && last.type === 'response' && ended === undefined;
  return {
    'a2a.task.id': isTask ? clip(seen.intentId) : undefined,
    // The conventions omit the state when a stream carried several.
    'a2a.task.state': isTask && onlyState ? taskStateName(onlyState) : undefined,
    'gen_ai.conversation.id': protocol === 'a2a' ? clip(seen.contextId) : undefined,
    'rpc.status_code': grpcAnswered ? grpcStatusName(last) : undefined,
    'rpc.response.status_code': protocol === 'mcp' && (error?.code ?? 0) < 0 ? String(error?.code) : undefined,
    'http.response.status_code': transport === 'grpc' ? undefined : last.status,
    'error.type': errorType(last, seen),
    'a2a_debugger.intent.id': clip(seen.intentId),
    'a2a_debugger.intent.state': seen.state,
    'a2a_debugger.ended': ended,
  };
}

function grpcStatusName({ http }: TrafficRecord): string | undefined {
  return GRPC_STATUS_NAMES[Number(headerValue(http?.trailers ?? http?.headers ?? [], 'grpc-status'))];
}

function taskStateName(state: State): string {
  return `TASK_STATE_${state === 'unknown' ? 'UNSPECIFIED' : state.toUpperCase().replace('-', '_')}`;
}

/** The conventions leave a failed task open. Whoever looks for errors wants to find it. */
export function errorType({ error, protocol }: TrafficRecord, { states }: Seen): string | undefined {
  const failure = (['failed', 'rejected'] as const).find((state) => states.has(state));
  const named = error?.reason ?? error?.code?.toString();
  return clip(named ?? (failure && protocol === 'a2a' ? taskStateName(failure) : (error ?? failure) && '_OTHER'));
}

export function findingAttributes({ code, severity, message, hint }: Finding): Attributes {
  return { code, severity, message: clip(message), hint: clip(hint) };
}

/** Only on request. `answer` is the last payload that came back. */
export function payloadAttributes(record: TrafficRecord, role: 'request' | 'answer'): Attributes {
  if (record.payload === undefined) return {};
  const isTool = record.protocol === 'mcp' && record.method === 'tools/call';
  const toolName = role === 'request' ? 'gen_ai.tool.call.arguments' : 'gen_ai.tool.call.result';
  const value = isTool && role === 'request' ? (fields(record).arguments ?? {}) : record.payload;
  return { [isTool ? toolName : `a2a_debugger.${role}.payload`]: clip(JSON.stringify(value), MAX_PAYLOAD_LENGTH) };
}
