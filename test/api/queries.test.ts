import { beforeAll, describe, expect, test } from 'vitest';
import { sampleBatch } from '../../bench/store-filler.ts';
import { visitPaced } from '../../collector/outputs/api/paced.ts';
import { freePort, jsonLines, run, startTap, tempFolder } from '../support/cli.ts';
import { startAgent } from '../support/sdk.ts';
import { apiAt, sampleDatabase, startView, WITH_TOKEN } from './api.ts';

describe('on 1,000 stored calls', () => {
  let view;
  beforeAll(async () => (view = await startView(sampleDatabase(1000).db)));

  async function everyRow(path) {
    const rows = [];
    for (let before = ''; before !== undefined;) {
      const page = await view.get(`${path}&limit=7${before}`);
      rows.push(...page.rows);
      before = page.next === undefined ? undefined : `&before=${page.next}`;
    }
    return rows;
  }

  test('pages hold every match once, newest first', async () => {
    const failedKeys = Array.from({ length: 10 }, (_, hundred) => 2 * (907 - 100 * hundred) + 1);
    expect((await everyRow('/intents?filter=state:failed')).map(({ intentKey }) => intentKey)).toEqual(failedKeys);
    expect(await everyRow('/exchanges?filter=state:failed')).toMatchObject(
      failedKeys.map((exchange) => ({
        exchange,
        position: exchange + 1,
        status: 200,
        preview: expect.stringMatching(/^Please/),
      })),
    );
  });

  test('figures are exact, with and without a filter', async () => {
    const durations = Array.from({ length: 1000 }, (_, call) => (call % 500 === 11 ? 3000 : 1 + (call % 40))).sort(
      (a, b) => a - b,
    );
    const total = { count: 1000, errors: 10, p50: durations[499], p95: durations[949], p99: durations[989] };
    for (const filter of ['', 'protocol:a2a']) {
      const activity = await view.get(`/activity?filter=${filter}`);
      expect(activity.total).toEqual(total);
      expect(activity.buckets.reduce((sum, { count }) => sum + count, 0)).toBe(1000);
    }
    expect((await view.get('/activity?filter=duration:>2s')).total).toMatchObject({ count: 2, p50: 3000 });
  });

  test('a search and a sum that are asked together each get their own answer', async () => {
    const answers = await Promise.all(['/activity', '/intents/15', '/findings', '/intents/1'].map(view.get));
    expect(answers).toMatchObject([{ total: { count: 1000 } }, { intentKey: 15 }, { groups: [{}] }, { intentKey: 1 }]);
  });

  test('a link and a finding count the intents that they lead to', async () => {
    const { links, agents } = await view.get('/agents');
    expect(agents).toHaveLength(8);
    const { from, to, count } = links[0];
    expect(await everyRow(`/intents?filter=from:${from} to:${to}`.replace(' ', '+'))).toHaveLength(count);
    expect((await view.get('/findings')).groups).toMatchObject([
      { finding: { code: 'slow-answer' }, intents: 2, others: 0 },
    ]);
  });

  test('a download holds the selection, and imports elsewhere', async () => {
    const { text } = await view.send('/api/export?filter=state:failed');
    const db = `${tempFolder()}/copy.db`;
    expect(await run(['import', '-', '--db', db], { input: text })).toMatchObject({ code: 0 });
    expect((await run(['intents', '--db', db])).lines.map(({ state }) => state)).toEqual(Array(10).fill('failed'));
    expect((await view.get('/export?intent=15&format=har')).log.entries).toHaveLength(1);
    const answers = jsonLines((await view.send('/api/export?list=exchanges&filter=type:response+id:1..2')).text);
    expect(answers.at(-1)).toMatchObject({ type: 'end', records: 2 });
  });

  test.for([
    ['/intents?filter=stat:failed', 400, 'Did you mean state?'],
    ['/export?filter=(', 400, 'column 2'],
    ['/intents?limit=5000', 400, 'limit must be a whole number up to 1000'],
    ['/intents?before=-1', 400, 'before must be'],
    ['/activity?span=soon', 400, 'not a duration'],
    ['/values?field=payload', 400, 'field must be one of'],
    ['/intents/999999', 404, 'no such intent'],
    ['/nothing', 404, 'no such route'],
  ])('%s is refused with its reason', async ([path, status, reason]) => {
    const answer = await view.send(`/api${path}`);
    expect([answer.status, JSON.parse(answer.text).error]).toEqual([status, expect.stringContaining(reason)]);
  });
});

test('a tap whose database cannot be created says so through the dashboard', async () => {
  const agent = await startAgent();
  const tap = await startTap([agent.port], ['--ui', '0', '--db', `${tempFolder()}/no/such/capture.db`], WITH_TOKEN);
  await fetch(`${tap.url}/.well-known/agent-card.json`);
  await agent.close();
  const feed = await apiAt(tap.ready.ui).feed('feed=status');
  await feed.until(({ problem }) => problem?.includes('cannot be created'));
});

test("a tap's figures end now, so that an outage shows, and a stored capture's end with its newest intent", async () => {
  const { db, writer } = sampleDatabase(0);
  writer.append(sampleBatch(0, 10, Date.now() - 3_600_000));
  writer.close();
  expect((await (await startView(db)).get('/activity')).total.count).toBe(10);
  const tap = apiAt((await startTap([await freePort()], ['--ui', '0', '--db', db], WITH_TOKEN)).ready.ui);
  expect((await tap.get('/activity')).total.count).toBe(0);
  expect((await tap.get('/activity?span=all')).total.count).toBe(10);
});

test('a long sum gives way to other work, and says where its time ran out', async () => {
  let waiting = true;
  function* scan() {
    for (let position = 1; waiting; position++) yield { position };
  }
  expect(await visitPaced(scan(), -1, () => {})).toBe(1);
  setImmediate(() => (waiting = false));
  expect(await visitPaced(scan(), 20_000, () => {})).toBeUndefined();
});
