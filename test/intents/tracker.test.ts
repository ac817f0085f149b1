import { expect, test } from 'vitest';
import { openCapture } from '../support/capture.ts';
import { run } from '../support/cli.ts';
import { A2A_HEADERS, rpcResult, sendBody, task } from '../support/servers.ts';

const TASK = 'b1946ac9-2a4e-461e-bd26-ce74648d33d9';
const send = (messageId) => ({ headers: A2A_HEADERS, body: sendBody('hello', messageId) });
const answer = (...args) => ({ headers: A2A_HEADERS, body: rpcResult(task(...args)) });
const get = (id) => ({
  headers: A2A_HEADERS,
  body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'GetTask', params: { id } }),
});
const got = (...args) => ({ headers: A2A_HEADERS, body: rpcResult(task(...args).task) });

async function stored(capture, command = 'intents') {
  capture.entries();
  return (await run([command, '--db', capture.db])).lines;
}

test('a request that was already stored is joined to its task', async () => {
  const capture = openCapture();
  const call = capture.begin(send('m1'));
  expect(capture.records()[0].intentId).toBe('m1');
  call.respond(answer(TASK, 'COMPLETED'));
  call.end();
  expect((await stored(capture, 'query')).map(({ intentId }) => intentId)).toEqual([TASK, TASK]);
});

test.each([
  [-32001, 'failed'],
  [-32603, 'unknown'],
])('a send to a task never seen before that is refused with %i is %s', async (code, state) => {
  const capture = openCapture();
  capture.exchange(
    { headers: A2A_HEADERS, body: sendBody('more').replace('"role"', `"taskId":"${TASK}","role"`) },
    { headers: A2A_HEADERS, body: { jsonrpc: '2.0', id: 1, error: { code, message: 'no' } } },
  );
  expect(capture.intents()).toMatchObject([{ intentId: TASK, state }]);
});

test.each([
  [{ status: 500 }, 'failed'],
  [{ headers: A2A_HEADERS, body: { jsonrpc: '2.0', id: 1, error: { code: -32603, message: 'no' } } }, 'failed'],
  [{ status: 200 }, 'unknown'],
])('a send whose caller left before the answer %j is %s', async (response, state) => {
  const capture = openCapture();
  const call = capture.begin(send('m1'));
  call.respond(response);
  call.end({ outcome: 'client-closed' });
  expect(capture.intents()).toMatchObject([{ state }]);
});

test('a task seen by a webhook before its send is answered is one intent', async () => {
  const capture = openCapture();
  const call = capture.begin(send('m1'));
  capture.entries();
  const notification = {
    path: '/hook',
    headers: { 'content-type': 'application/a2a+json' },
    body: task(TASK, 'COMPLETED', 'done'),
  };
  capture.exchange(notification, {}, { upstream: 'http://caller:80', direction: 'outbound' });
  call.respond(answer(TASK, 'WORKING'));
  call.end();
  expect(await stored(capture)).toMatchObject([
    { intentId: TASK, method: 'SendMessage', state: 'completed', records: 4 },
  ]);
});

test('a short id is an intent per upstream, and a unique one spans ports', async () => {
  const capture = openCapture();
  for (const id of ['t1', TASK]) {
    capture.exchange(send(`m-${id}`), answer(id, 'WORKING'));
    capture.exchange(get(id), got(id, 'FAILED'), { upstream: 'http://127.0.0.1:9001' });
  }
  expect(capture.intents().map(({ intentId, state }) => [intentId, state])).toEqual([
    ['t1', 'working'],
    ['t1', 'failed'],
    [TASK, 'failed'],
  ]);
});

test('past the limit of open intents, an old one is found again in the store', async () => {
  const capture = openCapture({ limits: { openIntents: 4 } });
  for (let index = 0; index < 20; index++) capture.exchange(send(`m${index}`), answer(`task-${index}`, 'WORKING'));
  capture.entries();
  capture.exchange(get('task-0'), got('task-0', 'COMPLETED'));
  const intents = await stored(capture);
  expect(intents).toHaveLength(20);
  expect(intents.find(({ intentId }) => intentId === 'task-0')).toMatchObject({ state: 'completed', records: 4 });
});

test('a refused send has failed, but one whose caller left is unknown', async () => {
  const capture = openCapture();
  capture.exchange(send('refused'), { status: 503 });
  capture.begin(send('left')).end({ outcome: 'client-closed' });
  expect(capture.intents().map(({ state }) => state)).toEqual(['failed', 'unknown']);
});

test('an outbound call names the inbound intent only while there is exactly one', async () => {
  const capture = openCapture();
  const callOut = (id) => capture.exchange(send(id), answer(`task-${id}`, 'COMPLETED'), { direction: 'outbound' });
  callOut('none');
  capture.begin(send('first'));
  callOut('one');
  capture.begin(send('second'));
  callOut('two');
  const outbound = capture.intents().filter(({ direction }) => direction === 'outbound');
  expect(outbound.map(({ during }) => during)).toEqual([undefined, 'first', undefined]);
});

test("a task id that was used before is reported for the message that got it, and not for that message's retry", () => {
  const capture = openCapture();
  for (const messageId of ['m1', 'm2', 'm2']) {
    const message = { messageId, role: 'ROLE_USER', parts: [{ text: 'hi' }] };
    const task = { id: 't', contextId: 'c', status: { state: 'TASK_STATE_COMPLETED' } };
    capture.exchange(
      { path: '/message:send', headers: { 'A2A-Version': '1.0' }, body: { message } },
      { body: { task } },
    );
  }
  expect(capture.findings().filter(({ code }) => code === 'task-id-wrong')).toHaveLength(1);
});

test.each([
  ['still in memory', 0, true],
  ['out of memory again', 20, true],
  ['out of memory again, and not yet stored', 20, false],
])("a timer's finding keeps what its intent gained after leaving memory: %s", async (_, laterCalls, storedFirst) => {
  const capture = openCapture({ limits: { openIntents: 4 } });
  const crowdOut = (name, calls) => {
    for (let index = 0; index < calls; index++)
      capture.exchange(send(`m-${name}${index}`), answer(`${name}${index}`, 'COMPLETED'));
  };
  capture.exchange(send('m'), answer(TASK, 'WORKING'));
  crowdOut('early', 20);
  capture.entries();
  capture.exchange(get(TASK), got(TASK, 'WORKING'));
  crowdOut('late', laterCalls);
  if (storedFirst) capture.entries();
  capture.wait(2 * 3_600_000);
  const summary = async () => (await stored(capture)).find(({ intentId }) => intentId === TASK);
  const quiet = expect.arrayContaining([expect.objectContaining({ code: 'task-quiet' })]);
  expect(await summary()).toMatchObject({ records: 5, findings: quiet });
  capture.exchange(get(TASK), got(TASK, 'COMPLETED'));
  expect(await summary()).toMatchObject({ records: 7, state: 'completed', findings: quiet });
});
