import { createServer as createHttp2Server } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../support/capture.ts';
import { openDashboard, startServer } from './support.ts';

const JSON_TYPE = { 'content-type': 'application/json' };
const rpc = (method, params) => ({ jsonrpc: '2.0', id: 1, method, params });
const result = (value) => ({ jsonrpc: '2.0', id: 1, result: value });

/** Captures `[request, answer]` pairs as though the agent at `url` had answered them. */
async function captured(url, exchanges) {
  const capture = openCapture();
  for (const [request, body] of exchanges) {
    capture.exchange({ headers: JSON_TYPE, ...request }, { headers: JSON_TYPE, body }, { upstream: url });
  }
  const [{ intentKey }] = capture.intents();
  const dashboard = openDashboard(capture, { allowReplayTo: [url] });
  onTestFinished(dashboard.close);
  return (options) => dashboard.replay({ intentKey, ...options });
}

test('0.1: the new task id and session id carry through both turns', async () => {
  const said = (text) => ({ role: 'user', parts: [{ type: 'text', text }] });
  const task = ({ id, sessionId, message }) =>
    result({ id, sessionId, status: { state: message.parts[0].text === 'Oslo' ? 'completed' : 'input-required' } });
  const agent = await startServer(({ json }) => task(json.params));
  const turns = ['weather', 'Oslo'].map((text) => ({ id: 't1', sessionId: 's1', message: said(text) }));
  const replay = await captured(
    agent.url,
    turns.map((params) => [{ body: rpc('tasks/send', params) }, task(params)]),
  );

  expect(await replay()).toMatchObject({ state: 'completed', result: { same: true } });
  const [first, second] = agent.received.map(({ body }) => JSON.parse(body).params);
  expect(first.id).not.toBe('t1');
  expect(first.sessionId).not.toBe('s1');
  expect(second).toEqual({ ...first, message: said('Oslo') });
});

test('informal: a new task id, nonce and timestamp, and the task is polled to its end', async () => {
  const done = (taskId) => ({ taskId, state: 'COMPLETED', artifacts: [{ parts: [{ kind: 'text', text: `menu` }] }] });
  const agent = await startServer(({ json, url }) =>
    json ? { taskId: json.task_id, state: 'SUBMITTED' } : done(url.split('/').at(-1)),
  );
  const message = { role: 'user', parts: [{ kind: 'text', text: 'menu of t1' }] };
  const replay = await captured(agent.url, [
    [
      { path: '/a2a', body: { task_id: 't1', nonce: 'abc123', timestamp: 1700000000, message } },
      { taskId: 't1', state: 'SUBMITTED' },
    ],
    [{ method: 'GET', path: '/a2a/task/t1' }, done('t1')],
  ]);

  expect(await replay()).toMatchObject({ state: 'completed', result: { same: true } });
  const sent = JSON.parse(agent.received[0].body);
  expect(sent).toEqual({
    task_id: expect.not.stringMatching(/^t1$/),
    nonce: expect.stringMatching(/^\w{16}$/),
    timestamp: expect.any(Number),
    message,
  });
  expect(Math.abs(sent.timestamp - Date.now() / 1000)).toBeLessThan(120);
  expect(agent.received[1]).toMatchObject({ method: 'GET', url: `/a2a/task/${sent.task_id}` });
});

test("an edit changes nothing else: not a 64-bit number, an unknown field, nor an id in the sender's data", async () => {
  const reply = result({ kind: 'message', role: 'agent', messageId: 'a', parts: [{ kind: 'text', text: 'ok' }] });
  const agent = await startServer(() => reply);
  const body = (id, text) =>
    `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"message_id":"${id}","role":"user","odd":1.0,` +
    `"parts":[{"kind":"text","text":"${text}"},{"kind":"data","data":{"n":12345678901234567891,"messageId":"m1"}}]}}}`;
  const replay = await captured(agent.url, [[{ body: body('m1', 'old') }, reply]]);

  await replay({ set: ['text=new'] });
  const { message_id: id } = JSON.parse(agent.received[0].body).params.message;
  expect(id).not.toBe('m1');
  expect(agent.received[0].body).toBe(body(id, 'new'));

  await replay({ exact: true });
  expect(agent.received[1].body).toBe(body('m1', 'old'));
});

