import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { start, startTap, tempFolder } from '../support/cli.ts';
import { call, rpcResult, startAgent } from '../support/servers.ts';

const CARD_PATH = '/.well-known/agent-card.json';
const grpcPort = await startAgent();
const port = await startAgent((request, response) => {
  const card = {
    name: 'Desk',
    url: `http://0.0.0.0:${port}/rpc?x=1`,
    documentationUrl: `http://localhost:${port}/docs`,
    supportedInterfaces: [
      { url: `http://[::1]:${port}` },
      { url: `localhost:${grpcPort}` },
      { url: `https://elsewhere.example:${port}/` },
    ],
    signatures: request.url.endsWith('?signed') ? [{ protected: 'e30', signature: 'AA' }] : undefined,
  };
  response.writeHead(200, { 'content-encoding': 'gzip', etag: '"1"', 'cache-control': 'public, max-age=3600' });
  response.end(gzipSync(request.method === 'GET' ? JSON.stringify(card) : rpcResult(card)));
});
const tap = await startTap([port, grpcPort]);
const fetchCard = async (url) => (await fetch(url)).json();

test("a card's interfaces lead to the tap, uncached, and the record says so", async () => {
  const response = await fetch(tap.url + CARD_PATH);
  expect(await response.json()).toEqual({
    name: 'Desk',
    url: `${tap.url}/rpc?x=1`,
    documentationUrl: `http://localhost:${port}/docs`,
    supportedInterfaces: [
      { url: tap.url },
      { url: `127.0.0.1:${tap.ports[1]}` },
      { url: `https://elsewhere.example:${port}/` },
    ],
  });
  expect([response.headers.get('etag'), response.headers.get('cache-control')]).toEqual([null, 'no-store']);
  expect((await tap.waitFor(({ type }) => type === 'response')).changed).toContain(
    `localhost:${grpcPort} to 127.0.0.1:${tap.ports[1]}`,
  );
});

test('so do those of an extended card', async () => {
  const { text } = await call(tap.url, { body: '{"jsonrpc":"2.0","id":1,"method":"GetExtendedAgentCard"}' });
  expect(JSON.parse(text).result.url).toBe(`${tap.url}/rpc?x=1`);
});

test('a signed card stays whole', async () => {
  const [direct, tapped] = await Promise.all(
    [`http://127.0.0.1:${port}`, tap.url].map((url) => call(`${url}${CARD_PATH}?signed`, { method: 'GET' })),
  );
  expect([tapped.bytes, tapped.headers.etag]).toEqual([direct.bytes, '"1"']);
});

test('other answers at an address that ends in "card" are neither changed nor held', async () => {
  const shop = await startAgent((request, response) => {
    if (request.url === '/giftcard') response.end(JSON.stringify({ name: 'Gift', url: `http://localhost:${shop}/1` }));
    else response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write('{"score":1}\n');
  });
  const { url } = await startTap([shop]);
  expect((await fetchCard(`${url}/giftcard`)).url).toBe(`http://localhost:${shop}/1`);
  const [scores] = await once(get(`${url}/scorecard`), 'response');
  expect(String(await once(scores, 'data'))).toBe('{"score":1}\n');
  scores.destroy();
});

test.each([
  ['0.0.0.0:0', [], false],
  ['0.0.0.0:0', ['--rewrite-cards'], true],
  ['0', ['--no-rewrite-cards'], false],
])('on %s with %j, rewriting is %s', async (listen, args, rewritten) => {
  const { ready } = await start(['tap', `${listen}=${port}`, '--no-ui', '--db', join(tempFolder(), 'db'), ...args]);
  const origin = `http://127.0.0.1:${new URL(ready.routes[0].listener).port}`;
  expect((await fetchCard(origin + CARD_PATH)).url).toBe(`${rewritten ? origin : `http://0.0.0.0:${port}`}/rpc?x=1`);
});
