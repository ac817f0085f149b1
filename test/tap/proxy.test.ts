import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { connect, createServer as createHttp2Server } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { text as readText } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { createAuthority } from '../support/certificates.ts';
import { freePort, startTap } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { A2A_HEADERS, call, completing, dial, received, sendBody, serve, startAgent } from '../support/servers.ts';

const echo = (name) => async (request, response) =>
  response.end(`${name} ${request.url} ${request.headers['proxy-authorization']} ${(await readText(request)).length}`);
const [first, second] = [await startAgent(echo('first')), await startAgent(echo('second'))];
const tap = await startTap([], ['--proxy', '0', '--outbound', `0=127.0.0.1:${await startAgent()}`]);
const { proxy } = tap.ready;
const proxyPort = Number(new URL(proxy).port);

async function tunnel(port) {
  const [response, socket, early] = await once(
    request(proxy, { method: 'CONNECT', path: `127.0.0.1:${port}` }).end(),
    'connect',
  );
  // An HTTP/2 server speaks first, and its SETTINGS may arrive together with the proxy's answer.
  socket.unshift(early);
  return { status: response.statusCode, socket };
}

test('one connection reaches a different destination with each request, and records say outbound', async () => {
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const headers = { ...A2A_HEADERS, 'proxy-authorization': 'Basic c2VjcmV0' };
  for (const [name, port, size] of [
    ['first', first, 9],
    ['first', first, 3_000_000],
    ['second', second, 9],
    ['first', first, 9],
  ]) {
    const body = sendBody('x'.repeat(size));
    const { text } = await call(proxy, { agent, headers, body, path: `http://127.0.0.1:${port}/rpc?a=1` });
    expect(text).toBe(`${name} /rpc?a=1 undefined ${body.length}`);
  }
  const requests = await tap.waitForAll(({ type }) => type === 'request', 4);
  expect(requests.map(({ to, direction }) => [to, direction])).toEqual(
    [first, first, second, first].map((port) => [`127.0.0.1:${port}`, 'outbound']),
  );
  expect(new Set(requests.map(({ client }) => client)).size).toBe(1);
});

test('pipelined requests to two destinations are answered in order', async () => {
  const socket = await dial(proxyPort);
  socket.write(
    `GET http://127.0.0.1:${first}/1 HTTP/1.1\r\n\r\nGET http://127.0.0.1:${second}/2 HTTP/1.1\r\nConnection: close\r\n\r\n`,
  );
  expect((await received(socket)).toString()).toMatch(/first \/1.*second \/2/s);
});

test('an outbound route says so too', async () => {
  await call(tap.url, { body: sendBody('by route') });
  expect((await tap.waitFor(({ text }) => text === 'by route')).direction).toBe('outbound');
});

test('cleartext inside CONNECT is decoded', async () => {
  const port = await serve(createHttp2Server(completing));
  const { socket } = await tunnel(port);
  const session = connect(`http://127.0.0.1:${port}`, { createConnection: () => socket });
  expect(await readText(session.request({ ':method': 'POST', ...A2A_HEADERS }).end(sendBody('tunnelled')))).toContain(
    'done',
  );
  session.close();
  expect(await tap.waitFor(({ text }) => text === 'tunnelled')).toMatchObject({
    direction: 'outbound',
    to: `127.0.0.1:${port}`,
  });
});

test.skipIf(missing(findProgram('curl') && findProgram('openssl'), 'curl and openssl'))(
  'TLS inside CONNECT passes, with no finding',
  async () => {
    const { pem, ca } = createAuthority().issue('agent');
    const port = await serve(createHttpsServer(pem, echo('secure')));
    const curl = (...args) =>
      promisify(execFile)('curl', ['-sS', '--noproxy', '', '--proxy', proxy, '--cacert', ca, ...args]);
    expect((await curl(`https://127.0.0.1:${port}/in`)).stdout).toBe('secure /in undefined 0');
    await curl(`http://127.0.0.1:${first}/after`);
    await tap.waitFor(({ http }) => http?.path === '/after');
    expect(tap.lines.filter(({ type }) => type === 'finding')).toEqual([]);
  },
);

test('an upgraded connection passes', async () => {
  const server = createServer();
  new WebSocketServer({ server }).on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
  const headers = {
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': `${'A'.repeat(22)}==`,
  };
  const [, socket] = await once(
    request(proxy, { path: `http://127.0.0.1:${await serve(server)}/`, headers }).end(),
    'upgrade',
  );
  socket.write(Buffer.from([0x82, 0x81, 0, 0, 0, 0, 7]));
  expect([...(await once(socket, 'data'))[0]]).toEqual([0x82, 1, 7]);
  socket.destroy();
});

test('a dead destination, the proxy itself and a direct call are each refused with the reason', async () => {
  const dead = await freePort();
  expect(await call(proxy, { path: `http://127.0.0.1:${dead}/` })).toMatchObject({
    status: 502,
    text: expect.stringContaining('ECONNREFUSED'),
  });
  for (const host of ['127.0.0.1', 'localhost']) {
    expect(await call(proxy, { path: `http://${host}:${proxyPort}/` })).toMatchObject({
      status: 502,
      text: expect.stringContaining('own listener'),
    });
  }
  expect(await call(proxy)).toMatchObject({ status: 400, text: expect.stringContaining('HTTP_PROXY') });
  for (const port of [dead, proxyPort]) {
    const { status, socket } = await tunnel(port);
    socket.destroy();
    expect(status).toBe(502);
  }
});
