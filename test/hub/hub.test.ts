import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Publisher } from '../../collector/outputs/redis/publisher.ts';
import { StoreWriter } from '../../collector/outputs/store/writer.ts';
import { absorb } from '../../collector/model/intent.ts';
import { batchOf, contentOf, entryOf, intentsIn, newFile, newIntent, recordsIn, UNLIMITED } from '../store/support.ts';
import { createAuthority } from '../support/certificates.ts';
import { freePort, run, start, startTap, tempFolder } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { collect, connect, startAgent } from '../support/sdk.ts';
import { REDIS_SERVER, startRedis } from './redis.ts';

const TOKEN = 'planted-hub-token-4417';
const STREAM = 'a2a-debugger';
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

async function startHub(url, db = newFile(), ...args) {
  const hub = await start(['hub', '--redis', url, '--db', db, '--no-ui', ...args]);
  onTestFinished(() => hub.stop('SIGKILL'));
  return { ...hub, db };
}

/** A sidecar's store and publisher in this process, so that a test decides what is published when. */
function sidecar(url, { retention = UNLIMITED, backlogBytes = Infinity } = {}) {
  const db = newFile();
  const writer = new StoreWriter(db, retention);
  const stop = new AbortController();
  let running;
  onTestFinished(async () => (stop.abort(), await running, writer.close()));
  return {
    db,
    writer,
    entry: (intent, fields, rest) => entryOf(intent, { source: 'pod', ...fields }, rest),
    add(count, text) {
      writer.append(
        batchOf(...Array.from({ length: count }, (_, index) => this.entry(newIntent(`t${index}`), { text }))),
      );
    },
    publish() {
      running = new Publisher({ url, stream: STREAM, db, source: 'pod', backlogBytes }, () => {}).run(stop.signal);
    },
  };
}

const published = async (redis) => parseInt((await redis.call('HVALS', `${STREAM}:published`))[0]);

