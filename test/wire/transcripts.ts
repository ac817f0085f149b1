import { once } from 'node:events';
import { connect, createServer as createHttp2Server } from 'node:http2';
import { createServer } from 'node:net';
import { constants, createGzip, gzipSync } from 'node:zlib';
import { A2A_HEADERS, dial, rpcResult, sendBody, serve, task } from '../support/servers.ts';

/** A transcript is the turns of one connection: `[side, bytes]`. */
const client = (...parts) => ['client', Buffer.concat(parts.map((part) => Buffer.from(part)))];
const server = (...parts) => ['server', client(...parts)[1]];

export function post(body, extra = '') {
  return `POST /rpc HTTP/1.1\r\nHost: tap\r\nContent-Type: application/json\r\nA2A-Version: 1.0\r\n${extra}Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}

export function ok(body) {
  return `HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}

export function chunk(data) {
  return Buffer.concat([
    Buffer.from(`${Buffer.byteLength(data).toString(16)}\r\n`),
    Buffer.from(data),
    Buffer.from('\r\n'),
  ]);
}

export const STREAM_HEAD = 'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n';
const done = (id, text) => rpcResult(task(id, 'COMPLETED', text));
const piece = (text, append) =>
  rpcResult({
    artifactUpdate: { taskId: 't', contextId: 'context', artifact: { artifactId: 'a', parts: [{ text }] }, append },
  });
const EVENTS = [
  rpcResult(task('t', 'WORKING')),
  piece('上', false),
  piece('海', true),
  rpcResult({ statusUpdate: { taskId: 't', contextId: 'context', status: { state: 'TASK_STATE_COMPLETED' } } }),
];
const streamCall = client(post(sendBody('go', 'm', 'SendStreamingMessage')));
const STREAMED = ['go', undefined, '上', '海', undefined, undefined];

async function flushedGzip(texts) {
  const gzip = createGzip();
  const pieces = [];
  for (const text of texts) {
    gzip.write(text);
    await new Promise((resolve) => gzip.flush(constants.Z_SYNC_FLUSH, resolve));
    pieces.push(gzip.read(gzip.readableLength));
  }
  return pieces;
}

/** What nghttp2 really sends, with padding, CONTINUATION frames, a smaller header table and interleaved streams. */
async function recordHttp2() {
  const options = { paddingStrategy: 2, maxSendHeaderBlockLength: 100_000, settings: { headerTableSize: 256 } };
  const agent = createHttp2Server(options).on('stream', (stream, headers) => {
    stream.resume().on('end', () => {
      stream.additionalHeaders({ ':status': 103 });
      stream.respond({ 'content-type': 'application/json' }, { waitForTrailers: true });
      stream
        .on('wantTrailers', () => stream.sendTrailers({ 'x-sum': '1' }))
        .end(done(`task-${headers['x-n']}`, `answer ${headers['x-n']}`));
    });
  });
  const agentPort = await serve(agent);
  const turns = [];
  const recorder = createServer(async (near) => {
    const far = await dial(agentPort);
    near.on('data', (bytes) => turns.push(['client', bytes])).pipe(far);
    far.on('data', (bytes) => turns.push(['server', bytes])).pipe(near);
  });
  const session = connect(`http://127.0.0.1:${await serve(recorder)}`, options);
  for (const n of [1, 2]) {
    const headers = {
      ':method': 'POST',
      ':path': '/rpc',
      ...A2A_HEADERS,
      'x-n': n,
      'x-large': n === 1 ? '~'.repeat(17_000) : 'small',
    };
    await once(
      session
        .request(headers)
        .end(sendBody(`question ${n}`, `m${n}`))
        .resume(),
      'close',
    );
  }
  session.destroy();
  return turns.slice();
}

export function frame(type, flags, payload) {
  const header = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, type === 4 ? 0 : 1]);
  header.writeUIntBE(payload.length, 0, 3);
  return Buffer.concat([header, Buffer.from(payload)]);
}

const gzipped = gzipSync(done('t', 'squeezed'));

/** Each with the `text` of its records, in order. */
export const TRANSCRIPTS = {
  'pipelined calls': {
    turns: [
      client(post(sendBody('one', 'm1')), '\r\n', post(sendBody('two', 'm2'))),
      server(ok(done('t1', 'é')), ok(done('t2', '二'))),
    ],
    texts: ['one', 'two', 'é', '二'],
  },
  '100 Continue, chunk extensions and trailers': {
    turns: [
      client(
        'POST / HTTP/1.1\r\nHost: tap\r\nExpect: 100-continue\r\nA2A-Version: 1.0\r\nTransfer-Encoding: chunked\r\n\r\n',
      ),
      server('HTTP/1.1 100 Continue\r\n\r\n'),
      client(chunk(sendBody('one', 'm')), '0;last\r\n\r\n'),
      server('HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n', chunk(done('t', 'two')), '0\r\nX-Sum: 1\r\n\r\n'),
    ],
    texts: ['one', 'two'],
  },
  'HEAD, 204 and 304 before a call': {
    turns: [
      client(
        'HEAD / HTTP/1.1\r\nHost: tap\r\n\r\nGET /a HTTP/1.1\r\nHost: tap\r\n\r\nGET /b HTTP/1.1\nHost: tap\n\n',
        post(sendBody('one', 'm')),
      ),
      server(
        'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nHTTP/1.1 204\r\n\r\nHTTP/1.1 304 X\r\nContent-Length: 9\r\n\r\n',
        ok(done('t', 'two')),
      ),
    ],
    texts: [undefined, undefined, undefined, 'one', undefined, undefined, undefined, 'two'],
  },
  'a gzipped body that ends at the close': {
    turns: [client(post(sendBody('one', 'm'))), server('HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n', gzipped)],
    texts: ['one', 'squeezed'],
  },
  'an event stream with a byte-order mark and every kind of line end': {
    turns: [
      streamCall,
      server(
        STREAM_HEAD,
        chunk(
          `\ufeffdata: ${EVENTS[0]}\n\n: ping\r\n\r\ndata:${EVENTS[1]}\r\n\r\nid: 1\rdata: ${EVENTS[2]}\r\rdata: ${EVENTS[3].replace(',', ',\ndata: ')}\n\n`,
        ),
        '0\r\n\r\n',
      ),
    ],
    texts: STREAMED,
  },
  'a gzipped event stream': {
    turns: [
      streamCall,
      server(
        STREAM_HEAD.replace('\r\n', '\r\nContent-Encoding: gzip\r\n'),
        ...(await flushedGzip(EVENTS.map((event) => `data: ${event}\n\n`))).map(chunk),
        '0\r\n\r\n',
      ),
    ],
    texts: STREAMED,
  },
  'an upgrade to WebSocket': {
    turns: [
      client('GET /ws HTTP/1.1\r\nHost: tap\r\nUpgrade: websocket\r\n\r\n'),
      server('HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n\x01hello'),
      client('\x01GET'),
    ],
    texts: [undefined, undefined],
  },
  'an upgrade to HTTP/2': {
    turns: [
      client(post(sendBody('one', 'm'), 'Upgrade: h2c\r\n')),
      server('HTTP/1.1 101 Switching\r\nUpgrade: h2c\r\n\r\n', frame(4, 0, []), frame(1, 4, [0x88])),
      client('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n', frame(4, 0, [])),
      server(frame(0, 1, Buffer.from(done('t', 'two')))),
    ],
    texts: ['one', 'two'],
  },
  'HTTP/2 from nghttp2': { turns: await recordHttp2(), texts: ['question 1', 'answer 1', 'question 2', 'answer 2'] },
};
