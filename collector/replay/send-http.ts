import { request as httpRequest, type IncomingMessage } from 'node:http';
import { connect, constants } from 'node:http2';
import { request as httpsRequest } from 'node:https';
import type { Readable } from 'node:stream';
import { codeOf } from '../model/errors.ts';
import type { Header } from '../model/record.ts';
import { headerValue } from '../wire/head.ts';
import type { OutgoingCall } from './call.ts';
import type { Tape } from './recorder.ts';
import type { TlsSettings } from './tls.ts';

const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$|CERT|TLS|SSL|SIGNATURE/;

/** Node's own clients keep header order and case, and follow no redirect. Returns the way to hang up. */
export function sendHttp(call: OutgoingCall, tls: TlsSettings, tape: Tape): () => void {
  const { body = Buffer.alloc(0) } = call;
  const headers = [...call.headers];
  if (headerValue(headers, 'host') === undefined) headers.unshift(['Host', new URL(call.origin).host]);
  if (body.length > 0 || call.method !== 'GET') headers.push(['Content-Length', String(body.length)]);
  tape.request(headers);
  tape.data('client', body);
  tape.requestEnded();
  return (call.carrier === 'http2' ? overHttp2 : overHttp1)({ ...call, headers, body }, tls, tape);
}

function overHttp1({ origin, method, path, headers, body }: OutgoingCall, tls: TlsSettings, tape: Tape): () => void {
  const send = origin.startsWith('https:') ? httpsRequest : httpRequest;
  // A connection of its own: one that is reused can be closed by the agent just as a request goes out.
  const request = send(origin, { method, path, headers: headers.flat(), agent: false, ...tls });
  request.on('response', (response: IncomingMessage) => {
    tape.response(response.statusCode ?? 0, pairs(response.rawHeaders));
    readBody(response, tape);
  });
  request.on('error', (error) => fail(error, tape));
  request.on('upgrade', (_, socket) => {
    socket.destroy();
    tape.end('server-closed', 'the agent switched protocols');
  });
  request.end(body);
  return () => request.destroy();
}

function overHttp2({ origin, method, path, headers, body }: OutgoingCall, tls: TlsSettings, tape: Tape): () => void {
  const fields = new Map<string, string>([
    [':method', method],
    [':path', path],
  ]);
  for (const [written, value] of headers) {
    const name = written.toLowerCase().replace(/^host$/, ':authority');
    fields.set(name, fields.has(name) ? `${fields.get(name)}, ${value}` : value);
  }
  const session = connect(origin, tls).on('error', (error: Error) => fail(error, tape));
  const stream = session.request(Object.fromEntries(fields), { endStream: false });
  stream.on('response', ({ [constants.HTTP2_HEADER_STATUS]: status, ...received }) => {
    const answered = Object.entries(received).flatMap(([name, value]) =>
      [value ?? []].flat().map((one): Header => [name, one]),
    );
    tape.response(Number(status), answered);
    readBody(stream, tape, () => !stream.rstCode);
  });
  stream.on('error', (error: Error) => fail(error.cause instanceof Error ? error.cause : error, tape));
  stream.on('close', () => {
    tape.end('server-closed');
    session.destroy();
  });
  stream.end(body);
  return () => session.destroy();
}

function readBody(body: Readable, tape: Tape, isWhole = (): boolean => true): void {
  body.on('data', (chunk: Buffer) => tape.data('server', chunk));
  body.on('end', () => (isWhole() ? tape.responseEnded() : tape.end('server-closed')));
  body.on('error', (error) => fail(error, tape));
}

function fail(error: Error, tape: Tape): void {
  const code = codeOf(error) ?? error.message;
  tape.end(NEVER_CONNECTED.test(code) ? 'upstream-down' : 'server-closed', code);
}

function pairs(flat: readonly string[]): Header[] {
  return flat.flatMap((name, index): Header[] => (index % 2 === 0 ? [[name, flat[index + 1] ?? '']] : []));
}
