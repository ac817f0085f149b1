import type { Header, TrafficRecord } from './record.ts';
import { isObject } from './json.ts';

const TRACEPARENT = /^(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})/;
const MAX_REFERENCES = 16;

/** W3C Trace Context. */
export interface TraceParent {
  traceId: string;
  /** The caller's span. */
  spanId: string;
  flags: number;
}

function isTraceparent([name]: Header): boolean {
  return name.length === 11 && name.toLowerCase() === 'traceparent';
}

/** From the header, or from where a protocol carries it: MCP's `_meta`, or an envelope's or A2A request's metadata. */
export function traceParentOf({ http, payload, envelope }: TrafficRecord): TraceParent | undefined {
  const metadata = envelope?.metadata ?? (isObject(payload) ? (payload._meta ?? payload.metadata) : undefined);
  const text = (isObject(metadata) ? metadata.traceparent : undefined) ?? http?.headers.find(isTraceparent)?.[1];
  if (typeof text !== 'string') return undefined;
  const [, traceId, spanId = '', flags = ''] = TRACEPARENT.exec(text) ?? [];
  return traceId === undefined ? undefined : { traceId, spanId, flags: parseInt(flags, 16) };
}

/** The `referenceTaskIds` of an A2A request. */
export function referencesOf({ protocol, payload }: TrafficRecord): string[] | undefined {
  if (protocol !== 'a2a' || !isObject(payload) || !isObject(payload.message)) return undefined;
  const ids = payload.message.referenceTaskIds;
  if (!Array.isArray(ids) || ids.length === 0) return undefined;
  return ids.slice(0, MAX_REFERENCES).filter((id): id is string => typeof id === 'string' && id.length <= 256);
}
