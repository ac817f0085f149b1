import type { Entry, ExchangeHandle } from '../model/batch.ts';
import type { Header, Protocol, TrafficRecord, Transport } from '../model/record.ts';
import type { Connection, Side } from '../wire/events.ts';
import type { Head } from '../wire/head.ts';
import type { Content } from './content.ts';

/** One exchange, as far as it has been seen. Its heads are not masked: what is shown comes from `record.http`. */
export interface Call {
  handle: ExchangeHandle;
  connection: Connection;
  startedAt: number;
  request: Head;
  /** The request target without its query. */
  path: string;
  grpc: boolean;
  response?: Head;
  respondedAt?: number;
  /** Set at the end. For a gRPC answer with one HEADERS frame, that frame's headers. */
  trailers?: Header[];
  /** Whether the answer is an event stream or a gRPC stream. */
  streamed: boolean;
  /** Stream items seen so far. */
  items: number;
  /** The `request` record. It loses its payload and text once a stream has begun, or at once when they are large. */
  opening?: TrafficRecord;
  /** The next stage's own note of which intent this call belongs to. */
  tracked?: unknown;
}

/** What `protocols` hands to `intents`: an entry, and what rules need beyond its record. */
export interface Message extends Entry {
  call: Call;
  time: number;
  /** The JSON as sent, masked but not translated. It may share objects with the payload. */
  wire?: unknown;
  /** Lines of a server-sent event that are not SSE fields, or an event that the stream never finished. */
  misframed?: string;
  /** The record's `intentId` is a stand-in, such as a message id, until an answer names the task. */
  provisional?: boolean;
  /** What only one protocol's rules understand. */
  facts?: unknown;
}

/** Recognises one protocol. */
export interface Codec {
  /** `content` is the request body; for gRPC it is empty, since the path says enough. Must not throw. */
  open(call: Call, content: Content): Dialogue | undefined;
}

/**
 * Decodes the messages of one exchange by filling in `message.record`.
 *
 * Each record arrives with its HTTP details, its parties by address, the ids of the request, and any transport error;
 * a dialogue overwrites what it knows better. A method that throws leaves the record as far as it got, with the error's
 * message as `unreadable`. A payload that does not come from `content.json()` is masked afterwards.
 */
export interface Dialogue {
  protocol: Protocol;
  version?: string;
  transport: Transport;
  method: string;
  /** For gRPC; `unary` when absent. A `duplex` call's request is recorded at once, with empty content. */
  shape?: 'unary' | 'server-stream' | 'duplex';
  /** When set, every request header other than these and gRPC's own is masked. */
  publicHeaders?: readonly string[];
  request(message: Message, content: Content): void;
  /** One stream item. Its record has type `event` unless the dialogue changes that. */
  item(message: Message, content: Content, side: Side): void;
  /** Called once, when the exchange ends. The content is empty after a stream, or when no answer came. */
  response(message: Message, content: Content): void;
}
