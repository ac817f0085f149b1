import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { Agent } from 'node:http';
import { createServer } from 'node:net';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { freePort, run, spawnCli, startTap, tempFolder } from '../support/cli.ts';
import { call, completing, dial, received, rpcResult, sendBody, serve, startAgent } from '../support/servers.ts';
import { ok, post } from '../wire/transcripts.ts';

const port = await startAgent();
const agent = new Agent({ keepAlive: true });
const isResponse = ({ type }) => type === 'response';

async function callMany(tap, count, text = 'hello') {
  for (let index = 0; index < count; index++)
    expect((await call(tap.url, { agent, body: sendBody(text) })).status).toBe(200);
}

async function stored(db, filter) {
  return (await run(['query', filter, '--db', db])).lines;
}

/** Runs `code` in the decoding worker, before it starts. */
function inWorker(code) {
  const hook = `import { workerData, parentPort } from 'node:worker_threads'; if (workerData?.capture) { ${code} }`;
  const file = join(tempFolder(), 'hook.mjs');
  writeFileSync(file, hook);
  return { nodeArgs: ['--import', file] };
}

test('under far more load than it can decode, it sheds, and stored plus dropped equals sent', async () => {
  const [connections, depth, rounds] = [8, 250, 10];
  const request = post(sendBody('hello'));
  const answer = ok(rpcResult({ message: { messageId: 'reply', role: 'ROLE_AGENT', parts: [{ text: 'hi' }] } }));
  const replyToEach = (socket, size, reply) => {
    let pending = 0;
    socket.on('data', ({ length }) => {
      reply(Math.floor((pending += length) / size));
      pending %= size;
    });
  };
  const fastAgent = createServer((socket) =>
    replyToEach(socket, request.length, (count) => socket.write(answer.repeat(count))),
  );
  // Each commit is slowed down, so that the overload does not depend on the machine.
  const slow =
    'const post = parentPort.postMessage; parentPort.postMessage = (...args) => { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300); post.apply(parentPort, args); };';
  const tap = await startTap([await serve(fastAgent)], ['--budget', '512KiB', '--filter', 'type:gap'], inWorker(slow));
  const floods = Array.from({ length: connections }, async () => {
    const socket = await dial(tap.port);
    let answered = 0;
    replyToEach(socket, answer.length, (count) => (answered += count));
    for (let round = 1; round <= rounds; round++) {
      socket.write(request.repeat(depth));
      while (answered < round * depth) await once(socket, 'data');
    }
  });
  await Promise.all(floods);
  expect(await tap.stop()).toBe(0);
  const dropped = (await stored(tap.db, 'type:gap')).reduce((sum, gap) => sum + gap.dropped, 0);
  const [requests, responses] = [await stored(tap.db, 'type:request'), await stored(tap.db, 'type:response')];
  expect(dropped).toBeGreaterThan(requests.length);
  expect([requests.length + dropped, responses.length]).toEqual([connections * depth * rounds, requests.length]);
});

test('with stdout stalled, traffic flows, and SIGTERM stores all and exits', async () => {
  const tap = await startTap([port]);
  tap.child.stdout.removeAllListeners().pause();
  await callMany(tap, 100, 'x'.repeat(10_000));
  tap.child.kill('SIGTERM');
  expect((await once(tap.child, 'exit'))[0]).toBe(0);
  tap.child.stdout.destroy();
  expect(await stored(tap.db, 'type:response')).toHaveLength(100);
});

test('lines that a stalled stdout had no room for are counted when it resumes', async () => {
  const tap = await startTap([port], ['--max-line', '1MiB']);
  tap.child.stdout.pause();
  await callMany(tap, 60, '-'.repeat(200_000));
  while ((await stored(tap.db, 'type:response')).length < 60);
  tap.child.stdout.resume();
  await tap.waitFor(({ event }) => event === 'stdout-stalled');
  await tap.stop();
  expect(tap.lines.reduce((sum, { id, dropped }) => sum + (dropped ?? (id ? 1 : 0)), 0)).toBe(120);
});

test('with stdout closed, traffic flows and is stored', async () => {
  const tap = await startTap([port]);
  tap.child.stdout.destroy();
  while ((await stored(tap.db, 'type:response')).length === 0) await callMany(tap, 1);
  await callMany(tap, 1, 'afterwards');
  expect(await tap.stop()).toBe(0);
  expect(await stored(tap.db, 'afterwards')).toHaveLength(1);
});

test('with a corrupt database, traffic flows and is printed, and the file is left alone', async () => {
  const db = join(tempFolder(), 'capture.db');
  const content = 'This is not a database. '.repeat(500);
  writeFileSync(db, content);
  const tap = await startTap([port], ['--db', db, '--health', '127.0.0.1:0']);
  await callMany(tap, 3);
  await tap.waitForAll(isResponse, 3);
  expect((await tap.waitFor(({ event }) => event === 'store-failed')).message).toContain(db);
  expect((await fetch(`${tap.ready.health}/readyz`)).status).toBe(200);
  expect([await tap.stop(), readFileSync(db, 'utf8')]).toEqual([0, content]);
});

