import type { Limits } from '../../model/limits.ts';
import type { Header, Outcome } from '../../model/record.ts';
import { BodyCollector } from '../../wire/body-collector.ts';
import { NO_BODY, type Body, type Side, type WireEvent } from '../../wire/events.ts';
import { GrpcSplitter, isGrpc } from '../../wire/grpc.ts';
import { formatHeaders, formatRequestHead, formatResponseHead, headerValue } from '../../wire/head.ts';
import { WireSink } from '../../wire/sink.ts';
import { isEventStream, SseSplitter } from '../../wire/sse.ts';
import { answerOf, bodyOf } from './bodies.ts';
import type { HarBody, HarEntry, HarPairs } from './entry.ts';

/** A HAR file does not say who called. */
const UNKNOWN_CLIENT = 'client:0';
/** `ERR_FAILED` is all that Chrome says of a call that it blocked for CORS. */
const BY_BROWSER = /ABORTED|BLOCKED|ERR_FAILED/;
const NEVER_CONNECTED = /REFUSED|NOT_RESOLVED|UNREACHABLE|DISCONNECTED|CONNECTION_TIMED_OUT|ERR_(?:SSL|CERT)|connect/;

/** The wire events of one entry, in order. There are none for an address that is not HTTP, such as a `data:` URL. */
export function eventsOf(entry: HarEntry, exchange: number, limits: Limits): WireEvent[] {
  const { request, response } = entry;
  if (!/^https?:/i.test(request.url)) return [];
  const url = URL.parse(request.url);
  if (!url) throw new Error('the field "request.url" is not a URL');
  const startedAt = Date.parse(entry.startedDateTime);
  const endedAt = startedAt + Math.max(0, entry.time ?? 0);
  const respondedAt = Math.max(startedAt, endedAt - Math.max(0, entry.timings?.receive ?? 0));
  const connection = {
    id: exchange,
    client: entry._client ?? UNKNOWN_CLIENT,
    upstream: url.origin,
    direction: entry._direction ?? 'inbound',
  };

  const half = (side: Side, headers: Header[], content: HarBody | null | undefined, size: number, time: number) => {
    const type = headerValue(headers, 'content-type');
    const body = bodyOf(content, size);
    const Splitter = isGrpc(type) ? GrpcSplitter : side === 'server' && isEventStream(type) ? SseSplitter : undefined;
    if (!Splitter) return { body: withinLimit(body, limits), items: [], lost: false };
    const items: WireEvent[] = [];
    const splitter = new Splitter(new BodyCollector(new WireSink(limits, () => undefined)), (item, compressed) => {
      const offset = content?._itemOffsetsMs?.[items.length];
      const at = offset === undefined ? time : Math.min(endedAt, Math.max(time, startedAt + offset));
      items.push({ kind: 'item', exchange, time: at, side, body: item, compressed });
    });
    splitter.push(body.bytes);
    splitter.finish();
    return { body: NO_BODY, items, lost: body.cut !== undefined };
  };

  const requestHeaders = headersOf(request.headers, request.postData);
  if (headerValue(requestHeaders, 'host') === undefined) requestHeaders.unshift(['host', url.host]);
  // Chrome's `bodySize` is that of the text in UTF-8, and 0 for a body that it did not keep.
  const sentSize = Number(headerValue(requestHeaders, 'content-length')) || (request.bodySize ?? 0);
  const sent = half('client', requestHeaders, request.postData, sentSize, startedAt);
  const head = formatRequestHead(request.method, url.pathname + url.search, versionOf(request), requestHeaders);
  const events: WireEvent[] = [{ kind: 'request', exchange, time: startedAt, connection, head, body: sent.body }];

  const answered = response.status >= 100;
  const responseHeaders = headersOf(response.headers, response.content);
  const content = answerOf(entry, startedAt);
  const received = half('server', responseHeaders, content, answered ? (content.size ?? 0) : 0, respondedAt);
  const responseHead = formatResponseHead(response.status, versionOf(response), responseHeaders);
  const answer: WireEvent[] = [
    { kind: 'response', exchange, time: respondedAt, head: responseHead, body: received.body },
  ];
  const failure = response._error ?? response._failureText;
  const lost = sent.lost || received.lost;
  return events.concat(sent.items, answered ? answer : [], answered ? received.items : [], {
    kind: 'end',
    exchange,
    time: endedAt,
    outcome: entry._ended ?? (lost ? 'capture-ended' : outcomeOf(failure, answered)),
    detail: failure ?? (lost ? 'the HAR file does not hold all of this stream' : undefined),
    trailers: response._trailers && formatHeaders(headersOf(response._trailers)),
  });
}

/** A HAR file holds bodies decompressed, and HTTP/2's pseudo-headers among the others. */
function headersOf(pairs: HarPairs, body?: HarBody | null): Header[] {
  const headers = pairs
    .filter(({ name }) => !name.startsWith(':') && name.toLowerCase() !== 'content-encoding')
    .map(({ name, value }): Header => [name, value]);
  if (body?.text && body.mimeType && headerValue(headers, 'content-type') === undefined) {
    headers.push(['content-type', body.mimeType]);
  }
  return headers;
}

function versionOf({ httpVersion }: { httpVersion?: string | null }): string {
  const [, version = '1.1'] = /^(?:http\/|h)(1\.[01]|[23])/i.exec(httpVersion ?? '') ?? [];
  return version;
}

function withinLimit(body: Body, { bodyBytes }: Limits): Body {
  return body.bytes.length > bodyBytes ? { ...body, bytes: body.bytes.subarray(0, bodyBytes), cut: 'limit' } : body;
}

function outcomeOf(error: string | null | undefined, answered: boolean): Outcome {
  if (!error) return answered ? 'complete' : 'capture-ended';
  if (BY_BROWSER.test(error)) return 'client-closed';
  return !answered && NEVER_CONNECTED.test(error) ? 'upstream-down' : 'server-closed';
}
