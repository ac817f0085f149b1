import { Memo, rememberingLast } from './memo.ts';
import type { State } from './states.ts';

export type RecordType = 'request' | 'response' | 'event' | 'control' | 'finding' | 'gap' | 'replay' | 'log';
export type Protocol = 'envelope' | 'a2a' | 'mcp' | 'other';
export type Transport = 'http' | 'jsonrpc' | 'rest' | 'grpc';
export type Direction = 'inbound' | 'outbound';
export type SignatureStatus = 'valid' | 'invalid' | 'unchecked' | 'absent';
export type Severity = 'error' | 'warning' | 'info';
export type Header = [name: string, value: string];

/** From the least to the worst. */
export const SEVERITIES: readonly Severity[] = ['info', 'warning', 'error'];

/** How an exchange ended. */
export type Outcome = 'complete' | 'client-closed' | 'server-closed' | 'upstream-down' | 'capture-ended';

export interface Finding {
  code: string;
  severity: Severity;
  message: string;
  hint: string;
}

export interface CallError {
  /** The JSON-RPC code, gRPC status or HTTP status, where there is one. */
  code?: number;
  /** A stable name such as `TASK_NOT_FOUND`. */
  reason?: string;
  message: string;
}

/** The HTTP message around a record, with credentials masked. Headers keep their order and case. */
export interface HttpDetails {
  version: string;
  method?: string;
  path?: string;
  headers: Header[];
  trailers?: Header[];
}

/** An identity header without its signature, which is a credential. */
export interface Identity {
  agentId: string;
  capabilityHash: string;
  trustLevel: number;
  issuedAt?: string;
  expiresAt?: string;
  form: 'protobuf' | 'json';
  signature: SignatureStatus;
}

export interface EnvelopeDetails {
  expiresAt?: string;
  metadata: Record<string, string>;
  /** Known once the payload is decrypted. */
  layout?: { nonce: 'own' | 'announced' | 'derived'; tag: 'appended' | 'detached' | 'both'; bound: boolean };
}

export interface Difference {
  path: string;
  original?: unknown;
  replayed?: unknown;
}

/** The one record type of stdout, the store, the API and the dashboard. `docs/records.md` explains each field. */
export interface TrafficRecord {
  type: RecordType;
  /** Given by the store; 0 until then. */
  id: number;
  /** The id of the exchange's first record. */
  exchange?: number;
  time: string;
  /** The pod or host that captured it. */
  source?: string;
  protocol?: Protocol;
  version?: string;
  transport?: Transport;
  method?: string;
  intentId?: string;
  /** The id of the intent's first record. Unlike `intentId`, it is unique in a database. */
  intentKey?: number;
  contextId?: string;
  messageId?: string;
  /** Who wrote this message, and for whom: an answer has its request's two swapped. */
  from?: string;
  to?: string;
  direction?: Direction;
  /** Which end of the call wrote an `event` or `control` record. */
  side?: 'client' | 'server';
  state?: State;
  status?: number;
  durationMs?: number;
  error?: CallError;
  /** On a `response` whose exchange did not run to its end. */
  ended?: Exclude<Outcome, 'complete'>;
  payload?: unknown;
  text?: string;
  /** Why there is no payload. A textual body is then in `text`. */
  unreadable?: string;
  signature?: SignatureStatus;
  identity?: Identity;
  envelope?: EnvelopeDetails;
  /** On a `request`: the origin it went to, such as `http://localhost:9000`, and the caller's address. */
  upstream?: string;
  client?: string;
  http?: HttpDetails;
  /** The body's size on the wire, in bytes. */
  size?: number;
  /** Only a prefix of the body was kept. */
  cut?: true;
  /** The body held a credential, or a repeated key that could hide one, so its raw bytes are not stored. */
  masked?: true;
  /** What the tap changed in this message. */
  changed?: string;
  /** The `intentId` that this call replays. */
  replayOf?: string;
  /** On an outbound request: the one inbound intent that was open when it was made. */
  during?: string;
  findings: Finding[];
  /** On a `gap`, and on the `response` of a stream that lost events. */
  dropped?: number;
  /** On `log` and `gap`: a stable name, and a sentence. */
  event?: string;
  level?: Severity;
  message?: string;
  /** On a `replay`. */
  of?: string;
  same?: boolean;
  diff?: Difference[];
  /** Only on a printed line that was shortened. */
  truncated?: true;
}

const formatMillisecond = rememberingLast((time: number) => new Date(time).toISOString());
const parsedTimes = new Memo(Date.parse);

/** Formatting a date costs more than decoding a small message, and neighbours share their millisecond. */
export function isoTime(time: number): string {
  return formatMillisecond(Math.floor(time));
}

/** `Date.parse`, for a time that many records share. */
export function parseTime(time: string): number {
  return parsedTimes.get(time);
}

/** Lays out the common fields at once, which fixes their order in a line and keeps one object shape. */
export function createRecord(type: RecordType, time: number): TrafficRecord {
  return {
    type,
    id: 0,
    exchange: undefined,
    time: isoTime(time),
    source: undefined,
    protocol: undefined,
    version: undefined,
    transport: undefined,
    method: undefined,
    intentId: undefined,
    intentKey: undefined,
    contextId: undefined,
    messageId: undefined,
    from: undefined,
    to: undefined,
    direction: undefined,
    state: undefined,
    status: undefined,
    durationMs: undefined,
    payload: undefined,
    text: undefined,
    findings: [],
    upstream: undefined,
    client: undefined,
    size: undefined,
    http: undefined,
  };
}
