import { mkdirSync, renameSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { describe, expect, test, vi } from 'vitest';
import { Diagnosis } from '../../collector/intents/diagnosis.ts';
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
const notify = (capture, ...args) =>
  capture.exchange(
    { path: '/hook', headers: { 'content-type': 'application/a2a+json' }, body: task(...args) },
    {},
    { upstream: 'http://caller:80', direction: 'outbound' },
  );
const timedCodes = (capture) =>
  capture.records().flatMap(({ type, findings }) => (type === 'finding' ? findings[0].code : []));
const got = (...args) => ({ headers: A2A_HEADERS, body: rpcResult(task(...args).task) });

function crowdOut(capture, name) {
  for (let index = 0; index < 20; index++)
    capture.exchange(send(`m-${name}${index}`), answer(`${name}${index}`, 'COMPLETED'));
}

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
  notify(capture, TASK, 'COMPLETED', 'done');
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

test.each([
  ['WORKING', 5, [{ state: 'completed', records: 4 }]],
  ['COMPLETED', 59, [{ method: 'SendMessage', records: 4 }]],
  ['COMPLETED', 61, [{ records: 2 }, { method: 'PushNotification' }]],
])(
  'a webhook joins a task that has left memory unless it ended long ago: %s, %i minutes',
  async (state, minutes, expected) => {
    const capture = openCapture({ limits: { openIntents: 4 }, storeEachEvent: true });
    capture.exchange(send('m'), answer(TASK, state));
    crowdOut(capture, 'task-');
    capture.wait(minutes * 60_000);
    notify(capture, TASK, 'COMPLETED');
    capture.wait(48 * 3_600_000);
    expect((await stored(capture)).filter(({ intentId }) => intentId === TASK)).toMatchObject(expected);
    expect(timedCodes(capture)).toEqual([]);
  },
);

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

describe("a timer's finding for an intent that has left memory", () => {
  const quiet = expect.arrayContaining([expect.objectContaining({ code: 'task-quiet' })]);
  const poll = (capture, state) => capture.exchange(get(TASK), got(TASK, state));
  const firstOf = async (capture) => (await stored(capture)).find(({ intentKey }) => intentKey === 1);
  function leftWorking() {
    const capture = openCapture({ limits: { openIntents: 4 } });
    capture.exchange(send('m'), answer(TASK, 'WORKING'));
    crowdOut(capture, 'early');
    capture.entries();
    return capture;
  }

  test.each([
    ['is in memory', false, true],
    ['has left again', true, true],
    ['has left again, and is not yet stored', true, false],
  ])('keeps what the intent has gained since, when it %s', async (_, leavesAgain, storedFirst) => {
    const capture = leftWorking();
    poll(capture, 'WORKING');
    if (leavesAgain) crowdOut(capture, 'late');
    if (storedFirst) capture.entries();
    capture.wait(2 * 3_600_000);
    expect(await firstOf(capture)).toMatchObject({ records: 5, findings: quiet });
    poll(capture, 'COMPLETED');
    expect(await firstOf(capture)).toMatchObject({ records: 7, state: 'completed', findings: quiet });
  });

  test('does so too when a newer intent has its id', async () => {
    const capture = leftWorking();
    poll(capture, 'WORKING');
    crowdOut(capture, 'late');
    capture.exchange(send('another'), answer(TASK, 'COMPLETED'));
    capture.entries();
    capture.wait(2 * 3_600_000);
    expect(await firstOf(capture)).toMatchObject({ records: 5, findings: quiet });
  });

  test('stays when the intent comes back in the same batch', async () => {
    const capture = leftWorking();
    capture.wait(2 * 3_600_000);
    poll(capture, 'COMPLETED');
    expect(await firstOf(capture)).toMatchObject({ records: 5, state: 'completed', findings: quiet });
  });
});

test('a send that joins a task is found by its words, and the task is not indexed again', async () => {
  const capture = openCapture();
  capture.exchange(send('m'), answer(TASK, 'WORKING', 'long '.repeat(20_000)));
  for (let index = 0; index < 40; index++) capture.exchange(send(`m${index}`), answer(`other${index}`, 'COMPLETED'));
  const call = capture.begin({ headers: A2A_HEADERS, body: sendBody('latecomer', 'retry') });
  capture.entries();
  call.respond(answer(TASK, 'WORKING'));
  call.end();
  capture.entries();
  const database = new Sqlite(capture.db, { readonly: true });
  const value = (sql) => database.prepare(sql).pluck().get();
  const storedBytes = value('SELECT total(length(line) + length(raw)) FROM records');
  expect(value('SELECT total(bytes) FROM buckets')).toBeCloseTo(storedBytes, -4);
  expect((await run(['intents', 'latecomer', '--db', capture.db])).lines).toMatchObject([{ intentKey: 1, records: 4 }]);
});

describe('a finished intent that has been packed', () => {
  function finished(settings) {
    const capture = openCapture(settings);
    capture.exchange(send('m'), answer(TASK, 'COMPLETED', 'naïve "答え" \ud800'));
    capture.entries();
    return capture;
  }

  test('is continued as it was, also while the store cannot be written', () => {
    const capture = finished();
    const [before] = structuredClone(capture.intents());
    renameSync(capture.db, `${capture.db}.gone`);
    mkdirSync(capture.db);
    capture.wait(1000);
    capture.exchange(get(TASK), got(TASK, 'WORKING'));
    const { entries, error } = capture.capture.flush();
    expect(error).toBeDefined();
    const findings = [expect.objectContaining({ code: 'task-reopened' })];
    expect(entries[1].intent).toEqual({ ...before, records: 4, incomplete: true, findings });
  });

  test('is told from those packed in its place later', async () => {
    const capture = finished({ limits: { openIntents: 4 }, storeEachEvent: true });
    for (let index = 0; index < 20; index++) capture.exchange(send(`m${index}`), answer(`t${index}`, 'COMPLETED'));
    for (let index = 19; index >= 0; index--) capture.exchange(get(`t${index}`), got(`t${index}`, 'COMPLETED'));
    expect((await stored(capture)).slice(1)).toMatchObject(
      Array.from({ length: 20 }, (_, index) => ({ intentId: `t${index}`, messageId: `m${index}`, records: 4 })),
    );
  });

  test('stays incomplete when retention had dropped its start', async () => {
    const capture = openCapture({ retention: { maxBytes: 2 ** 30, maxAgeMs: 60_000 }, storeEachEvent: true });
    capture.exchange(send('m'), answer(TASK, 'WORKING'));
    const poll = capture.begin(get(TASK));
    capture.wait(120_000);
    poll.respond(got(TASK, 'COMPLETED'));
    poll.end();
    capture.exchange(get(TASK), got(TASK, 'COMPLETED'));
    expect(await stored(capture)).toMatchObject([{ records: 6, incomplete: true }]);
  });

  test("keeps a timer's finding", async () => {
    const capture = finished();
    const finding = { code: 'late', severity: 'info', message: 'Late.', hint: 'None.' };
    const raised = [{ finding, time: capture.now, intent: capture.intents()[0] }];
    const tick = vi.spyOn(Diagnosis.prototype, 'tick').mockReturnValueOnce(raised);
    capture.wait(1000);
    tick.mockRestore();
    capture.exchange(get(TASK), got(TASK, 'COMPLETED'));
    expect(await stored(capture)).toMatchObject([{ records: 5, findings: [finding] }]);
  });
});

describe("a wait that a webhook began before its task's send was answered", () => {
  test.each([
    ['WORKING', 'COMPLETED', []],
    ['WORKING', 'WORKING', ['task-quiet']],
    ['INPUT_REQUIRED', 'COMPLETED', []],
    ['INPUT_REQUIRED', 'INPUT_REQUIRED', ['input-unanswered']],
  ])('with %s, then the answer %s, raises %j', (notified, answered, raised) => {
    const capture = openCapture();
    const call = capture.begin(send('m1'));
    capture.wait(100);
    notify(capture, TASK, notified);
    call.respond(answer(TASK, answered));
    call.end();
    capture.wait(48 * 3_600_000);
    expect(timedCodes(capture)).toEqual(raised);
  });

  test('is found, and started anew, by an event that gives no state', () => {
    const capture = openCapture({ thresholds: { quiet: '1h' } });
    const stream = capture.begin({ ...send('m1'), body: sendBody().replace('SendMessage', 'SendStreamingMessage') });
    capture.wait(100);
    notify(capture, TASK, 'WORKING');
    capture.wait(1_800_000);
    capture.exchange(send('m2'), answer('later', 'WORKING'));
    stream.respond({ headers: { 'content-type': 'text/event-stream' } });
    stream.item(`data: ${rpcResult({ task: { id: TASK } })}\n\n`);
    capture.wait(3_600_000);
    expect(capture.records().filter(({ type }) => type === 'finding')).toMatchObject([
      { intentId: 'later' },
      { intentId: TASK },
    ]);
  });
});
