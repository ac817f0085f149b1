import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { PREFACE } from '../../collector/wire/http2-frames.ts';
import { openCapture, START } from '../support/capture.ts';
import { startTap } from '../support/cli.ts';
import { call, completing, dial, received, rpcResult, sendBody, serve, startAgent, task } from '../support/servers.ts';
import { post } from '../wire/transcripts.ts';

const OK = 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n';
const isResponse = ({ type }) => type === 'response';
const portOf = (url) => Number(new URL(url).port);
const closed = (socket) => new Promise((resolve) => socket.on('close', resolve));

/** A tap with a route and a proxy in front of a bare socket server. `open` sends a request and gives both ends. */
async function bareTap(args = []) {
  const server = createServer({ allowHalfOpen: true });
  const port = await serve(server);
  const tap = await startTap([port], ['--proxy', '0', ...args]);
  async function open(way, request) {
    const accepted = once(server, 'connection');
    const caller = await dial(way === 'route' ? tap.port : portOf(tap.ready.proxy));
    caller.write(way === 'route' ? request : String(request).replace(' /', ` http://127.0.0.1:${port}/`));
    const [agent] = await accepted;
    await once(agent, 'data');
    return { agent, caller };
  }
  /** Lets all that `act` does reach the tap at once, as it does when the tap is busy. */
  async function atOnce(act) {
    tap.child.kill('SIGSTOP');
    await act();
    tap.child.kill('SIGCONT');
  }
  return { ...tap, open, atOnce };
}

describe.each(['route', 'proxy'])('through a %s', async (way) => {
  const tap = await bareTap();

  test('an answer in the middle of an upload reaches the caller, though the agent resets behind it', async () => {
    const refusal = 'HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n';
    const { agent, caller } = await tap.open(way, 'POST / HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n');
    const chunks = [];
    const over = new Promise((resolve) => caller.on('end', resolve).on('close', resolve));
    caller.on('data', (chunk) => chunks.push(chunk));
    await tap.atOnce(async () => {
      await new Promise((written) => caller.write('more', written));
      await closed(agent.write(refusal) && agent.resetAndDestroy());
    });
    await over;
    expect(chunks.join('')).toBe(refusal);
    expect(await tap.waitFor(isResponse)).toMatchObject({ status: 413 });
  });

  test('an answer of no stated length that ends in a reset does not count as complete', async () => {
    const { agent } = await tap.open(way, post(sendBody('hi', 'cut')));
    await tap.atOnce(() => closed(agent.write('HTTP/1.1 200 OK\r\n\r\n{"jsonrpc"') && agent.resetAndDestroy()));
    expect((await tap.waitFor((line) => isResponse(line) && line.intentId === 'cut')).ended).toBe('server-closed');
  });

  test('a reset reaches the caller as a reset', async () => {
    const { agent, caller } = await tap.open(way, post(sendBody('hi')));
    agent.resetAndDestroy();
    expect((await once(caller.resume(), 'error'))[0].code).toBe('ECONNRESET');
  });
});

test('a request that crosses the close of an idle connection is recorded', async () => {
  const tap = await bareTap();
  const { agent, caller } = await tap.open('route', 'GET / HTTP/1.1\r\n\r\n');
  agent.end(OK);
  await received(caller);
  caller.write(post(sendBody('hi', 'too-late')));
  expect(await tap.waitFor((line) => isResponse(line) && line.intentId === 'too-late')).toMatchObject({
    ended: 'server-closed',
    error: { message: expect.stringContaining('idle connection') },
  });
});

test.each([
  [1, undefined],
  [5000, 'client-closed'],
])('an answer to a caller that closed its side %i ms after its request ends as %s', async (waitedMs, ended) => {
  const capture = openCapture();
  const reader = capture.connect();
  const body = rpcResult(task('late', 'COMPLETED', 'done'));
  reader.push('client', Buffer.from(post(sendBody('hi'))), START);
  reader.closed('client', START + waitedMs);
  reader.push('server', Buffer.from(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`), START + 6000);
  const answer = capture.records().find(isResponse);
  expect([answer.ended, answer.state, answer.text]).toEqual([ended, 'completed', 'done']);
});

test('the proxy moves on from a destination whose headers were too long to decode', async () => {
  const tap = await bareTap(['--max-headers', '1KiB']);
  const { agent, caller } = await tap.open('proxy', `GET / HTTP/1.1\r\nCookie: ${'x'.repeat(2000)}\r\n\r\n`);
  agent.write(OK);
  await once(caller, 'data');
  caller.write(`GET http://127.0.0.1:${await startAgent()}/ HTTP/1.1\r\nConnection: close\r\n\r\n`);
  expect(String(await received(caller))).toContain('done');
});

test('an upstream that hangs up on the TLS handshake is a 502', async () => {
  const port = await serve(createServer((socket) => socket.once('data', () => socket.end())));
  const tap = await startTap([`https://127.0.0.1:${port}`]);
  expect((await call(tap.url)).status).toBe(502);
});

describe('on SIGTERM', () => {
  test('a pooled connection that the agent has closed is not waited for', async () => {
    const tap = await bareTap(['--grace', '1h']);
    for (const way of ['route', 'proxy']) {
      const { agent, caller } = await tap.open(way, 'GET / HTTP/1.1\r\n\r\n');
      agent.end(OK);
      await received(caller);
    }
    expect(await tap.stop()).toBe(0);
  });

  test('a slow HTTP/2 caller gets all of its answer, though it still sends', async () => {
    const frame = (type, flags, stream, payload) => {
      const header = Buffer.from([0, payload.length >> 8, payload.length & 255, type, flags, 0, 0, 0, stream]);
      return Buffer.concat([header, Buffer.from(payload)]);
    };
    const tap = await bareTap();
    const { agent, caller } = await tap.open('route', Buffer.concat([PREFACE, frame(1, 5, 1, [0x82, 0x84, 0x86])]));
    const data = Array.from({ length: 40 }, (_, index) => frame(0, Number(index === 39), 1, Buffer.alloc(16_000)));
    const answer = Buffer.concat([frame(1, 4, 1, [0x88]), ...data]);
    agent.write(answer);
    await tap.waitFor(isResponse);
    const exited = tap.stop();
    await once(agent, 'end');
    caller.write(frame(8, 0, 0, [0, 1, 0, 0]));
    expect((await received(caller)).length).toBe(answer.length);
    caller.end();
    expect(await exited).toBe(0);
  });

  test('the agent can still call out to finish an open call', async () => {
    const [held, tool] = [[], await startAgent()];
    const agent = await startAgent((...exchange) => held.push(exchange));
    const tap = await startTap([agent], ['--proxy', '0', '--outbound', `0=127.0.0.1:${tool}`]);
    const idle = await dial(tap.port);
    const open = call(tap.url, { body: sendBody('open') });
    await tap.waitFor(({ text }) => text === 'open');
    const exited = tap.stop();
    await received(idle);
    expect((await call(tap.urls[1])).status).toBe(200);
    expect((await call(tap.ready.proxy, { path: `http://127.0.0.1:${tool}/` })).status).toBe(200);
    completing(...held[0]);
    expect([(await open).status, await exited]).toEqual([200, 0]);
  });
});
