import { STATUS_CODES } from 'node:http';
import { codeOf } from '../../model/errors.ts';
import type { Connection, Side } from '../../wire/events.ts';
import { notify } from '../../wire/reader.ts';
import type { WireSink } from '../../wire/sink.ts';
import { now } from './clock.ts';

/** A socket or TLS error as its code and one line. */
export function describeError(error: Error): string {
  // Node reports one error for each address that it tried.
  const first = error instanceof AggregateError ? (error.errors[0] as Error) : error;
  // OpenSSL's message is a line of its error stack, with the reason as the fifth field.
  const reason = /error:[\dA-F]+:SSL routines:[^:]*:([^:]+)/.exec(first.message)?.[1];
  const said = reason ?? first.message;
  const code = reason ? `ERR_SSL_${reason.toUpperCase().replaceAll(' ', '_')}` : codeOf(first);
  return code === undefined || said.includes(code) ? said : `${code}: ${said}`;
}

/** `side` is the peer of the handshake that failed. */
export function reportHandshake(sink: WireSink, connection: Connection, side: Side, reason: string): void {
  notify({ sink, connection, now: now() }, 'tls', side, reason);
}

/** The debugger's own answer, after which it closes the connection. */
export function errorResponse(status: number, text: string, method?: string): string {
  const body = `${text}\n`;
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`,
    'Content-Type: text/plain; charset=utf-8',
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Server: a2a-debugger',
    'Connection: close',
  ];
  return `${head.join('\r\n')}\r\n\r\n${method === 'HEAD' ? '' : body}`;
}
