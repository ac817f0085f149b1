import { expect, test, vi } from 'vitest';
import { Metrics } from '../../collector/outputs/metrics/registry.ts';
import { Tally } from '../../collector/outputs/metrics/tally.ts';
import { openCapture } from '../support/capture.ts';
import { startTap } from '../support/cli.ts';
import { collect, connect, startAgent } from '../support/sdk.ts';

function samples(text) {
  const lines = text.split('\n').filter((line) => line.startsWith('a2a_debugger_'));
  return Object.fromEntries(
    lines.map((line) => line.slice('a2a_debugger_'.length).split(' ')).map(([name, value]) => [name, Number(value)]),
  );
}

test('/metrics counts calls, latency, states and findings', async () => {
  const agent = await startAgent();
  const tap = await startTap([agent.port], ['--health', '127.0.0.1:0']);
  const client = await connect(tap.url);
  const { taskId } = await client.send('hello');
  await client.get(taskId);
  await client.get(taskId);
  await client.get('nope').catch(() => {});
  await client.send('fail');
  await collect(client.stream('stream a b'));
  await tap.waitFor(({ type, method }) => type === 'response' && method === 'SendStreamingMessage');
  const traffic = tap.lines.filter(({ type }) => type !== 'log');
  const findings = traffic.flatMap((line) => line.findings);
  const { code, severity } = findings[0];
  const call = (method) => `protocol="a2a",method="${method}",direction="inbound"`;
  await vi.waitFor(async () =>
    expect(samples(await (await fetch(`${tap.ready.health}/metrics`)).text())).toMatchObject({
      [`calls_total{${call('SendMessage')},outcome="ok"}`]: 2,
      [`calls_total{${call('GetTask')},outcome="ok"}`]: 2,
      [`calls_total{${call('GetTask')},outcome="error"}`]: 1,
      [`call_duration_seconds_count{${call('GetTask')}}`]: 3,
      'intent_states_total{protocol="a2a",state="completed"}': 2,
      'intent_states_total{protocol="a2a",state="failed"}': 1,
      [`findings_total{code="${code}",severity="${severity}"}`]: findings.filter((one) => one.code === code).length,
      records_total: traffic.length,
      dropped_total: 0,
      queue_bytes: 0,
    }),
  );
  await agent.close();
});

test('traffic cannot add label values, and drops and the queue are read at each scrape', async () => {
  const capture = openCapture();
  for (let n = 0; n < 300; n++) {
    const body = { jsonrpc: '2.0', id: 1, method: `tools/junk${n}` };
    capture.exchange({ body }, { status: 202 }, { upstream: `http://host${n}` });
    capture.exchange({ path: `/junk.Service/M${n}`, grpc: true });
  }
  const tally = new Tally();
  tally.add(capture.entries());
  const metrics = new Metrics({ dropped: () => 7, queuedBytes: () => 4096 });
  metrics.absorb(structuredClone(tally.drain()));
  expect(tally.drain()).toBeUndefined();
  await metrics.render();
  const text = await metrics.render();
  expect(text).not.toMatch(/junk|host\d/);
  expect(samples(text)).toMatchObject({
    'calls_total{protocol="mcp",method="other",direction="inbound",outcome="ok"}': 300,
    'call_duration_seconds_sum{protocol="mcp",method="other",direction="inbound"}': expect.closeTo(1.5),
    dropped_total: 7,
    queue_bytes: 4096,
  });
});