const PARTS = {
  tagged: [
    { kind: 'file', file: { bytes: 'aGk=', name: 'a.txt', mimeType: 'text/plain' } },
    { kind: 'data', data: { a: 1 } },
  ],
  proto: [{ file: { fileWithBytes: 'aGk=', mimeType: 'text/plain' } }, { data: { data: { a: 1 } } }],
  informal: [{ kind: 'file', mimeType: 'text/plain', fileName: 'a.txt', data: 'aGk=' }],
};

test.each([
  [
    '0.3 JSON-RPC',
    '/',
    (metadata) => rpc('message/send', { message: { kind: 'message', role: 'user', parts: PARTS.tagged }, metadata }),
  ],
  ['0.3 REST', '/v1/message:send', (metadata) => ({ message: { role: 'ROLE_USER', content: PARTS.proto }, metadata })],
  ['informal', '/a2a', (metadata) => ({ message: { role: 'user', parts: PARTS.informal }, metadata })],
])('%s: a request whose bytes held a credential is written again in its dialect', async (_, path, request) => {
  const agent = await startServer(() => ({}));
  const replay = await captured(agent.url, [[{ path, body: request({ password: 'hunter2-hunter2' }) }, {}]]);
  await replay({ set: ['payload.metadata.password=given'] });
  const { id, ...expected } = request({ password: 'given' });
  expect(JSON.parse(agent.received[0].body)).toEqual({ ...expected, id: id && expect.any(String) });
});

test('other chunks, ids and times are no difference, and a stream that is left open is left', async () => {
  const events = (id, time, chunks) =>
    [
      { task: { id, contextId: `c-${id}`, status: { state: 'TASK_STATE_WORKING', timestamp: time } } },
      ...chunks.map((text, index) => ({
        artifactUpdate: { taskId: id, append: index > 0, artifact: { artifactId: `a-${id}`, parts: [{ text }] } },
      })),
      { statusUpdate: { taskId: id, status: { state: 'TASK_STATE_COMPLETED' } } },
    ].map((event) => `data: ${JSON.stringify(event)}\n\n`);
  const STREAM = { 'content-type': 'text/event-stream' };
  const agent = await startServer((_, response) => {
    response.writeHead(200, STREAM);
    response.write(
      events('task-0002', '2027-02-02T00:00:00Z', ['task-0002 done', ' at 2027-02-02T00:00:00Z']).join(''),
    );
  });
  const capture = openCapture();
  capture.exchange(
    {
      path: '/old/message:stream',
      headers: { 'a2a-version': '1.0' },
      body: { message: { messageId: 'm', parts: [{ text: 'go' }] } },
    },
    {
      headers: STREAM,
      chunks: events('task-0001', '2027-01-01T10:00:00Z', ['task-', '0001 do', 'ne at 2027-01-01T10:00:00Z']),
    },
  );
  const dashboard = openDashboard(capture, { allowReplayTo: [agent.url] });
  onTestFinished(dashboard.close);
  const status = await dashboard.replay({ intentKey: capture.intents()[0].intentKey, to: `${agent.url}/new/base` });
  expect(status.result).toMatchObject({ same: true, diff: [] });
  expect(agent.received[0].url).toBe('/new/base/message:stream');
});

test('a call that was made over HTTP/2 is replayed over HTTP/2', async () => {
  const reply = { message: { messageId: 'a', role: 'ROLE_AGENT', parts: [{ text: 'ok' }] } };
  const agent = await startServer(() => reply, createHttp2Server);
  const { capture, db, intents } = openCapture();
  const body = (json) => ({ bytes: Buffer.from(JSON.stringify(json)), size: 1 });
  const connection = { id: 1, client: 'a:1', upstream: agent.url, direction: 'inbound' };
  const head = 'POST /message:send HTTP/2\r\na2a-version: 1.0\r\n';
  capture.accept({
    kind: 'request',
    exchange: 1,
    time: 1,
    connection,
    head,
    body: body({ message: { messageId: 'm', parts: [{ text: 'go' }] } }),
  });
  capture.accept({ kind: 'response', exchange: 1, time: 2, head: 'HTTP/2 200\r\n', body: body(reply) });
  capture.accept({ kind: 'end', exchange: 1, time: 2, outcome: 'complete' });
  const dashboard = openDashboard({ db }, { allowReplayTo: [agent.url] });
  onTestFinished(dashboard.close);
  expect((await dashboard.replay({ intentKey: intents()[0].intentKey })).result.same).toBe(true);
});
