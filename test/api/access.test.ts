import { chmodSync, readFileSync, statSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { QUERIES } from '../../collector/outputs/api/queries.ts';
import { run, tempFolder } from '../support/cli.ts';
import { sampleDatabase, startView, TOKEN, WITH_TOKEN } from './api.ts';

const authorization = `Bearer ${TOKEN}`;
const ROUTES = [
  ...Object.keys(QUERIES).map((path) => ['GET', path.replace(/:\w+/, '1')]),
  ...['/status', '/export', '/records/1/raw', '/replays/curl/1'].map((path) => ['GET', path]),
  ...['/replays', '/replays/plan'].map((path) => ['POST', path]),
];

describe('the guards', () => {
  let view;
  beforeAll(async () => (view = await startView(sampleDatabase(3).db, ['--ui-host', 'hub.example'])));

  test.for([
    ['no token', {}, 401],
    ['a wrong token', { authorization: `${authorization}!` }, 401],
    ['a foreign Origin', { authorization, origin: 'http://other.example' }, 403],
    ['the Origin of another port', { authorization, origin: 'http://127.0.0.1:1' }, 403],
    ['an opaque Origin', { authorization, origin: 'null' }, 403],
    ['a foreign Host', { authorization, host: 'other.example' }, 403],
    [
      'a foreign Host with its own Origin',
      { authorization, host: 'other.example', origin: 'http://other.example' },
      403,
    ],
    ['a Host that only starts like loopback', { authorization, host: '127.0.0.1.other.example' }, 403],
  ])('%s gets nothing, over HTTP or WebSocket', async ([, headers, status]) => {
    for (const [method, path] of ROUTES) {
      const answer = await view.send(`/api${path}`, { headers, method });
      expect([path, answer.status, Object.keys(JSON.parse(answer.text))]).toEqual([path, status, ['error']]);
    }
    for (const feed of ['records', 'intents', 'exchanges', 'status']) {
      expect(await view.feed(`feed=${feed}&after=0`, { headers })).toEqual({ status });
    }
  });

  test.for(['localhost:9999', '[::1]:4040', 'hub.example'])('the token is enough at %s', async (host) => {
    const headers = { authorization, host, origin: `http://${host}` };
    expect((await view.send('/api/intents', { headers })).text).toContain('Please reserve');
  });

  test('a browser gives its token as a subprotocol, which is not echoed', async () => {
    const offering = (token) => ({
      headers: {},
      protocols: ['a2a-debugger', `token.${Buffer.from(token).toString('hex')}`],
    });
    const { socket } = await view.feed('feed=status', offering(TOKEN));
    expect(socket.protocol).toBe('a2a-debugger');
    socket.close();
    expect(await view.feed('feed=status', offering('wrong'))).toEqual({ status: 401 });
  });

  test('the page has a strict policy, holds no data, and is refused to a foreign Host', async () => {
    const page = await view.send('/', { headers: {} });
    expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self' 'sha256-/);
    expect(page.headers['content-security-policy']).not.toMatch(/unsafe|\*/);
    expect(page.text).not.toContain('reserve');
    expect((await view.send('/', { headers: { host: 'other.example' } })).status).toBe(403);
    expect((await view.send('/..%2f..%2fpackage.json')).status).toBe(404);
  });

  test('raw bytes are never served as a page', async () => {
    const { headers, text } = await view.send('/api/records/1/raw');
    expect(text).toContain('"jsonrpc"');
    expect(headers).toMatchObject({ 'content-type': 'application/octet-stream', 'x-content-type-options': 'nosniff' });
  });

  test('a replay is refused a target that the operator did not name', async () => {
    const body = JSON.stringify({ intentKey: 1, to: view.address });
    const answer = await view.send('/api/replays', { method: 'POST', body });
    expect([answer.status, answer.text]).toEqual([400, expect.stringContaining('--allow-replay-to')]);
  });

  test('a busy port names itself', async () => {
    const port = new URL(view.address).port;
    const { code, lines } = await run(['view', '--db', view.db, '--ui', port]);
    expect([code, lines[0].message]).toEqual([1, expect.stringContaining(`127.0.0.1:${port}: the port is in use`)]);
  });

  test('a token from the environment is not written down, and url needs it too', async () => {
    expect(readFileSync(`${view.db}.dashboard`, 'utf8')).not.toContain(TOKEN);
    expect((await run(['url', '--db', view.db], WITH_TOKEN)).stdout).toBe(`${view.link}\n`);
    expect((await run(['url', '--db', view.db])).stderr).toContain('A2A_DEBUGGER_TOKEN');
  });
});

test('a random token is private, stays out of the log, and lasts until its file is exposed', async () => {
  const { db } = sampleDatabase(1);
  async function tokenOfNextRun() {
    const view = await startView(db, [], {});
    const [address, token] = (await run(['url', '--db', db])).stdout.trim().split('/#token=');
    expect(address).toBe(view.address);
    expect((await view.send('/api/status', { headers: { authorization: `Bearer ${token}` } })).status).toBe(200);
    expect(statSync(`${db}.dashboard`).mode & 0o777).toBe(0o600);
    expect(await view.stop()).toBe(0);
    expect(JSON.stringify(view.lines)).not.toContain(token);
    return token;
  }
  const first = await tokenOfNextRun();
  expect(await tokenOfNextRun()).toBe(first);
  chmodSync(`${db}.dashboard`, 0o644);
  expect(await tokenOfNextRun()).not.toBe(first);
  expect(await run(['url', '--db', db])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No running dashboard'),
  });
});

test('view says when there is no capture', async () => {
  const { code, lines } = await run(['view', '--db', `${tempFolder()}/missing.db`, '--ui', '0']);
  expect([code, lines[0].message]).toEqual([1, expect.stringContaining('There is no capture in')]);
});
