import { unescape } from 'node:querystring';
import type { CallError, Outcome } from '../model/record.ts';
import type { EndEvent } from '../wire/events.ts';
import { headerValue } from '../wire/head.ts';
import type { Call } from './codec.ts';

export const GRPC_STATUS_NAMES = (
  'OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED ' +
  'RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS ' +
  'UNAUTHENTICATED'
).split(' ');

const UNFINISHED: Partial<Record<Outcome, { reason: string; message: string }>> = {
  'client-closed': { reason: 'CLIENT_CLOSED', message: 'the caller hung up before the answer ended' },
  'server-closed': { reason: 'SERVER_CLOSED', message: 'the agent hung up before the answer ended' },
  'upstream-down': { reason: 'UPSTREAM_DOWN', message: 'the debugger could not reach the agent' },
};

/** What HTTP or gRPC themselves say went wrong, before any protocol has read the answer. */
export function transportError(call: Call, { outcome, detail }: EndEvent): CallError | undefined {
  // A caller may leave a stream whenever it likes.
  const unfinished = call.streamed && outcome === 'client-closed' ? undefined : UNFINISHED[outcome];
  if (unfinished) return { ...unfinished, message: detail ? `${unfinished.message} (${detail})` : unfinished.message };
  const status = call.response?.status ?? 0;
  if (status >= 400) return { code: status, message: `HTTP ${status}` };
  const code = call.grpc && call.trailers ? Number(headerValue(call.trailers, 'grpc-status') ?? 0) : 0;
  if (code === 0) return undefined;
  const reason = GRPC_STATUS_NAMES[code];
  const message = unescape(headerValue(call.trailers ?? [], 'grpc-message') ?? '');
  return { code, reason, message: message || `gRPC status ${reason ?? code}` };
}
