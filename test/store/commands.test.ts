import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { StoreWriter } from '../../collector/outputs/store/writer.ts';
import { run, spawnCli, startTap } from '../support/cli.ts';
import { peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { runSession } from '../support/sdk-session.ts';
import { connect, startAgent } from '../support/sdk.ts';
import { batchOf, entryOf, newFile, newIntent, UNLIMITED } from './support.ts';

describe('beside a running tap', () => {
  let tap, client, session;
  const command = (name, ...args) => run([name, ...args, '--db', tap.db]);

  beforeAll(async () => {
    const agent = await startAgent();
    tap = await startTap([agent.port]);
    client = await connect(tap.url);
    session = await runSession(client);
    await tap.waitForAll(({ type, method }) => type === 'response' && method !== 'GetAgentCard', 9);
    return () => agent.close();
  });

  test('intents gives the states and texts that the client saw', async () => {
    const { lines } = await command('intents');
    expect(lines.map(({ intentId, state }) => ({ intentId, state }))).toEqual(
      session.intents.map(({ intentId, state }) => ({ intentId, state })),
    );
    expect(lines.slice(0, 4)).toMatchObject(session.intents.slice(0, 4));
    expect((await command('intents', '上海')).lines).toMatchObject([session.intents[0]]);
    expect((await command('intents', '-n', '2')).lines).toEqual(lines.slice(-2));
  });

  test('query takes a filter in several words, also one that starts with a minus', async () => {
    const { lines } = await command('query', '-from:nobody', 'type:request', '-method:Send*');
    expect(lines.map(({ method }) => method)).toEqual(['GetAgentCard', 'GetTask', 'CancelTask']);
  });

  test('--whole prints all records of the matching intents', async () => {
    const { lines } = await command('query', '--whole', 'state:failed');
    expect(lines.map(({ type, intentId }) => [type, intentId])).toEqual(
      ['request', 'response'].map((type) => [type, session.failed.taskId]),
    );
  });

  test('a bad filter is wrong usage, and points at the place', async () => {
    const { code, stderr } = await command('query', 'has:findings stat:failed');
    expect([code, ...stderr.split('\n').slice(1, 3)]).toEqual([
      2,
      '  has:findings stat:failed',
      '               ^^^^^',
    ]);
  });

  test('--follow prints the last record and then each new one, never shortened', async () => {
    const child = spawnCli(['query', '--follow', '--last', '1', 'type:request', '--db', tap.db]);
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    expect(JSON.parse((await lines.next()).value).method).toBe('CancelTask');
    const text = `reply ${'long '.repeat(10_000)}`;
    await client.send(text);
    expect(JSON.parse((await lines.next()).value).text).toBe(text);
    child.kill();
  });
});

test('a reader that goes away ends the command quietly', async () => {
  const file = newFile();
  const writer = new StoreWriter(file, UNLIMITED);
  writer.append(batchOf(...Array.from({ length: 200 }, () => entryOf(newIntent('t'), { text: 'x'.repeat(10_000) }))));
  writer.close();
  const child = spawnCli(['query', '--db', file]);
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  child.stdout.once('data', () => child.stdout.destroy());
  expect([(await once(child, 'close'))[0], stderr]).toEqual([0, '']);
});

test.skipIf(missing(peerRuns(), "peer.py's Python packages"))(
  '--keys decrypts and searches what was captured without keys',
  async () => {
    const peer = await startPeer();
    onTestFinished(() => peer.close());
    const tap = await startTap([peer.httpPort]);
    const { intentId } = await peer.send({ http: tap.port, payload: { sku: 'SEALED-7' } });
    await tap.waitFor(({ type }) => type === 'response');
    await tap.stop();
    // Enough later records for the search to go through the index.
    const writer = new StoreWriter(tap.db, UNLIMITED);
    writer.append(batchOf(...Array.from({ length: 1500 }, () => entryOf(newIntent('t')))));
    writer.close();

    const search = (name, ...args) => run([name, 'payload.sku:SEALED-7 sealed', '--db', tap.db, ...args]);
    const keys = ['--keys', peer.sidecarKeys];
    const [without, records, intents] = await Promise.all([
      search('query'),
      search('query', ...keys),
      search('intents', ...keys),
    ]);
    expect(without.lines).toEqual([]);
    expect(records.lines[0]).toMatchObject({ intentId, payload: { sku: 'SEALED-7' }, signature: 'valid' });
    expect(intents.lines).toMatchObject([{ intentId, preview: '{"sku":"SEALED-7"}', findings: [] }]);
  },
);

test.skipIf(missing(peerRuns(), "peer.py's Python packages"))(
  '--keys names the faults that only keys show',
  async () => {
    const peer = await startPeer();
    onTestFinished(() => peer.close());
    const tap = await startTap([peer.httpPort]);
    const faults = {
      'bad-signature': 'signature-invalid',
      'identity-forged': 'identity-signature-invalid',
      'not-json': 'payload-not-json',
      tampered: 'decrypt-failed',
      capabilities: 'capability-mismatch',
    };
    await Promise.all(Object.keys(faults).map((fault) => peer.send({ http: tap.port, fault, id: fault })));
    await tap.waitForAll(({ type }) => type === 'response', 5);
    const options = ['--db', tap.db, '--keys', peer.sidecarKeys];
    const [requests, checked] = await Promise.all([
      run(['query', 'type:request', ...options]),
      run(['check', ...options]),
    ]);
    const found = requests.lines.map(({ intentId, findings }) => [intentId, findings.map(({ code }) => code).join()]);
    expect(Object.fromEntries(found)).toEqual(faults);
    expect(checked.lines.map(({ code }) => code)).toEqual(expect.arrayContaining(Object.values(faults)));
  },
);
