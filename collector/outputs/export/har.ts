import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import { createRequire } from 'node:module';
import { printable } from '../../model/printable.ts';
import type { Header, HttpDetails, TrafficRecord } from '../../model/record.ts';
import { queryOf } from '../../protocols/a2a/request-line.ts';
import { formatEventData, frameGrpcMessage } from '../../wire/framing.ts';
import { isGrpc } from '../../wire/grpc.ts';
import { headerValue } from '../../wire/head.ts';
import { isEventStream } from '../../wire/sse.ts';
import type { StoreReader } from '../store/reader.ts';

const MASKED = 'A body that held a credential or a repeated key is not stored. Its masked content is in _payloads.';

interface Part {
  record: TrafficRecord;
  raw: Buffer | undefined;
}

/** HAR 1.2, with an entry for each exchange. Fields that start with `_` are ours, as the format allows. */
export function* harPieces(reader: StoreReader, ids: number[]): Generator<string> {
  const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string };
  yield `{"log":{"version":"1.2","creator":${JSON.stringify({ name: 'a2a-debugger', version })},"entries":[`;
  let separator = '';
  for (const id of ids) {
    if (reader.database.number('SELECT exchange FROM records WHERE id = ?', id) !== id) continue;
    const [request, ...rest] = reader.exchangeIds(id).flatMap((member) => {
      const stored = reader.record(member);
      return stored ? [{ record: stored.record, raw: reader.raw(member) }] : [];
    });
    if (!request?.record.http) continue;
    yield `${separator}\n${printable(JSON.stringify(harEntry(request, request.record.http, rest)))}`;
    separator = ',';
  }
  yield '\n]}}\n';
}

function harEntry(request: Part, http: HttpDetails, rest: Part[]): object {
  const { time, upstream = '', client, direction } = request.record;
  const response = rest.find(({ record }) => record.type === 'response')?.record;
  const sent = [request, ...rest.filter(({ record }) => record.side === 'client')];
  const received = rest.filter(({ record }) => record.side !== 'client');
  const offsetOf = ({ record }: Part): number => Date.parse(record.time) - Date.parse(time);
  const totalMs = response?.durationMs ?? offsetOf(rest.at(-1) ?? request);
  const waitMs = Math.min(totalMs, received.length > 1 && received[0] ? offsetOf(received[0]) : totalMs);
  const path = http.path ?? '/';
  const requestType = headerValue(http.headers, 'content-type') ?? '';
  const grpc = isGrpc(requestType);
  // The head of a stream is recorded at its end.
  const streamType = grpc ? requestType : 'text/event-stream';
  const answerHeaders: Header[] =
    response?.http?.headers ?? (received.length > 0 && !response ? [['content-type', streamType]] : []);
  const status = response ? (response.status ?? 0) : received.length > 0 ? 200 : 0;
  const { size: requestSize, ...postData } = harBody(sent, requestType, offsetOf);
  const content = harBody(received, headerValue(answerHeaders, 'content-type') ?? '', offsetOf);
  return {
    startedDateTime: time,
    time: totalMs,
    request: {
      method: http.method,
      url: path.startsWith('/') ? upstream + path : path,
      ...harHead(http.version, http.headers),
      queryString: pairs([...(queryOf(path) ?? [])]),
      postData: requestSize > 0 ? postData : undefined,
      bodySize: requestSize,
    },
    response: {
      status,
      statusText: STATUS_CODES[status] ?? '',
      ...harHead(response?.http?.version ?? http.version, answerHeaders),
      content,
      redirectURL: headerValue(answerHeaders, 'location') ?? '',
      bodySize: content.size,
      _trailers: response?.http?.trailers && pairs(response.http.trailers),
      _error: response?.ended && response.error?.message,
    },
    cache: {},
    timings: { send: 0, wait: waitMs, receive: totalMs - waitMs },
    _client: client,
    _direction: direction,
    _ended: response ? response.ended : 'capture-ended',
  };
}

function harHead(version: string, headers: Header[]): object {
  return { httpVersion: `HTTP/${version}`, cookies: [], headers: pairs(headers), headersSize: -1 };
}

function pairs(headers: Header[]): object[] {
  return headers.map(([name, value]) => ({ name, value }));
}

/** A body, or the items of a stream framed as they were. */
function harBody(
  parts: Part[],
  mimeType: string,
  offsetOf: (part: Part) => number,
): { size: number; [field: string]: unknown } {
  const frame = isGrpc(mimeType) ? frameGrpcMessage : isEventStream(mimeType) ? serverSentEvent : undefined;
  const kept = parts.flatMap((part) => (part.raw ? [{ ...part, raw: part.raw }] : []));
  const lost = parts.filter(({ record, raw }) => !raw && record.masked);
  const bytes = Buffer.concat(kept.map(({ raw }) => frame?.(raw) ?? raw));
  const whole = parts.every(({ record, raw }) => (raw ? !record.cut : !record.size));
  return {
    size: whole
      ? bytes.length
      : Math.max(
          bytes.length + 1,
          parts.reduce((sum, { record }) => sum + (record.size ?? 0), 0),
        ),
    mimeType,
    ...(isUtf8(bytes) && frame !== frameGrpcMessage
      ? { text: bytes.toString() }
      : { text: bytes.toString('base64'), encoding: 'base64' }),
    comment: lost.length > 0 ? MASKED : undefined,
    _payloads: lost.length > 0 ? lost.map(({ record }) => record.payload ?? record.text) : undefined,
    _incomplete: whole ? undefined : true,
    _itemOffsetsMs: frame && kept.map(offsetOf),
  };
}

function serverSentEvent(data: Buffer): Buffer {
  return Buffer.from(formatEventData(data.toString('latin1')), 'latin1');
}
