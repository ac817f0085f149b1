import type { Header, TrafficRecord } from '../model/record.ts';

/** One request, ready to go out. */
export interface OutgoingCall {
  /** The record's name for it, such as `Intent` or `SendMessage`. */
  name: string;
  /** Such as `http://localhost:9000`. Nothing but this decides where the call goes. */
  origin: string;
  carrier: 'http1' | 'http2' | 'grpc';
  method: string;
  path: string;
  headers: Header[];
  /** For gRPC, the one request message. Absent on a two-way stream. */
  body?: Buffer;
  /** The body in a form that people can read. */
  shown?: unknown;
}

/** A call that has gone out. */
export interface RunningCall {
  /** The `response` record. It never rejects: a failure is in the record. */
  ended: Promise<TrafficRecord>;
  hangUp(): void;
  /** Only on a two-way stream. `finish` ends our side. */
  stream?: { connected: Promise<unknown>; write(message: Uint8Array): void; finish(): void };
}
