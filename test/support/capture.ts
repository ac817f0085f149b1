import { join } from 'node:path';
import { DEFAULT_LIMITS, DEFAULT_RETENTION } from '../../collector/model/limits.ts';
import { Capture } from '../../collector/pipeline/capture.ts';
import { ConnectionReader } from '../../collector/wire/connection.ts';
import { wholeBody, NO_BODY } from '../../collector/wire/events.ts';
import { formatHeaders, formatRequestHead, formatResponseHead } from '../../collector/wire/head.ts';
import { WireSink } from '../../collector/wire/sink.ts';
import { tempFolder } from './cli.ts';

export const START = Date.parse('2027-01-02T12:00:00Z');

const pairs = (headers = {}) => (Array.isArray(headers) ? headers : Object.entries(headers));
const bytes = (body = '') =>
  typeof body === 'string' || body instanceof Uint8Array ? Buffer.from(body) : Buffer.from(JSON.stringify(body));

/** The whole pipeline in this process, on a new database and a clock that the test sets through `now`. */
export function openCapture({ limits, storeEachEvent = false, ...overrides } = {}) {
  const settings = {
    db: join(tempFolder(), 'capture.db'),
    retention: DEFAULT_RETENTION,
    limits: { ...DEFAULT_LIMITS, ...limits },
    redact: [],
    thresholds: {},
    routes: [],
    ...overrides,
  };
  const capture = new Capture(settings);
  const sink = new WireSink(settings.limits, (event) => {
    capture.accept(event);
    if (storeEachEvent) harness.entries();
  });
  const entries = [];
  const connectionOf = (details) => ({
    id: sink.nextId(),
    client: '127.0.0.1:50000',
    upstream: 'http://127.0.0.1:9000',
    direction: 'inbound',
    ...details,
  });

  const harness = {
    capture,
    sink,
    db: settings.db,
    now: START,
    /** A reader to push raw bytes into. */
    connect: (details) => new ConnectionReader(connectionOf(details), sink),

    /** Opens an exchange, to be driven step by step. With `grpc`, bodies are sent as items. */
    begin({ method = 'POST', path = '/', headers, body, grpc = false }, details) {
      const exchange = sink.nextId();
      const version = grpc ? '2' : '1.1';
      const type = grpc ? [['content-type', 'application/grpc']] : [];
      const emit = (event) => sink.emit({ exchange, time: harness.now, ...event });
      const call = {
        item: (data, side = 'server') => emit({ kind: 'item', side, body: wholeBody(bytes(data)) }),
        respond({ status = 200, headers, body } = {}) {
          emit({
            kind: 'response',
            head: formatResponseHead(status, version, [...type, ...pairs(headers)]),
            body: grpc ? NO_BODY : wholeBody(bytes(body)),
          });
          if (grpc && body !== undefined) call.item(body);
        },
        end: ({
          outcome = 'complete',
          trailers = grpc && outcome === 'complete' ? { 'grpc-status': '0' } : undefined,
          ...rest
        } = {}) => emit({ kind: 'end', outcome, trailers: trailers && formatHeaders(pairs(trailers)), ...rest }),
      };
      const head = formatRequestHead(method, path, version, [...type, ...pairs(headers)]);
      emit({ kind: 'request', connection: connectionOf(details), head, body: grpc ? NO_BODY : wholeBody(bytes(body)) });
      if (grpc && body !== undefined) call.item(body, 'client');
      return call;
    },

    /** One whole exchange. An event stream is given as the response's `body` or `chunks`. */
    exchange(request, { chunks, trailers, ...response } = {}, details) {
      const call = harness.begin(request, details);
      harness.now += 5;
      call.respond(chunks ? { ...response, body: chunks.join('') } : response);
      call.end({ trailers });
    },

    /** Moves the clock on, and lets timed rules fire. */
    wait(ms) {
      capture.tick((harness.now += ms));
    },

    /** Every entry so far, stored. */
    entries() {
      const flushed = capture.flush();
      if (flushed.error) throw flushed.error;
      entries.push(...flushed.entries);
      return entries;
    },
    records: () => harness.entries().map(({ record }) => JSON.parse(JSON.stringify(record))),
    intents: () => [...new Set(harness.entries().flatMap(({ intent }) => intent ?? []))],
    findings: () => harness.records().flatMap(({ findings }) => findings),
  };
  return harness;
}
