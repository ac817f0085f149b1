import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { run, startTap } from '../support/cli.ts';
import { BINDINGS, collect, connect, SDKS, startAgent, startWebhook } from '../support/sdk.ts';
import { openDashboard, storedRecords } from './support.ts';

describe.each(SDKS)('replaying to the official SDK %s', (sdk) => {
  let agent, tap, dashboard;

  beforeAll(async () => {
    agent = await startAgent({ sdk });
    tap = await startTap([agent.port, agent.grpcPort]);
    dashboard = openDashboard(tap);
  });
  afterAll(async () => {
    await dashboard.close();
    await agent.close();
  });

  /** The intent of a task, once the tap has stored this many of its answers. */
  async function stored(taskId, answers = 1) {
    const [{ intentKey }] = await tap.waitForAll(
      (line) => line.intentId === taskId && line.type === 'response',
      answers,
    );
    agent.received.length = 0;
    return intentKey;
  }

  describe.each(BINDINGS)('over %s', (binding) => {
    let client;
    beforeAll(async () => {
      client = await connect(tap.url, { sdk, binding });
    });

    test('a two-turn task replays to completed as a new task, and each turn can be edited', async () => {
      const { taskId, contextId } = await client.send('ask weather');
      await client.send('Oslo', { taskId, contextId });
      const intentKey = await stored(taskId, 2);

      const status = await dashboard.replay({ intentKey });
      expect(status).toMatchObject({ state: 'completed', result: { same: true, diff: [] } });
      expect(agent.received).toEqual(['ask weather', 'Oslo']);
      const [before, after] = [intentKey, status.intentKey].map((key) => storedRecords(tap.db, key));
      for (const id of [taskId, contextId, before[0].messageId, before[2].messageId]) {
        expect(JSON.stringify(after.map(({ payload }) => payload))).not.toContain(id);
      }
      expect(after.flatMap(({ findings }) => findings).filter(({ severity }) => severity !== 'info')).toEqual([]);

      const edited = await dashboard.replay({ intentKey, set: ['turn2.payload.message.parts[0].text=Bergen'] });
      expect(edited.result.diff).toEqual([
        { path: 'artifacts[0].parts[0].text', original: 'echo: Oslo', replayed: 'echo: Bergen' },
      ]);
    });

    test('a streamed two-turn task is the same', async () => {
      const [{ taskId, contextId }] = await collect(client.stream('ask weather'));
      await collect(client.stream('Oslo', { taskId, contextId }));
      const status = await dashboard.replay({ intentKey: await stored(taskId, 2) });
      expect(status).toMatchObject({ state: 'completed', result: { same: true } });
    });

    test("a task that was followed by webhook is polled, and the original's webhook hears nothing of it", async () => {
      const webhook = await startWebhook();
      const { taskId } = await client.send('slow job', {
        returnImmediately: true,
        webhook: { url: webhook.url, token: 'hook-secret-1' },
      });
      agent.release();
      await webhook.completed;
      await client.get(taskId);
      const { id } = await dashboard.post('/', { intentKey: await stored(taskId, 2) });
      const { intentId } = await dashboard.until(id, { state: 'working' });
      agent.release();
      await dashboard.until(id, { running: false, state: 'completed', result: { same: true } });
      expect(JSON.stringify(webhook.received)).not.toContain(intentId);
      webhook.close();
    });

    test('a cancel is repeated, and a running replay can be canceled', async () => {
      const events = client.stream('slow job');
      const { taskId } = (await events.next()).value;
      await client.cancel(taskId);
      await collect(events);
      const repeated = await dashboard.replay({ intentKey: await stored(taskId, 2) });
      expect(repeated).toMatchObject({ state: 'canceled', result: { diff: [] } });

      const [quick] = await collect(client.stream('stream one two'));
      const { id } = await dashboard.post('/', { intentKey: await stored(quick.taskId), set: ['text=slow job'] });
      await dashboard.until(id, { state: 'working', actions: ['cancel'] });
      await dashboard.post(`/${id}/cancel`);
      await dashboard.until(id, { running: false, state: 'canceled' });
    });
  });

  test('an unchanged agent exits 0, and a changed one exits 1 with only the real change', async () => {
    const client = await connect(tap.url, { sdk, binding: 'grpc' });
    const [{ taskId }] = await collect(client.stream('stream one two'));
    await stored(taskId);
    expect(await run(['replay', taskId, '--db', tap.db])).toMatchObject({ code: 0, lines: [{ same: true, diff: [] }] });

    agent.answer = (text) => `the answer is ${text}`;
    const { code, lines } = await run(['replay', taskId, '--db', tap.db]);
    expect(code).toBe(1);
    expect(lines[0].diff).toEqual([
      {
        path: 'artifacts[0].parts[0].text',
        original: 'echo: stream one two',
        replayed: 'the answer is stream one two',
      },
    ]);
  });
});
