import type { Outcome } from '../model/record.ts';
import type { Body, NoticeEvent, Side } from './events.ts';
import type { ReaderContext } from './exchange.ts';
import type { Http1Head } from './http1-framer.ts';

export interface Replacement {
  /** Head and body. The record keeps the answer as the agent sent it. */
  message: Buffer;
  changed: string;
}

/** Present when the debugger is in the path: the reader then passes every byte on, but for these two changes. */
export interface Forwarding {
  write(from: Side, bytes: Buffer): void;
  /** Put in every request's `Host` or `:authority`. */
  host?: string;
  /** Lets an HTTP/1.1 answer be held until it is whole, and replaced. */
  answers?: {
    wants(request: Http1Head, body: Body): boolean;
    replace(response: Http1Head, body: Buffer): Replacement | undefined;
  };
}

/** Reads both directions of a connection in one HTTP version. */
export interface VersionReader {
  /** Whether no exchange is open or begun. */
  readonly idle: boolean;
  /** Whether the next bytes from this side may be changed, in which case `read` forwards them itself. */
  edits(side: Side): boolean;
  read(side: Side, chunk: Buffer, forward: boolean): void;
  /** This side will send no more. `orderly` is false for a reset. */
  closed(side: Side, orderly: boolean): void;
  /** Ends every open exchange. */
  finish(outcome: Outcome, detail?: string): void;
}

export function notify(context: ReaderContext, notice: NoticeEvent['notice'], side: Side, detail: string): void {
  const { sink, connection, now } = context;
  if (sink.admitting) sink.emit({ kind: 'notice', time: now, connection, notice, side, detail });
}

export function hostChange(name: string, before: string, after: string): string {
  return `${name} was changed from ${before} to ${after} (--keep-host)`;
}