test('while the database is locked, traffic flows, and a gap counts what was not stored', async () => {
  const tap = await startTap([port]);
  const lock = new Database(tap.db).exec('BEGIN EXCLUSIVE');
  await callMany(tap, 5);
  await tap.waitForAll(isResponse, 5);
  lock.close();
  await tap.waitFor(({ event }) => event === 'store-recovered');
  await callMany(tap, 1);
  await tap.stop();
  expect((await stored(tap.db, '')).map(({ type, dropped }) => dropped ?? type)).toEqual([10, 'request', 'response']);
});

test('when the disk takes no more, traffic flows and is printed', async () => {
  // A file size limit makes writes fail as they do on a full disk, and needs no privileges.
  const tap = await startTap([port], [], { wrapper: ['sh', '-c', 'ulimit -f 600; exec "$@"', 'sh'] });
  await callMany(tap, 60, 'x'.repeat(10_000));
  await tap.waitForAll(isResponse, 60);
  await tap.waitFor(({ event }) => event === 'store-failed');
  expect(await tap.stop()).toBe(0);
});

test('calls that pass before the worker is up are stored, also on SIGTERM', async () => {
  const [tapPort, db] = [await freePort(), join(tempFolder(), 'capture.db')];
  const slowStart = inWorker('Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);');
  const child = spawnCli(['tap', `${tapPort}=${port}`, '--no-ui', '--db', db], slowStart);
  await vi.waitFor(() => call(`http://127.0.0.1:${tapPort}`), { timeout: 20_000 });
  child.kill('SIGTERM');
  await once(child, 'exit');
  expect(await stored(db, 'type:response')).toHaveLength(1);
});

test('a crashed worker is replaced, and the loss is counted', async () => {
  const crash = `const on = parentPort.on; parentPort.on = (name, listener) => on.call(parentPort, name, (job) =>
    Buffer.from(job.events.bodies).includes('poison') ? process.exit(1) : listener(job));`;
  const tap = await startTap([port], [], inWorker(crash));
  await callMany(tap, 1, 'poison');
  await tap.waitFor(({ type, event }) => type === 'log' && event === 'worker-restarted');
  await callMany(tap, 1, 'meanwhile');
  await tap.waitFor(({ text }) => text === 'meanwhile');
  await tap.stop();
  expect((await stored(tap.db, 'type:gap')).reduce((sum, gap) => sum + gap.dropped, 0)).toBe(2);
});

test('after kill -9 the database opens, and has all that passed more than a second earlier', async () => {
  const db = join(tempFolder(), 'capture.db');
  const due = [];
  for (const killAfterMs of [1130, 1370, 1610]) {
    const tap = await startTap([port], ['--db', db]);
    const passed = [];
    const killed = setTimeout(killAfterMs).then(() => (tap.child.kill('SIGKILL'), Date.now()));
    for (
      let id = crypto.randomUUID();
      await call(tap.url, { agent, body: sendBody('hi', id) }).catch(() => false);
      id = crypto.randomUUID()
    ) {
      passed.push({ id, at: Date.now() });
      // Steady traffic: under a flood, the backlog would depend on the machine.
      await setTimeout(5);
    }
    const killedAt = await killed;
    due.push(...passed.filter(({ at }) => at < killedAt - 1000).map(({ id }) => id));
  }
  const kept = new Set((await run(['intents', 'state:completed', '--db', db])).lines.map(({ messageId }) => messageId));
  expect(due.length).toBeGreaterThan(0);
  expect(due.filter((id) => !kept.has(id))).toEqual([]);
  expect(new Database(db).pragma('integrity_check', { simple: true })).toBe('ok');
});

test.runIf(process.platform === 'linux')(
  'no thread has a lower priority, which would starve it on a busy machine',
  async () => {
    const tap = await startTap([port]);
    await callMany(tap, 1);
    await tap.waitFor(isResponse);
    const priorities = readdirSync(`/proc/${tap.child.pid}/task`).map((thread) => getPriority(Number(thread)));
    expect(new Set(priorities)).toEqual(new Set([getPriority()]));
  },
);

test('on SIGTERM an open call finishes, and one that outlasts the grace period is cut and says so', async () => {
  const held = [];
  const tap = await startTap(
    [await startAgent((...exchange) => held.push(exchange))],
    ['--grace', '2s', '--health', '127.0.0.1:0'],
  );
  const idle = await dial(tap.port);
  const quick = call(tap.url, { body: sendBody('quick') });
  await tap.waitFor(({ text }) => text === 'quick');
  const slow = call(tap.url, { body: sendBody('slow') }).catch(({ code }) => code);
  await tap.waitFor(({ text }) => text === 'slow');
  const exited = tap.stop();
  await received(idle);
  expect((await fetch(`${tap.ready.health}/readyz`)).status).toBe(503);
  completing(...held[0]);
  expect([(await quick).status, await slow, await exited]).toEqual([200, 'ECONNRESET', 0]);
  expect(tap.lines.filter(isResponse).map(({ state, ended }) => [state, ended])).toEqual([
    ['completed', undefined],
    ['unknown', 'capture-ended'],
  ]);
});
