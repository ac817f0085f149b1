import { unescape } from 'node:querystring';
import { UsageError, UserError } from '../model/errors.ts';
import type { Header, TrafficRecord } from '../model/record.ts';
import { containsMask } from '../protocols/masking/marker.ts';
import { pathOf } from '../wire/head.ts';
import type { OutgoingCall } from './call.ts';
import type { Planning } from './plan.ts';

export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** Headers about one hop, or about a body that is sent anew, decompressed. */
const PER_CALL =
  /^(host|connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|content-(length|encoding|md5|digest)|accept-encoding|grpc-(timeout|encoding|accept-encoding|previous-rpc-attempts))$/i;
/** Headers that would make a fresh replay part of the original's trace, or be answered from a cache. */
const PER_INTENT = /^(traceparent|tracestate|b3|x-b3-.*|grpc-trace-bin|x-request-id|(x-)?idempotency-key|x-task-id)$/i;

/** Reads `--to`: a URL, `HOST:PORT`, or a port on this machine. */
export function parseTarget(text: string): URL {
  const written = text
    .trim()
    .replace(/^:?(\d+)$/, 'localhost:$1')
    .replace(/^h2c:/i, 'http:');
  const url = URL.parse(written.includes('://') ? written : `http://${written}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(`"${text}" is not an agent's address. Write it like http://localhost:9000 or localhost:9000.`);
  }
  if (url.username || url.password) {
    throw new UsageError("Keep credentials out of the address: give them with -H 'Authorization: Basic …'.");
  }
  return url;
}

/** Reads `Name: value`. Its errors quote no value, since that is usually a credential. */
export function parseHeader(line: string): Header {
  const colon = line.indexOf(':');
  const [name, value] = [line.slice(0, Math.max(colon, 0)).trim(), line.slice(colon + 1).trim()];
  if (!TOKEN.test(name)) throw new UsageError("Write a header as NAME: VALUE, as in 'Authorization: Bearer abc'.");
  if (!HEADER_VALUE.test(value)) throw new UsageError(`The header ${name} has a character that HTTP cannot carry.`);
  if (containsMask(value)) throw new UsageError(`The header ${name} has a masked value. Give the real one.`);
  return [name, value];
}

export function carrierOf({ transport, http }: TrafficRecord): OutgoingCall['carrier'] {
  if (transport === 'grpc') return 'grpc';
  return http?.version.startsWith('2') ? 'http2' : 'http1';
}

/** The captured headers that still apply to a new call, masked values included. */
export function lastingHeaders(record: TrafficRecord): Header[] {
  const ownedByGrpc = (name: string): boolean =>
    record.transport === 'grpc' && /^(content-type|user-agent)$/i.test(name);
  return (record.http?.headers ?? []).filter(
    ([name, value]) => TOKEN.test(name) && HEADER_VALUE.test(value) && !PER_CALL.test(name) && !ownedByGrpc(name),
  );
}

/** The captured target in origin form, so that it cannot name another host. */
export function targetOf({ http }: TrafficRecord): string {
  const target = (http?.path ?? '/').replace(/^[a-z][\w+.-]*:\/\/[^/?]*/i, '');
  const escaped = target.replace(/[^\x21-\x7e]+/g, (text) =>
    Buffer.from(text, 'latin1').toString('hex').replace(/../g, '%$&'),
  );
  return escaped.startsWith('/') ? escaped : `/${escaped}`;
}

export function originOf({ upstream }: Pick<TrafficRecord, 'upstream'>): string {
  const url = URL.parse(upstream ?? '');
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  throw new UserError('The capture does not say where this call went. Name the agent with --to.');
}

/** A captured request without its body, addressed anew. `own` are headers that the replay has made itself. */
export function addressCall(record: TrafficRecord, planning: Planning, own: readonly Header[] = []): OutgoingCall {
  const method = record.http?.method ?? 'POST';
  if (!TOKEN.test(method) || method === 'CONNECT') throw new UserError('The captured request has no usable method.');
  return {
    name: record.method ?? method,
    origin: planning.to?.origin ?? originOf(record),
    carrier: carrierOf(record),
    method,
    path: record.transport === 'grpc' ? targetOf(record) : withQuery(targetOf(record), planning),
    headers: headersFor(record, planning, own),
  };
}

function headersFor(record: TrafficRecord, planning: Planning, own: readonly Header[]): Header[] {
  const isAmong = (headers: readonly Header[], name: string): boolean =>
    headers.some(([other]) => other.toLowerCase() === name.toLowerCase());
  const added = [...own.filter(([name]) => !isAmong(planning.headers, name)), ...planning.headers];
  const kept = lastingHeaders(record).filter(([name, value]) => {
    if (isAmong(added, name) || (planning.mode !== 'exact' && PER_INTENT.test(name))) return false;
    if (!containsMask(value)) return true;
    planning.note(
      `The header ${name} was masked when captured, so it is left out. Supply it with -H '${name}: VALUE'.`,
    );
    return false;
  });
  // As with curl, a header with no value removes one.
  return [...kept, ...added.filter(([name, value]) => value !== '' && !/^content-length$/i.test(name))];
}

function withQuery(target: string, { query, to, note }: Planning): string {
  const path = pathOf(target);
  const given = [...(to?.searchParams ?? []), ...query];
  const kept = target
    .slice(path.length + 1)
    .split('&')
    .filter((pair) => {
      const name = unescape(pair.split('=', 1)[0] ?? '');
      if (pair === '' || given.some(([other]) => other === name)) return false;
      if (!containsMask(pair)) return true;
      note(
        `The query parameter ${name} was masked when captured, so it is left out. Supply it with --query '${name}=VALUE'.`,
      );
      return false;
    });
  const pairs = [...kept, ...(given.length > 0 ? [new URLSearchParams(given).toString()] : [])];
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

/**
 * Moves a call under the path of `--to`, when that has one. `route` matches the end of a path that the protocol
 * fixes; what comes before it is the agent's own base.
 */
export function rebase(call: OutgoingCall, to: URL | undefined, route: RegExp): OutgoingCall {
  let { path } = call;
  if (to && to.pathname !== '/' && call.carrier !== 'grpc') {
    const fixed = route.exec(pathOf(path))?.[0];
    const base = fixed === undefined ? to.pathname : to.pathname.replace(route, '').replace(/\/$/, '') + fixed;
    path = base + path.slice(pathOf(path).length);
  }
  if (containsMask(path)) throw new UserError('The captured path held a credential. Give the whole URL with --to.');
  return { ...call, path };
}

/** The bytes that `--exact` sends. */
export function capturedBody({ record, raw }: { record: TrafficRecord; raw?: Uint8Array }): Buffer {
  refuseCut(record);
  if (raw) return Buffer.from(raw);
  if (!record.size) return Buffer.alloc(0);
  const why = record.masked
    ? 'held a credential or a repeated key, so its bytes were not stored'
    : 'is not in the capture';
  throw new UserError(`The request's body ${why}. Replay it fresh, and supply what was masked with --set.`);
}

export function refuseCut({ cut, unreadable }: TrafficRecord): void {
  if (cut) throw new UserError(`The request was not captured whole (${unreadable}), and a part is never sent.`);
}
