import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { startTap } from '../support/cli.ts';
import { connectMcp, MCP_TRANSPORTS, startMcpServer } from '../support/mcp.ts';

let servers, tap, reader;

beforeAll(async () => {
  servers = await Promise.all(MCP_TRANSPORTS.map(startMcpServer));
  tap = await startTap(servers.map(({ port }) => port));
  reader = new StoreReader(tap.db);
});

afterAll(() => servers.forEach((server) => server.close()));

describe.each(MCP_TRANSPORTS.map((kind, index) => ({ kind, index })))('$kind', ({ kind, index }) => {
  let client;
  beforeAll(async () => void (client = await connectMcp(tap.urls[index], kind)));
  afterAll(() => client.close());

  const requestOf = (text) =>
    tap.waitFor((line) => line.text?.startsWith(text) && line.upstream?.endsWith(`:${servers[index].port}`));

  async function ended(text, state) {
    const { intentKey } = await requestOf(text);
    await tap.waitFor((line) => line.intentKey === intentKey && line.state === state);
    const records = Array.from(reader.recordsOf(intentKey), ({ record }) => record);
    const states = records.flatMap((record) => record.state ?? []);
    return {
      intent: reader.intent(intentKey),
      records,
      states: states.filter((next, index) => next !== states[index - 1]),
    };
  }

  test('a tool call is an intent with its tool, arguments and result', async () => {
    const result = await client.callTool({ name: 'forecast', arguments: { city: 'Oslo' } });
    const { intent, records } = await ended('forecast', 'completed');
    expect(intent).toMatchObject({
      ...{ protocol: 'mcp', method: 'tools/call', state: 'completed', to: 'Weather tools', findings: [] },
      preview: 'forecast {"city":"Oslo"}',
    });
    expect(records[0].payload).toEqual({ name: 'forecast', arguments: { city: 'Oslo' } });
    expect(records.find(({ state }) => state === 'completed')).toMatchObject({
      ...{ method: 'tools/call', payload: result, text: 'Rain in Oslo', from: 'Weather tools' },
    });
    if (kind !== 'stateless') expect(intent.from).toBe('Planner');
  });

  test("a tool's own error fails the intent, though HTTP says 200", async () => {
    await client.callTool({ name: 'broken' });
    const { intent } = await ended('broken', 'failed');
    expect(intent.error).toEqual({ reason: 'tool_error', message: 'The radar refused us.' });
  });

  test('so does a JSON-RPC error', async () => {
    await expect(client.readResource({ uri: 'weather://nowhere' })).rejects.toThrow();
    const { intent } = await ended('weather://nowhere', 'failed');
    expect(intent.error).toMatchObject({ code: -32602, message: expect.stringContaining('not found') });
  });

  test('another session that numbers its calls alike has intents of its own', async () => {
    const others = await Promise.all([0, 1].map(() => connectMcp(tap.urls[index], kind)));
    const cities = ['Rome', 'Kyiv'];
    await Promise.all(others.map((other, n) => other.callTool({ name: 'forecast', arguments: { city: cities[n] } })));
    for (const city of cities) {
      const { records } = await ended(`forecast {"city":"${city}"}`, 'completed');
      expect(records.flatMap(({ text, payload }) => (payload ? text : []))).toEqual([
        `forecast {"city":"${city}"}`,
        `Rain in ${city}`,
      ]);
    }
    await Promise.all(others.map((other) => other.close()));
  });

  // These need a session, and a stream on which the server can speak first.
  if (kind === 'streams' || kind === 'sse')
    describe('in mid-call', () => {
      test('progress and cancellation join the call', async () => {
        const abort = new AbortController();
        const options = { signal: abort.signal, onprogress: () => abort.abort() };
        await expect(client.callTool({ name: 'slow' }, undefined, options)).rejects.toThrow();
        expect((await ended('slow', 'canceled')).states).toEqual(['submitted', 'working', 'canceled']);
      });

      test('so do a question to the user and its answer', async () => {
        await client.callTool({ name: 'ask' });
        expect((await ended('ask', 'completed')).states.slice(-3)).toEqual(['input-required', 'working', 'completed']);
      });

      test('and the polling of a call that runs as a task', async () => {
        const steps = client.experimental.tasks.callToolStream({ name: 'survey', arguments: {} }, undefined, {
          task: {},
        });
        for await (const { type } of steps) expect(type).not.toBe('error');
        await tap.waitFor((line) => line.text === 'Surveyed' && line.from === 'Weather tools' && line.id > 0);
        const { records, states } = await ended('survey', 'completed');
        expect(states.slice(0, 2)).toEqual(['submitted', 'working']);
        expect(records.map(({ method }) => method)).toContain('tasks/get');
      });
    });

  test('housekeeping is decoded, and belongs to no intent', async () => {
    const seen = tap.lines.length;
    await client.listTools();
    const answer = await tap.waitFor((line) => line.payload?.tools && tap.lines.indexOf(line) >= seen);
    expect(answer).toMatchObject({ protocol: 'mcp', method: 'tools/list' });
    expect(answer.intentId).toBeUndefined();
    expect(answer.masked).toBeUndefined();
  });
});

test('all of that was read, and drew no warning', async () => {
  await tap.stop();
  const traffic = tap.lines.filter(({ type }) => type !== 'log');
  expect(traffic.filter(({ protocol, unreadable }) => protocol !== 'mcp' || unreadable)).toEqual([]);
  const failed = new Set(traffic.filter(({ state }) => state === 'failed').map(({ intentKey }) => intentKey));
  expect(traffic.filter(({ findings, intentKey }) => findings.length > 0 && !failed.has(intentKey))).toEqual([]);
  expect(new Set(Array.from(reader.eachIntent(), ({ state }) => state))).toEqual(
    new Set(['completed', 'failed', 'canceled']),
  );
});
