import type { Direction, Outcome } from '../model/record.ts';

export type Side = 'client' | 'server';

export interface Connection {
  /** Unique within one run of a source. */
  id: number;
  /** The caller's `address:port`. */
  client: string;
  /** The origin that is called, such as `http://localhost:9000`. */
  upstream: string;
  direction: Direction;
  /** The tap's own origin on this connection. Absent when the debugger is not in the path. */
  listener?: string;
  /** The `intentId` that this connection replays. Its intents never join those of other connections. */
  replayOf?: string;
}

export interface Body {
  bytes: Buffer;
  /** The size on the wire, which exceeds that of `bytes` when only a prefix was kept. */
  size: number;
  /** `unsaved`: an imported file left the body out. */
  cut?: 'limit' | 'budget' | 'closed' | 'unsaved';
}

export const NO_BODY: Body = { bytes: Buffer.alloc(0), size: 0 };

export function wholeBody(bytes: Buffer): Body {
  return { bytes, size: bytes.length };
}

interface ExchangeEvent {
  /** Unique within one run of a source. */
  exchange: number;
  /** Milliseconds since the epoch, by the capture's clock. */
  time: number;
}

/** Heads are HTTP/1.1 text in Latin-1 whatever the HTTP version; `head.ts` reads and writes them. */
interface HeadEvent extends ExchangeEvent {
  head: string;
  /** Empty for a gRPC call or an event stream, whose items follow. */
  body: Body;
  /** What the tap changed in this message. */
  changed?: string;
}

export interface RequestEvent extends HeadEvent {
  kind: 'request';
  connection: Connection;
}

export interface ResponseEvent extends HeadEvent {
  kind: 'response';
}

/** One server-sent event as its raw lines, or one gRPC message without its prefix. */
export interface ItemEvent extends ExchangeEvent {
  kind: 'item';
  side: Side;
  body: Body;
  /** The gRPC compression flag. */
  compressed?: boolean;
}

export interface EndEvent extends ExchangeEvent {
  kind: 'end';
  outcome: Outcome;
  /** The socket error or HTTP/2 error code behind an outcome. */
  detail?: string;
  /** Header lines, without a start line. */
  trailers?: string;
  /** Items of this exchange that were shed. */
  dropped?: number;
}

/** Something about a connection rather than one of its exchanges. */
export interface NoticeEvent {
  kind: 'notice';
  time: number;
  connection: Connection;
  /**
   * `unparsed`: the bytes are not HTTP, or pass a limit. `missed`: a passive capture lost or joined late.
   * `goaway`: `detail` is the error code's name and the debug data. `tls`: a handshake failed.
   */
  notice: 'unparsed' | 'missed' | 'goaway' | 'tls';
  side: Side;
  detail: string;
}

/** An exchange is one `request`, at most one `response`, any number of `item`s and one `end`. */
export type WireEvent = RequestEvent | ResponseEvent | ItemEvent | EndEvent | NoticeEvent;
