import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../support/capture.ts';
import { freePort, jsonLines, run, tempFolder } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { openDashboard, startServer, storedRecords } from './support.ts';

const send = (text, message = {}) => ({
  jsonrpc: '2.0',
  id: 1,
  method: 'SendMessage',
  params: { message: { messageId: `m-${text.length}`, role: 'ROLE_USER', parts: [{ text }], ...message } },
});
const reply = (text) => ({
  jsonrpc: '2.0',
  id: 1,
  result: { message: { messageId: 'a', role: 'ROLE_AGENT', parts: [{ text }] } },
});
const echo = ({ json }) => reply(json.params.message.parts[0].text);

async function captured(upstream, { headers, body = send('hi'), path = '/rpc', ...rest } = {}, options = {}) {
  const capture = openCapture();
  const allHeaders = { 'content-type': 'application/json', 'a2a-version': '1.0', ...headers };
  capture.exchange({ path, body, headers: allHeaders, ...rest }, { body: reply('hi') }, { upstream });
  const [{ intentKey, intentId }] = capture.intents();
  const dashboard = openDashboard(capture, { allowReplayTo: [upstream], ...options });
  onTestFinished(dashboard.close);
  return {
    dashboard,
    intentKey,
    replay: (...args) => run(['replay', intentId, '--db', capture.db, ...args]),
    db: capture.db,
  };
}

test('the dashboard sends only to allowed targets, whatever the capture names', async () => {
  const [named, allowed] = [await startServer(echo), await startServer(echo)];
  const request = { path: `${named.url}/rpc`, headers: { host: new URL(named.url).host } };
  const { dashboard, intentKey } = await captured(named.url, request, { allowReplayTo: [allowed.url] });

  const preview = await dashboard.post('/plan', { intentKey });
  expect(preview).toMatchObject({ targets: [allowed.url], refusal: expect.stringContaining('--allow-replay-to') });
  expect(preview.target).toBeUndefined();
  expect(await dashboard.post('/', { intentKey })).toMatchObject({ status: 400 });
  expect(await dashboard.post('/', { intentKey, to: named.url })).toMatchObject({ status: 400 });
  expect(await dashboard.post('/plan', { intentKey, to: allowed.url })).toMatchObject({ target: allowed.url });
  expect(allowed.received).toEqual([]);

  await dashboard.replay({ intentKey, to: allowed.url });
  expect(allowed.received).toMatchObject([{ url: '/rpc', headers: { host: new URL(allowed.url).host } }]);
  expect(named.received).toEqual([]);
});

test('no redirect is followed', async () => {
  const elsewhere = await startServer(echo);
  const agent = await startServer((_, response) => void response.writeHead(307, { location: elsewhere.url }).end());
  const { dashboard, intentKey } = await captured(agent.url);
  expect((await dashboard.replay({ intentKey })).result.same).toBe(false);
  expect(elsewhere.received).toEqual([]);
});

test('--read-only sends nothing', async () => {
  const agent = await startServer(echo);
  const { dashboard, intentKey, replay } = await captured(agent.url, {}, { readOnly: true });
  expect(await dashboard.post('/', { intentKey })).toMatchObject({ status: 403 });
  expect((await dashboard.post('/plan', { intentKey })).refusal).toContain('--read-only');
  expect(await replay('--read-only')).toMatchObject({ code: 1, stderr: expect.stringContaining('--read-only') });
  expect(agent.received).toEqual([]);
});

test('a masked credential is not sent, the replay says that it needs one, and the one given is not stored', async () => {
  const agent = await startServer((call, response) =>
    call.headers.authorization ? echo(call) : void response.writeHead(401).end(),
  );
  const request = { path: '/rpc?api_key=query-secret-1&v=2', headers: { Authorization: 'Bearer old-secret-1' } };
  const { replay, db } = await captured(agent.url, request);

  const refused = await replay();
  expect(refused).toMatchObject({ code: 1, lines: [{ error: { message: expect.stringContaining('-H') } }] });
  expect(agent.received[0].url).toBe('/rpc?v=2');
  expect(JSON.stringify(agent.received)).not.toContain('masked');

  const given = await replay('-H', 'Authorization: Bearer new-secret-2', '--query', 'api_key=query-secret-2');
  expect(given.code).toBe(0);
  expect(agent.received[1]).toMatchObject({
    url: '/rpc?v=2&api_key=query-secret-2',
    headers: { authorization: 'Bearer new-secret-2' },
  });
  const stored = [db, `${db}-wal`].map((file) => readFileSync(file, 'latin1'));
  expect(stored + given.stdout + given.stderr).not.toContain('secret-2');
});

test('what only the tap knew to be a credential is masked in the replay too', async () => {
  const agent = await startServer(echo);
  const capture = openCapture({ redact: ['x-door', 'knock', 'pin'] });
  const request = { path: '/?knock=old', headers: { 'x-door': 'old' }, body: send('hi', { metadata: { pin: 'old' } }) };
  capture.exchange(request, { body: reply('hi') }, { upstream: agent.url });
  const dashboard = openDashboard(capture, { allowReplayTo: [agent.url] });
  onTestFinished(dashboard.close);

  const { intentKey } = await dashboard.replay({
    intentKey: capture.intents()[0].intentKey,
    to: `${agent.url}/?knock=given-1`,
    headers: ['x-door: given-2'],
    set: ['payload.message.metadata.pin=given-3'],
  });
  expect(JSON.stringify(agent.received)).toMatch(/given-1.*given-2.*given-3/);
  expect(JSON.stringify(storedRecords(capture.db, intentKey))).not.toContain('given-');
});

