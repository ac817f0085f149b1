import { once } from 'node:events';
import { renameSync, statSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { createGap } from '../../collector/model/notes.ts';
import { openCapture } from '../support/capture.ts';
import { tempFolder } from '../support/cli.ts';
import { sampleDatabase, sendMessage, startView, WITH_TOKEN } from './api.ts';

const idsIn = (messages) => messages.flatMap(({ records = [] }) => records.map(({ id }) => id));
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const answerWith = (task) => ({ body: { jsonrpc: '2.0', id: 1, result: { task } } });

test('a feed that is resumed from its cursor has no gap and no duplicate', async () => {
  const { db, add } = sampleDatabase(5);
  const view = await startView(db);
  const seen = [];
  for (let [after, last] = [0, 10]; last < 5000; last += 1400) {
    const feed = await view.feed(`after=${after}`);
    seen.push(...(await feed.until(({ cursor }) => cursor === last)));
    feed.socket.terminate();
    after = last;
    add(700);
  }
  expect(idsIn(seen)).toEqual(range(1, 4210));
});

test('a reader that stalls is cut off, holds up nobody, and resumes', async () => {
  const { db } = sampleDatabase(12_000);
  const view = await startView(db);
  const stalled = await view.feed('after=0');
  const before = [];
  stalled.socket.on('message', (data) => before.push(JSON.parse(data))).on('error', () => {});
  stalled.socket.pause();
  const brisk = await view.feed('after=0');
  expect(idsIn(await brisk.until(({ cursor }) => cursor === 24_000))).toHaveLength(24_000);

  await view.waitFor(({ message }) => message?.includes('cut off'));
  stalled.socket.resume();
  await once(stalled.socket, 'close');
  expect(before.at(-1).cursor).toBeLessThan(24_000);
  const resumed = await view.feed(`after=${before.at(-1).cursor}`);
  expect(idsIn([...before, ...(await resumed.until(({ cursor }) => cursor === 24_000))])).toEqual(range(1, 24_000));
});

test('an intent leaves a filtered feed when it stops matching, and when it is merged into another', async () => {
  const capture = openCapture();
  const view = await startView(capture.db);
  const feed = await view.feed('feed=intents&after=0&filter=state:submitted,working');
  const nextRows = async () => (capture.entries(), (await feed.until(({ type }) => type === 'rows')).at(-1));
  const task = (state) => ({ id: 'task-1', contextId: 'c', status: { state } });

  const first = capture.begin(sendMessage([{ text: 'hi' }], { messageId: 'm1' }));
  expect((await nextRows()).rows).toMatchObject([{ intentKey: 1, intentId: 'm1', state: 'submitted' }]);
  const retry = capture.begin(sendMessage([{ text: 'hi' }], { messageId: 'm1' }));
  expect((await nextRows()).rows).toMatchObject([{ intentKey: 2 }]);
  first.respond(answerWith(task('TASK_STATE_WORKING')));
  first.end();
  expect(await nextRows()).toMatchObject({ rows: [{ intentKey: 1, intentId: 'task-1' }], gone: [] });
  retry.respond(answerWith(task('TASK_STATE_COMPLETED')));
  retry.end();
  expect(await nextRows()).toMatchObject({ rows: [], gone: [2, 1] });
  expect(await view.get('/intents/2')).toMatchObject({ intentKey: 1, state: 'completed', records: 4 });
});

test('the status counts drops, and tells when the database is gone or replaced', async () => {
  const { db, writer } = sampleDatabase(1);
  const view = await startView(db);
  const feed = await view.feed('feed=status');
  const [{ capture }] = await feed.until(({ dropped }) => dropped === 0);
  for (const [dropped, total] of [
    [3, 3],
    [4, 7],
  ]) {
    writer.append({ entries: [{ record: createGap(Date.now(), 'overload', dropped, 'Too much.') }], joins: [] });
    await feed.until((status) => status.dropped === total);
  }
  writer.close();
  for (const suffix of ['', '-wal', '-shm']) renameSync(db + suffix, `${db}.old${suffix}`);
  await feed.until(({ problem }) => problem?.includes('There is no capture'));
  expect((await view.send('/api/intents')).status).toBe(503);
  sampleDatabase(4, db);
  const replaced = (await feed.until(({ cursor }) => cursor === 8)).at(-1);
  expect([replaced.capture === capture, replaced.dropped, replaced.problem]).toEqual([false, 0, undefined]);
  expect((await view.get('/intents')).rows).toHaveLength(4);
});

test.each(['starts', 'serves'])(
  'a dashboard whose thread dies as it %s is started again at the same address',
  async (when) => {
    const folder = tempFolder();
    const crash = `const { workerData } = require('node:worker_threads');
    const { existsSync, rmSync } = require('node:fs');
    const check = () => { if (existsSync('crash')) { rmSync('crash'); throw new Error('planted'); } };
    if (workerData?.token) { check(); setInterval(check, 20); }`;
    writeFileSync(`${folder}/preload.cjs`, crash);
    const view = await startView(sampleDatabase(2).db, [], {
      ...WITH_TOKEN,
      cwd: folder,
      nodeArgs: ['--require', './preload.cjs'],
    });
    if (when === 'serves') await view.get('/status');
    writeFileSync(`${folder}/crash`, '');
    // Only a visitor starts the thread.
    if (when === 'starts') await expect(view.get('/status')).rejects.toThrow();
    await view.waitFor(({ message }) => message.includes('being restarted: planted'));
    await vi.waitFor(async () => expect((await view.get('/status')).cursor).toBe(4), { timeout: 30_000 });
  },
);

test('all who come while the thread starts are served', async () => {
  const view = await startView(sampleDatabase(2).db);
  const answers = await Promise.all(Array.from({ length: 30 }, () => view.get('/status')));
  expect(answers.map(({ cursor }) => cursor)).toEqual(Array(30).fill(4));
});

test('a search that does not end holds up no live feed', async () => {
  const folder = tempFolder();
  const block = `const { parentPort } = require('node:worker_threads');
    const { existsSync, writeFileSync } = require('node:fs');
    const post = parentPort?.postMessage.bind(parentPort);
    if (post) parentPort.postMessage = (message) => {
      if (message.path === '/intents') writeFileSync('searching', '');
      while (message.path && !existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      post(message);
    };`;
  writeFileSync(`${folder}/preload.cjs`, block);
  const { db, add } = sampleDatabase(2);
  const view = await startView(db, [], { ...WITH_TOKEN, cwd: folder, nodeArgs: ['--require', './preload.cjs'] });
  const search = view.get('/intents');
  await vi.waitFor(() => statSync(`${folder}/searching`), { timeout: 30_000 });
  const feed = await view.feed('feed=intents');
  add(1);
  expect((await feed.until(({ type }) => type === 'rows')).at(-1).rows).toMatchObject([{ intentKey: 5 }]);
  writeFileSync(`${folder}/go`, '');
  expect((await search).rows).toHaveLength(2);
});
