// An OTLP/HTTP receiver. It reads protobuf by the field numbers of opentelemetry-proto 1.x, with none of the exporter's code.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import protobuf from 'protobufjs';

const { root } = protobuf.parse(`syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated Pair attributes = 1; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
    fixed64 start = 7; fixed64 end = 8; repeated Pair attributes = 9; repeated Event events = 11;
    repeated Link links = 13; Status status = 15;
  }
  message Event { string name = 2; repeated Pair attributes = 3; }
  message Link { bytes span_id = 2; repeated Pair attributes = 4; }
  message Status { string message = 2; int32 code = 3; }
  message Pair { string key = 1; Value value = 2; }
  message Value { oneof kind { string text = 1; bool flag = 2; int32 whole = 3; double real = 4; List list = 5; } }
  message List { repeated Value values = 1; }`);

const hex = (bytes) => Buffer.from(bytes).toString('hex');
const plain = (value) => (value.kind === 'list' ? value.list.values.map(plain) : value[value.kind]);
const attributesOf = ({ attributes }) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));

function spansOf(body) {
  return root
    .lookupType('Request')
    .decode(body)
    .resourceSpans.flatMap(({ resource, scopeSpans }) =>
      scopeSpans
        .flatMap(({ spans }) => spans)
        .map((span) => ({
          ...{ traceId: hex(span.traceId), spanId: hex(span.spanId), parentSpanId: hex(span.parentSpanId) },
          name: span.name,
          kind: ['', 'internal', 'server', 'client'][span.kind],
          durationMs: Number(BigInt(span.end.toString()) - BigInt(span.start.toString())) / 1e6,
          failed: span.status?.code === 2,
          attributes: attributesOf(span),
          events: span.events.map((event) => ({ name: event.name, ...attributesOf(event) })),
          links: span.links.map((link) => ({ spanId: hex(link.spanId), ...attributesOf(link) })),
          resource: attributesOf(resource),
        })),
    );
}

/** With `answers: false` it takes connections and never answers. */
export async function startOtlpReceiver({ answers = true } = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    if (answers) response.setHeader('content-type', 'application/x-protobuf').end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    spans: () => requests.flatMap(({ body }) => spansOf(body)),
    close: () => void server.close().closeAllConnections(),
  };
}
