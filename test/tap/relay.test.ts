import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { connect, createServer as createHttp2Server } from 'node:http2';
import { createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { freePort, jsonLines, run, start, startTap, tempFolder } from '../support/cli.ts';
import { missing } from '../support/programs.ts';
import {
  A2A_HEADERS,
  call,
  completing,
  dial,
  received,
  rpcResult,
  sendBody,
  serve,
  startAgent,
  task,
} from '../support/servers.ts';
import { chunk, post, STREAM_HEAD } from '../wire/transcripts.ts';

const isResponse = ({ type }) => type === 'response';
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
const addresses = Object.values(networkInterfaces()).flat();

/** A tap in front of a bare socket server. `pair` gives both ends of one relayed connection. */
async function bareTap() {
  const server = createServer({ allowHalfOpen: true });
  const tap = await startTap([await serve(server)]);
  const pair = async () => {
    const [[agent], caller] = await Promise.all([once(server, 'connection'), dial(tap.port)]);
    return { agent, caller };
  };
  return { ...tap, pair };
}

describe('the relay', async () => {
  const tap = await bareTap();

  test('delivers exactly the bytes it got, both ways, HTTP or not', async () => {
    const fragments = [
      post(sendBody('hi')),
      STREAM_HEAD,
      'GET /.well-known/agent-card.json HTTP/1.1\r\n\r\n',
      'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n',
      '0\r\n\r\n',
    ];
    const writes = fc.array(
      fc
        .oneof(fc.uint8Array({ maxLength: 3000, size: 'max' }), fc.constantFrom(...fragments))
        .map((bytes) => Buffer.from(bytes)),
    );
    const property = fc.property(writes, writes, async (up, down) => {
      const { agent, caller } = await tap.pair();
      const arriving = Promise.all([received(agent), received(caller)]);
      for (const [socket, pieces] of [
        [caller, up],
        [agent, down],
      ]) {
        for (const piece of pieces) await new Promise((written) => socket.write(piece, written));
        socket.end();
      }
      expect((await arriving).map(digest)).toEqual([up, down].map((pieces) => digest(Buffer.concat(pieces))));
    });
    await fc.assert(property, { seed: 20270102, numRuns: 60 });
  });

  test.each([
    ['caller', 'agent'],
    ['agent', 'caller'],
  ])('passes on a reset by the %s as a reset', async (from, to) => {
    const ends = await tap.pair();
    ends.caller.write(post(sendBody('hi', `reset-by-${from}`)));
    await once(ends.agent, 'data');
    ends[from].resetAndDestroy();
    expect((await once(ends[to].resume(), 'error'))[0].code).toBe('ECONNRESET');
    const answer = await tap.waitFor((line) => isResponse(line) && line.intentId === `reset-by-${from}`);
    expect(answer.ended).toBe(from === 'caller' ? 'client-closed' : 'server-closed');
  });

  test.each([
    ['caller', 'agent'],
    ['agent', 'caller'],
  ])('holds the %s back while its peer does not read', async (from, to) => {
    const ends = await tap.pair();
    const block = randomBytes(1 << 20);
    const sent = createHash('sha256');
    let blocks = 0;
    // The kernel's buffers fill long before this bound, unless the tap is hoarding what it reads.
    for (let drained = true; drained && blocks < 200; blocks++) {
      sent.update(block);
      if (!ends[from].write(block))
        drained = await once(ends[from], 'drain', { signal: AbortSignal.timeout(300) }).catch(() => false);
    }
    expect(blocks).toBeLessThan(200);
    ends[from].end();
    expect(digest(await received(ends[to]))).toBe(sent.digest('hex'));
    ends[to].end();
  });

  test('records each stream event as it passes, and keeps them when the caller hangs up', async () => {
    const { agent, caller } = await tap.pair();
    caller.write(post(sendBody('hi', 'm', 'SendStreamingMessage')));
    await once(agent, 'data');
    agent.write(
      Buffer.concat([Buffer.from(STREAM_HEAD), chunk(`data: ${rpcResult(task('streamed', 'WORKING', 'so far'))}\n\n`)]),
    );
    await once(caller, 'data');
    await tap.waitFor(({ type, text }) => type === 'event' && text === 'so far');
    caller.destroy();
    await once(agent, 'end');
    agent.end();
    const answer = await tap.waitFor((line) => isResponse(line) && line.intentId === 'streamed');
    expect([answer.ended, answer.error]).toEqual(['client-closed', undefined]);
    expect((await run(['intents', 'streamed', '--db', tap.db])).lines).toMatchObject([
      { state: 'working', text: 'so far' },
    ]);
  });
});

test.skipIf(missing(process.platform === 'linux', '/proc'))(
  'no socket is left open, however connections end',
  async () => {
    const tap = await bareTap();
    const openFiles = () => readdirSync(`/proc/${tap.child.pid}/fd`).length;
    const before = openFiles();
    const endings = ['end', 'destroy', 'resetAndDestroy'];
    for (const [first, second] of [
      ['caller', 'agent'],
      ['agent', 'caller'],
    ]) {
      for (const [one, other] of endings.flatMap((one) => endings.map((other) => [one, other]))) {
        const ends = await tap.pair();
        ends.caller.resume().write(post(sendBody('hi')));
        await once(ends.agent, 'data');
        ends.agent.write(STREAM_HEAD);
        ends[first][one]();
        ends[second][other]();
      }
    }
    await tap.waitForAll(isResponse, 18);
    await vi.waitFor(() => expect(openFiles()).toBeLessThanOrEqual(before), { timeout: 20_000 });
  },
);

describe('with the upstream down', async () => {
  const deadPort = await freePort();
  const tap = await startTap([deadPort]);

  test('an HTTP/1.1 caller gets a 502 that names both, and the request is recorded', async () => {
    const { status, text } = await call(tap.url, { body: sendBody('anyone?') });
    expect([status, text]).toEqual([
      502,
      expect.stringMatching(`a2a-debugger .* http://127.0.0.1:${deadPort}.*ECONNREFUSED`),
    ]);
    await tap.waitFor((line) => line.text === 'anyone?');
    expect(await tap.waitFor(isResponse)).toMatchObject({ status: 502, state: 'failed', ended: 'upstream-down' });
  });

  test('an HTTP/2 connection is closed, and the request is recorded', async () => {
    const session = connect(tap.url).on('error', () => {});
    const stream = session.request({ ':method': 'POST', ...A2A_HEADERS }).on('error', () => {});
    await new Promise((closed) => stream.end(sendBody('hello?', 'over-http2')).resume().on('close', closed));
    expect(await tap.waitFor((line) => isResponse(line) && line.intentId === 'over-http2')).toMatchObject({
      ended: 'upstream-down',
    });
  });
});

test.skipIf(!addresses.some(({ address }) => address === '::1'))(
  'routes listen and dial on IPv6 as on IPv4',
  async () => {
    const [v4, v6] = [await startAgent(), await startAgent(completing, '::1')];
    const tap = await start(['tap', `[::1]:0=${v4}`, `0=[::1]:${v6}`, '--no-ui', '--db', join(tempFolder(), 'db')]);
    for (const { listener } of tap.ready.routes) expect((await call(listener)).status).toBe(200);
    const requests = await tap.waitForAll(({ type }) => type === 'request', 2);
    expect(requests.map(({ from, to }) => [from, to])).toEqual([
      ['[::1]', `localhost:${v4}`],
      ['127.0.0.1', `[::1]:${v6}`],
    ]);
  },
);

describe('for an upstream that is not on loopback', async () => {
  // The name does not look like loopback, and this hook resolves it there.
  const hook = `import dns from 'node:dns'; import { syncBuiltinESMExports } from 'node:module';
    const { lookup } = dns; const local = (name) => (name === 'agent.example' ? '127.0.0.1' : name);
    dns.lookup = (name, ...rest) => lookup(local(name), ...rest);
    const promised = dns.promises.lookup; dns.promises.lookup = (name, ...rest) => promised(local(name), ...rest);
    syncBuiltinESMExports();`;
  const nodeArgs = [`--import=data:text/javascript,${encodeURIComponent(hook)}`];
  const http1 = await startAgent((request, response) => response.end(request.headers.host));
  const options = { maxSendHeaderBlockLength: 100_000, settings: { headerTableSize: 0 } };
  const http2 = await serve(
    createHttp2Server(options, ({ headers }, response) =>
      response.end(`${headers[':authority']} ${headers['x-large'].length}`),
    ),
  );
  const upstreams = [http1, http2].map((port) => `agent.example:${port}`);

  test('Host and :authority name it, and the record says so', async () => {
    const tap = await startTap(upstreams, [], { nodeArgs });
    expect((await call(tap.url)).text).toBe(upstreams[0]);
    const session = connect(tap.urls[1], { ...options, paddingStrategy: 2 });
    for (const length of [10, 40_000, 10]) {
      expect(await readText(session.request({ 'x-large': 'x'.repeat(length) }))).toBe(`${upstreams[1]} ${length}`);
    }
    session.close();
    const requests = await tap.waitForAll(({ type }) => type === 'request', 4);
    expect(requests.map(({ changed }) => changed)).toEqual(
      [0, 1, 1, 1].map((index) => expect.stringContaining(`to ${upstreams[index]}`)),
    );
  });

  test('--keep-host leaves it alone', async () => {
    const tap = await startTap(upstreams, ['--keep-host'], { nodeArgs });
    expect((await call(tap.url)).text).toBe(`127.0.0.1:${tap.port}`);
  });
});

describe('a tap that cannot start says why in one JSON line', async () => {
  const [busy, one, other] = [await startAgent(), await freePort(), await freePort()];
  test.each([
    [[`${busy}=9`], 1, `127.0.0.1:${busy}: the port is in use`],
    [['0=9', '--health', `127.0.0.1:${busy}`], 1, `127.0.0.1:${busy}: the port is in use`],
    [[`${one}=localhost:${one}`], 2, 'points at the debugger itself'],
    [[`${one}=0.0.0.0:${other}`, `${other}=127.0.0.1:${one}`], 2, 'points at the debugger itself'],
    [[`0=127.0.0.1:${one}`, '--proxy', one], 2, 'points at the debugger itself'],
    [['--proxy', '0.0.0.0:0'], 2, 'Use a loopback address'],
    [['8080'], 2, 'needs one "="'],
    [['0=http://user:hunter2@localhost:9/a2a'], 2, '"0=http://…@localhost:9/a2a" has a path or a user'],
    [['0=9', '--max-body', 'lots'], 2, '"lots" is not a size'],
    [['0=9', '--filter', 'state:(failed'], 2, '^'],
    [['0=9', '--keys', 'nowhere.yaml'], 1, 'nowhere.yaml'],
  ])('%j', async (args, exitCode, message) => {
    const { code, stdout, stderr } = await run(['tap', ...args, '--no-ui'], { cwd: tempFolder() });
    expect(jsonLines(stdout + stderr)).toMatchObject([
      { type: 'log', level: 'error', message: expect.stringContaining(message) },
    ]);
    expect(code).toBe(exitCode);
  });
});