describe.skipIf(missing(REDIS_SERVER, 'redis-server'))('the hub', () => {
  test("ends up with the sidecars' records, whichever of them, Redis or the hub is killed", async () => {
    const redis = await startRedis();
    const agent = await startAgent();
    onTestFinished(() => agent.close());
    const startSidecar = (source, db = newFile()) =>
      startTap([agent.port], ['--redis', redis.url, '--source', source, '--db', db]);
    const steady = await startSidecar('steady');
    let [hub, mortal] = await Promise.all([startHub(redis.url), startSidecar('mortal')]);
    const headers = { authorization: `Bearer ${TOKEN}` };
    const client = await connect(steady.url, { headers });
    const talk = async (tap) => (await connect(tap.url, { headers })).send('count');

    let calls = 0;
    let calling = true;
    const traffic = (async () => {
      for (; calling; calls++) expect((await collect(client.stream('stream a b'))).at(-1).state).toBe('completed');
    })();
    const moreCalls = (goal = calls + 10) => eventually(() => expect(calls).toBeGreaterThan(goal));

    await hub.waitFor(({ source }) => source === 'steady');
    await hub.stop('SIGKILL');
    await talk(mortal);
    await moreCalls();
    // Entries that no hub has read are lost with Redis.
    await eventually(async () => expect(await redis.call('XLEN', STREAM)).toBeGreaterThan(1));
    expect(JSON.stringify(await redis.call('XRANGE', STREAM, '-', '+'))).toMatch(/Bearer \[masked-/);
    expect(JSON.stringify(await redis.call('XRANGE', STREAM, '-', '+'))).not.toContain(TOKEN);
    await redis.kill();
    await talk(mortal);
    await mortal.waitForAll(({ type, method }) => type === 'response' && method === 'SendMessage', 2);
    await mortal.stop('SIGKILL');
    await moreCalls();
    await redis.start();
    [hub, mortal] = await Promise.all([startHub(redis.url, hub.db), startSidecar('mortal', mortal.db)]);
    await talk(mortal);
    await hub.waitFor(({ source }) => source === 'steady');
    await redis.kill();
    await moreCalls();
    await redis.start();
    calling = false;
    await traffic;

    await eventually(() => {
      expect(intentsIn(steady.db, 'state:completed')).toHaveLength(calls);
      expect(recordsIn(hub.db)).toHaveLength(recordsIn(steady.db).length + recordsIn(mortal.db).length);
      expect(contentOf(hub.db, 'source:steady')).toEqual(contentOf(steady.db));
      expect(contentOf(hub.db, 'source:mortal')).toEqual(contentOf(mortal.db));
    });
    expect(intentsIn(hub.db, 'source:mortal')).toHaveLength(3);
    await eventually(async () => expect(await redis.call('XLEN', STREAM)).toBe(0));
  });

  test('joins requests that were published before their task was known', async () => {
    const redis = await startRedis();
    const hub = await startHub(redis.url);
    const pod = sidecar(redis.url);
    const [renamed, merged, task] = [newIntent('m1'), newIntent('m2'), newIntent('t2')];
    const exchanges = [{ id: 0 }, { id: 0 }];
    const [first, second] = exchanges.map((exchange) => ({ exchange }));
    pod.writer.append(batchOf(pod.entry(renamed, {}, first), pod.entry(merged, {}, second), pod.entry(task)));
    pod.publish();
    await hub.waitFor(({ intentId }) => intentId === 't2');

    Object.assign(renamed, { intentId: 't1', contextId: 'c1' });
    absorb(task, merged);
    const answer = { type: 'response', state: 'completed' };
    pod.writer.append({
      entries: [pod.entry(renamed, answer, first), pod.entry(task, answer, second)],
      joins: [{ from: renamed, to: renamed }, { from: merged, to: task }], // prettier-ignore
    });
    await hub.waitForAll(({ type }) => type === 'response', 2);
    expect(contentOf(hub.db)).toEqual(contentOf(pod.db));
    expect(recordsIn(hub.db).map(({ intentId }) => intentId)).toEqual(['t1', 't2', 't2', 't1', 't2']);
  });

  test('lists once a call that two sidecars saw, and sends the last records at shutdown', async () => {
    const redis = await startRedis();
    const agent = await startAgent();
    onTestFinished(() => agent.close());
    const named = (source) => ['--redis', redis.url, '--source', source];
    const [hub, callee] = await Promise.all([startHub(redis.url), startTap([agent.port], named('callee'))]);
    const caller = await startTap([], ['--outbound', `0=127.0.0.1:${callee.port}`, ...named('caller')]);
    const { taskId } = await (await connect(caller.url)).send('count');
    await Promise.all([caller.stop(), callee.stop()]);
    await hub.waitForAll(({ type, intentId }) => type === 'response' && intentId === taskId, 2);
    const sources = async (filter) =>
      (await run(['intents', filter, '--db', hub.db])).lines.map(({ source }) => source);
    expect(await Promise.all([taskId, 'source:caller'].map(sources))).toEqual([['callee'], ['caller']]);
  });

  test.each([
    ['completed', ['inbound', 'outbound']],
    ['failed', ['inbound']],
  ])('of a call that failed for the caller and %s for the callee, lists %j', async (calleeState, listed) => {
    const redis = await startRedis();
    const hub = await startHub(redis.url);
    for (const [direction, state] of Object.entries({ inbound: calleeState, outbound: 'failed' })) {
      const pod = sidecar(redis.url);
      const fields = { source: direction, direction, method: 'SendMessage', messageId: 'm1', state };
      pod.writer.append(batchOf(pod.entry(newIntent('m1'), fields)));
      pod.publish();
      await hub.waitFor(({ source }) => source === direction);
    }
    expect((await run(['intents', '--db', hub.db])).lines.map(({ direction }) => direction)).toEqual(listed);
  });

  test('shows what was trimmed as a gap, whether or not more follows', async () => {
    const redis = await startRedis();
    const pod = sidecar(redis.url);
    const trimAt = async (id) => {
      await eventually(async () => expect(await published(redis)).toBe(id));
      await redis.call('XTRIM', STREAM, 'MAXLEN', 0);
    };
    pod.add(7);
    pod.publish();
    await trimAt(7);
    pod.add(2);
    await eventually(async () => expect(await published(redis)).toBe(9));
    const hub = await startHub(redis.url);
    await hub.waitFor(({ intentId }) => intentId === 't1');
    await hub.stop();
    pod.add(5);
    await trimAt(14);
    await (await startHub(redis.url, hub.db)).waitFor(({ type }) => type === 'gap');
    expect(recordsIn(hub.db)).toMatchObject([
      { type: 'gap', event: 'hub-trimmed', dropped: 7, source: 'pod' },
      { intentId: 't0' },
      { intentId: 't1' },
      { type: 'gap', event: 'hub-trimmed', dropped: 5, source: 'pod' },
    ]);
  });

  test("bounds what waits in Redis, and counts what outlasted the sidecar's retention", async () => {
    const redis = await startRedis();
    const pod = sidecar(redis.url, { retention: { maxBytes: 3_000_000 }, backlogBytes: 100_000 });
    for (let batch = 0; batch < 60; batch++) pod.add(50, 'x'.repeat(2000));
    pod.publish();
    const evals = async () => Number(/cmdstat_eval:calls=(\d+)/.exec(await redis.call('INFO', 'commandstats'))?.[1]);
    await eventually(async () => expect(await evals()).toBeGreaterThan(5));
    expect(await redis.call('XLEN', STREAM)).toBe(1);

    await redis.call('XADD', STREAM, '*', 'stray', 'entry');
    const hub = await startHub(redis.url);
    const kept = recordsIn(pod.db).length;
    await hub.waitForAll(({ type }) => type === 'request', kept);
    expect(contentOf(hub.db, '-type:gap').records).toEqual(contentOf(pod.db).records);
    expect(recordsIn(hub.db, 'type:gap')).toMatchObject([{ event: 'hub-expired', dropped: 3000 - kept }]);
  });

  test('waits while another hub reads the stream', async () => {
    const redis = await startRedis();
    const first = await startHub(redis.url);
    await first.waitFor(({ event }) => event === 'redis-connected');
    const second = await startHub(redis.url);
    await second.waitFor(({ event, message }) => event === 'hub-blocked' && message.includes('Another hub'));
    await first.stop();
    await second.waitFor(({ event }) => event === 'hub-resumed');
  });

  test.skipIf(missing(findProgram('openssl'), 'openssl'))(
    'works over TLS with a password, which is never printed',
    async () => {
      const { ca, cert, key } = createAuthority().issue('redis');
      const redis = await startRedis((port) => [
        ...['--port', '0', '--tls-port', port, '--tls-cert-file', cert, '--tls-key-file', key],
        ...['--tls-auth-clients', 'no', '--requirepass', 'planted/p@ss'],
      ]);
      const urlWith = (password) => `rediss://:${password}@127.0.0.1:${redis.port}/2`;
      const url = urlWith('planted%2Fp%40ss');
      const [hub, tap, wrong, distrustful, unescaped] = await Promise.all([
        startHub(url, newFile(), '--redis-ca', ca),
        startTap([await freePort()], ['--redis', url, '--redis-ca', ca]),
        startHub(urlWith('planted-wrong'), newFile(), '--redis-ca', ca),
        startHub(url),
        run(['hub', '--redis', urlWith('planted/p@ss'), '--db', join(tempFolder(), 'hub.db')]),
      ]);
      await fetch(tap.url);
      expect(await hub.waitFor(({ status }) => status === 502)).toMatchObject({ source: expect.any(String) });
      await wrong.waitFor(({ message }) => /WRONGPASS.*Check the user and password/.test(message));
      await distrustful.waitFor(({ message }) => /certificate.*--redis-ca/.test(message));
      expect(unescaped).toMatchObject({ code: 2, stdout: expect.stringContaining('percent-encode') });
      expect(JSON.stringify([hub.lines, tap.lines, wrong.lines, distrustful.lines, unescaped])).not.toContain(
        'planted',
      );
    },
  );
});