test('a cut body is never sent', async () => {
  const agent = await startServer(echo);
  const capture = openCapture({ limits: { bodyBytes: 100 } });
  const body = JSON.stringify(send('x'.repeat(500)));
  const head = `POST /rpc HTTP/1.1\r\ncontent-length: ${body.length}\r\n\r\n`;
  capture.connect({ upstream: agent.url }).push('client', Buffer.from(head + body), capture.now);
  const dashboard = openDashboard(capture, { allowReplayTo: [agent.url] });
  onTestFinished(dashboard.close);
  for (const exact of [false, true]) {
    const { error } = await dashboard.post('/', { intentKey: capture.intents()[0].intentKey, exact });
    expect(error).toContain('not captured whole');
  }
});

test('a message to a task whose start was missed is not sent to that task', async () => {
  const agent = await startServer(echo);
  const { dashboard, intentKey } = await captured(agent.url, { body: send('hi', { taskId: 'real-task' }) });
  expect((await dashboard.post('/', { intentKey })).error).toContain('--unset payload.message.taskId');
  expect(agent.received).toEqual([]);
});

test('an agent that is down, or never answers, is named as the cause', async () => {
  const silent = await startServer(() => undefined);
  const { replay } = await captured(silent.url);
  const port = await freePort();
  const [down, slow] = await Promise.all([replay('--to', `127.0.0.1:${port}`), replay('--timeout', '50ms')]);
  expect(down).toMatchObject({
    code: 1,
    lines: [{ same: false, error: { message: expect.stringContaining(`${port}`) } }],
  });
  expect(slow).toMatchObject({
    code: 1,
    lines: [{ same: false, error: { message: expect.stringContaining('--timeout') } }],
  });
});

describe.skipIf(missing(findProgram('curl'), 'curl'))('Copy as curl', () => {
  test.each([`it's $(touch made) \`touch made\` "$HOME" \\ !`, 'a\u202eb\u009b 上海'])(
    '%j stays text',
    async (text) => {
      const agent = await startServer(echo);
      const headers = { 'x-note': `'; touch made; '`, authorization: 'Bearer old-secret-1' };
      const { dashboard, intentKey } = await captured(agent.url, {
        body: send(text),
        headers,
        path: `/rpc?q=[1-3]'$(id)`,
      });
      const { command } = await dashboard.get(`/curl/${intentKey}`);
      expect(command).toMatch(/^[\n\x20-\x7e]*$/);

      const cwd = tempFolder();
      await promisify(execFile)('sh', ['-c', command], { cwd, env: { PATH: process.env.PATH } });
      expect(readdirSync(cwd)).toEqual([]);
      expect(agent.received).toMatchObject([
        {
          url: `/rpc?q=[1-3]'$(id)`,
          body: JSON.stringify(send(text)),
          headers: { ...headers, authorization: 'Bearer YOUR_CREDENTIAL' },
        },
      ]);
    },
  );
});

test('a filter asks first, then gives a line each, a summary and a JUnit report, and skips earlier replays', async () => {
  let [open, mostOpen] = [0, 0];
  const waiting = [];
  const agent = await startServer(async (call) => {
    mostOpen = Math.max(mostOpen, ++open);
    await new Promise((resolve) => waiting.push(resolve) === 2 && waiting.splice(0).forEach((release) => release()));
    open -= 1;
    return call.body.includes('four') ? reply('<changed> & \u0000') : echo(call);
  });
  const capture = openCapture();
  for (const text of ['a', 'bb', 'ccc', 'four'])
    capture.exchange({ body: send(text) }, { body: reply(text) }, { upstream: agent.url });
  capture.entries();
  const junit = join(tempFolder(), 'report.xml');
  const args = ['replay', '--filter', 'protocol:a2a', '--db', capture.db, '--concurrency', '2'];

  expect(await run(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(/4 intents.*--yes/) });
  expect(agent.received).toEqual([]);

  const { code, lines, stderr } = await run([...args, '--yes', '--junit', junit]);
  expect({ code, mostOpen }).toEqual({ code: 1, mostOpen: 2 });
  expect(Object.fromEntries(lines.map(({ of, same }) => [of, same]))).toEqual({
    'm-1': true,
    'm-2': true,
    'm-3': true,
    'm-4': false,
  });
  expect(jsonLines(stderr).at(-1)).toMatchObject({
    total: 4,
    same: 3,
    different: 1,
    latencyMs: { p99: expect.any(Number) },
  });
  expect(readFileSync(junit, 'utf8')).toMatch(/tests="4" failures="1" errors="0".*&lt;changed&gt; &amp; \\u0000/s);

  const again = await run([...args, '--yes', '--ignore', 'reply[*].text']);
  expect({ code: again.code, count: again.lines.length }).toEqual({ code: 0, count: 4 });
});

test.each(['jsonl', 'har'])('an address in an imported %s file is named, and needs a yes', async (format) => {
  const [named, chosen] = [await startServer(echo), await startServer(echo)];
  const { stdout: input } = await run(['export', '--format', format, '--db', (await captured(named.url)).db]);
  const db = join(tempFolder(), 'imported.db');
  await run(['import', '-', '--db', db], { input });
  const replay = (...args) => run(['replay', 'm-2', '--db', db, '-H', 'Authorization: Bearer planted', ...args]);

  expect(await replay()).toMatchObject({ code: 2, stderr: expect.stringMatching(`${named.url}.*--to.*--yes`) });
  expect(await replay('--to', chosen.url)).toMatchObject({ code: 0 });
  expect(named.received).toEqual([]);
  expect(await replay('--yes')).toMatchObject({ code: 0 });
  expect(named.received).toHaveLength(1);
});
