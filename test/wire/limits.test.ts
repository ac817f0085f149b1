import { brotliCompressSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { encodeLiterals } from '../../collector/wire/hpack.ts';
import { PREFACE } from '../../collector/wire/http2-frames.ts';
import { openCapture, START } from '../support/capture.ts';
import { A2A_HEADERS, rpcResult, sendBody, task } from '../support/servers.ts';
import { chunk, frame, ok, post, STREAM_HEAD } from './transcripts.ts';

const DONE = rpcResult(task('t', 'COMPLETED', 'done'));

async function read(limits, ...turns) {
  const capture = openCapture({ limits });
  const reader = capture.connect();
  turns.forEach((bytes, index) => reader.push(index % 2 ? 'server' : 'client', Buffer.from(bytes), START));
  reader.closed('server', START);
  expect(capture.sink.usedBytes).toBe(0);
  return capture;
}

test('a body past the limit keeps a marked prefix, and the next call is read', async () => {
  const large = sendBody('x'.repeat(5000));
  const capture = await read({ bodyBytes: 1000 }, post(large), ok(DONE), post(sendBody('next')));
  const [request, , next] = capture.entries();
  expect(request.record).toMatchObject({
    protocol: 'a2a',
    cut: true,
    size: large.length,
    unreadable: expect.stringContaining('--max-body'),
  });
  expect(Buffer.from(request.raw).toString()).toBe(large.slice(0, 1000));
  expect(next.record.text).toBe('next');
});

test.each([
  ['gzip', gzipSync(Buffer.alloc(50_000_000, ' ')), /once decompressed \(--max-body\)/],
  ['gzip', Buffer.from('not gzip at all'), /not valid gzip/],
  ['zstd', zstdCompressSync(Buffer.alloc(50_000_000, ' ')), /once decompressed \(--max-body\)/],
  ['zstd', Buffer.from('not zstd at all'), /not valid zstd/],
  ['compress', Buffer.from('anything'), /"compress" is not supported/],
])('an answer in %s that cannot be opened says why', async (encoding, body, reason) => {
  const capture = openCapture({ limits: { bodyBytes: 100_000 } });
  capture.exchange({ headers: A2A_HEADERS, body: sendBody('hi') }, { headers: { 'content-encoding': encoding }, body });
  expect(capture.records()[1].unreadable).toMatch(reason);
});

test('an event stream that expands past the limit stops being read, and says so', async () => {
  const head = STREAM_HEAD.replace('\r\n', '\r\nContent-Encoding: gzip\r\n');
  const answer = Buffer.concat([Buffer.from(head), chunk(gzipSync(Buffer.alloc(50_000_000, '\n')))]);
  const capture = await read({ bodyBytes: 100_000 }, post(sendBody('hi', 'm', 'SendStreamingMessage')), answer);
  expect(capture.records().at(-1)).toMatchObject({
    ended: 'capture-ended',
    message: expect.stringContaining('--max-body'),
  });
});

test.each([
  ['br', brotliCompressSync],
  ['zstd', zstdCompressSync],
])('an event stream in %s is read once it ends', async (encoding, compress) => {
  const head = STREAM_HEAD.replace('\r\n', `\r\nContent-Encoding: ${encoding}\r\n`);
  const answer = Buffer.concat([Buffer.from(head), chunk(compress(`data: ${DONE}\n\n`)), Buffer.from('0\r\n\r\n')]);
  const capture = await read({}, post(sendBody('hi', 'm', 'SendStreamingMessage')), answer);
  expect(capture.records()[1]).toMatchObject({ type: 'event', text: 'done' });
});

test('JSON is read up to its depth limit and refused past it, whatever brackets its strings hold', async () => {
  const nested = (depth) =>
    sendBody('[{'.repeat(300)).replace(
      '"role"',
      `"metadata":{"a":${'['.repeat(depth - 4)}${']'.repeat(depth - 4)}},"role"`,
    );
  const capture = await read({}, post(nested(200)), ok(DONE), post(nested(201)), ok(DONE), post(nested(1_000_000)));
  const requests = capture.records().filter(({ type }) => type === 'request');
  expect(requests.map(({ unreadable }) => unreadable)).toEqual([
    undefined,
    expect.stringContaining('200 levels'),
    expect.stringContaining('--max-depth'),
  ]);
});

test('headers past the limit are refused with a finding', async () => {
  const capture = await read({ headerBytes: 2000 }, post(sendBody('hi'), `X-Large: ${'x'.repeat(3000)}\r\n`));
  expect(capture.records()).toMatchObject([
    { type: 'finding', findings: [{ message: expect.stringContaining('--max-headers') }] },
  ]);
});

test('a malformed message is kept as a labelled raw record', async () => {
  const broken = sendBody('hi').slice(0, -9);
  const [{ record, raw }] = (await read({}, post(broken), ok(DONE))).entries();
  expect(record).toMatchObject({
    protocol: 'a2a',
    text: broken,
    unreadable: expect.stringContaining('not valid JSON'),
  });
  expect(Buffer.from(raw).toString()).toBe(broken);
});

test('an event that the stream never finished does not change the state', async () => {
  const answer = Buffer.concat([
    Buffer.from(STREAM_HEAD),
    chunk(`data: ${rpcResult(task('t', 'WORKING'))}\n\ndata: ${DONE}\n`),
  ]);
  const capture = await read({}, post(sendBody('hi', 'm', 'SendStreamingMessage')), answer);
  expect(capture.records().at(-1).ended).toBe('server-closed');
  expect(capture.intents()).toMatchObject([{ intentId: 't', state: 'working', incomplete: true }]);
});

test('hundreds of large bodies at once stay within the budget, and each is stored or counted', async () => {
  const budgetBytes = 4_000_000;
  const capture = openCapture({ limits: { budgetBytes } });
  const readers = Array.from({ length: 300 }, () => capture.connect());
  const request = Buffer.from(post(sendBody('x'.repeat(500_000))));
  for (let offset = 0; offset < request.length; offset += 65_536) {
    for (const reader of readers) {
      reader.push('client', request.subarray(offset, offset + 65_536), START);
      expect(capture.sink.usedBytes).toBeLessThanOrEqual(budgetBytes);
    }
  }
  const stored = capture.records();
  expect(stored.length).toBeGreaterThan(0);
  expect(stored.every(({ text }) => text.length === 500_000)).toBe(true);
  expect(stored.length + capture.sink.shedExchanges).toBe(300);
});

test('a stream that loses events marks its intent incomplete', async () => {
  const capture = openCapture();
  const reader = capture.connect();
  const event = chunk(`data: ${rpcResult(task('t', 'WORKING'))}\n\n`);
  reader.push('client', Buffer.from(post(sendBody('hi', 'm', 'SendStreamingMessage'))), START);
  reader.push('server', Buffer.concat([Buffer.from(STREAM_HEAD), event]), START);
  capture.sink.usedBytes = capture.sink.limits.budgetBytes;
  reader.push('server', Buffer.concat([event, event, Buffer.from('0\r\n\r\n')]), START);
  expect(capture.records().at(-1)).toMatchObject({ type: 'response', dropped: 2 });
  expect(capture.intents()[0].incomplete).toBe(true);
});

test('other traffic has no bodies, and Kubernetes probes are not recorded', async () => {
  const capture = openCapture();
  capture.exchange({ method: 'GET', path: '/health', headers: { 'User-Agent': 'kube-probe/1.33' } });
  capture.exchange({ path: '/upload', body: 'private' }, { status: 500, body: 'private too' });
  expect(capture.entries().map(({ record, raw }) => [record.protocol, record.status, raw])).toEqual([
    ['other', undefined, undefined],
    ['other', 500, undefined],
  ]);
  expect(JSON.stringify(capture.records())).not.toContain('private');
});

test("gRPC C-core's raw binary metadata is recorded as base64", async () => {
  const block = encodeLiterals([
    [':method', 'POST'],
    [':path', '/'],
    ['x-bin', '\0\n\xff'],
  ]);
  const [request] = (await read({}, Buffer.concat([PREFACE, frame(1, 5, block)]))).records();
  expect(request.http.headers).toEqual([['x-bin', 'Cv8=']]);
});
