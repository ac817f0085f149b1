import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { CallError, Header } from '../../model/record.ts';
import { headerValue } from '../../wire/head.ts';
import type { Recognised } from './facts.ts';
import { decodeStatusDetails } from './grpc.ts';
import type { Version } from './operations.ts';
import { objectsIn } from './parts.ts';

/** The codes of each A2A error by binding. Releases 1.0.1 and 1.0.0 differ, and look the same on the wire. */
export const A2A_ERRORS = new Map([
  ['TASK_NOT_FOUND', { jsonrpc: [-32001], rest: [404], grpc: [5] }],
  ['TASK_NOT_CANCELABLE', { jsonrpc: [-32002], rest: [400, 409], grpc: [9] }],
  ['PUSH_NOTIFICATION_NOT_SUPPORTED', { jsonrpc: [-32003], rest: [400], grpc: [9, 12] }],
  ['UNSUPPORTED_OPERATION', { jsonrpc: [-32004], rest: [400], grpc: [9, 12] }],
  ['CONTENT_TYPE_NOT_SUPPORTED', { jsonrpc: [-32005], rest: [400, 415], grpc: [3] }],
  ['INVALID_AGENT_RESPONSE', { jsonrpc: [-32006], rest: [500, 502], grpc: [13] }],
  ['EXTENDED_AGENT_CARD_NOT_CONFIGURED', { jsonrpc: [-32007], rest: [400], grpc: [9] }],
  ['EXTENSION_SUPPORT_REQUIRED', { jsonrpc: [-32008], rest: [400], grpc: [9] }],
  ['VERSION_NOT_SUPPORTED', { jsonrpc: [-32009], rest: [400], grpc: [9, 12] }],
]);

const REASONS = new Map<unknown, string>([
  ...[...A2A_ERRORS].map(([reason, { jsonrpc }]): [unknown, string] => [jsonrpc[0], reason]),
  [-32700, 'PARSE_ERROR'],
  [-32600, 'INVALID_REQUEST'],
  [-32601, 'METHOD_NOT_FOUND'],
  [-32602, 'INVALID_PARAMS'],
  [-32603, 'INTERNAL_ERROR'],
]);

const REASONS_OF_01 = new Map<unknown, string>([
  [-32006, 'STREAMING_NOT_SUPPORTED'],
  [-32007, 'AUTHENTICATION_REQUIRED'],
  [-32008, 'AUTHORIZATION_FAILED'],
  [-32009, 'INVALID_TASK_STATE'],
]);

/** The details of an error: `data` in JSON-RPC, `details` in REST. */
export function detailsOf(error: JsonObject): readonly JsonObject[] {
  return objectsIn(error.data ?? error.details);
}

export function errorInfoIn(details: readonly JsonObject[]): JsonObject | undefined {
  return details.find((detail) => asString(detail['@type'])?.endsWith('ErrorInfo'));
}

/** Reads the error object of any binding, and the loose ones of web frameworks. `fallback` is the transport's. */
function readError(sent: unknown, version: Version, fallback: CallError | undefined): CallError {
  const error = isObject(sent) ? sent : { message: sent };
  const reason =
    asString(errorInfoIn(detailsOf(error))?.reason) ??
    (version === '0.1' ? REASONS_OF_01.get(error.code) : undefined) ??
    REASONS.get(error.code) ??
    asString(error.error_code ?? error.code ?? error.status);
  const message = asString(error.message ?? error.error_description ?? error.detail ?? error.error ?? error.title);
  return {
    code: typeof error.code === 'number' ? error.code : fallback?.code,
    reason: reason ?? fallback?.reason,
    message: message ?? fallback?.message ?? reason ?? 'an error with no message',
  };
}

/** The error in an answer or event, if it is one. `refused` says that the transport already called it so. */
export function readAnswerError(
  body: unknown,
  { transport, version }: Recognised,
  refused: boolean,
  fallback: CallError | undefined,
): { error: CallError; sent?: JsonObject } | undefined {
  if (!isObject(body)) return refused ? { error: readError(body, version, fallback) } : undefined;
  // Outside JSON-RPC, a failed task of the informal dialect has an `error` too.
  const hasError = body.error != null && (transport === 'jsonrpc' || (body.state ?? body.status) === undefined);
  if (!refused && !hasError) return undefined;
  const sent = isObject(body.error) ? body.error : body;
  return { error: readError(sent, version, fallback), sent };
}

function statusDetails(encoded: string): JsonObject[] | undefined {
  try {
    return /^[\w+/=-]*$/.test(encoded) ? decodeStatusDetails(encoded) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Gives a gRPC error the A2A reason from its trailers, and returns it in the shape of a REST error. Details that cannot
 * be read give nothing, so that they are not taken for missing ones.
 */
export function withGrpcDetails(error: CallError, trailers: readonly Header[]): JsonObject | undefined {
  const encoded = headerValue(trailers, 'grpc-status-details-bin');
  const details = encoded === undefined ? [] : statusDetails(encoded);
  if (!details) return undefined;
  // Trailers are not masked, so only what looks like a name is taken.
  error.reason = /^[A-Z][A-Z_]{0,62}$/.exec(asString(errorInfoIn(details)?.reason) ?? '')?.[0] ?? error.reason;
  return { code: error.code, details };
}

/** 0.3 over gRPC and the informal dialect have only the transport's own "not found". */
export function isTaskNotFound({ reason, code }: CallError, { operation, transport }: Recognised): boolean {
  // Agents give the same error for a push config that does not exist.
  if (operation.answer !== 'work') return false;
  return (
    reason === 'TASK_NOT_FOUND' ||
    (transport === 'grpc' ? code === 5 : transport !== 'jsonrpc' && code === 404 && !operation.sends)
  );
}
