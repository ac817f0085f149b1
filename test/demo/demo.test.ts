import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { run, spawnCli, start, tempFolder } from '../support/cli.ts';

test('the demo shows live traffic of every kind, serves the dashboard, and leaves nothing behind', async () => {
  const [cwd, TMPDIR] = [tempFolder(), tempFolder()];
  const demo = await start(['demo', '--ui', '0'], { cwd, env: { TMPDIR } });
  await Promise.all([
    demo.waitFor(
      ({ protocol, payload, signature }) => protocol === 'envelope' && payload?.sku && signature === 'valid',
    ),
    demo.waitFor(({ type, method }) => type === 'control' && method === 'progress'),
    demo.waitFor(({ type, text }) => type === 'event' && text),
    demo.waitFor(({ state }) => state === 'input-required'),
    demo.waitFor(({ protocol, state }) => protocol === 'a2a' && state === 'failed'),
    demo.waitFor(
      ({ method, direction, from }) =>
        method === 'tools/call' && direction === 'outbound' && from === 'Warehouse agent',
    ),
  ]);
  const link = (await run(['url', '--db', demo.ready.db])).stdout.trim();
  expect(link.startsWith(`${demo.ready.ui}/#token=`)).toBe(true);

  expect(await demo.stop()).toBe(0);
  expect(
    demo.lines.filter(({ type, level, event }) => type === 'log' && (level !== 'info' || event === 'demo-agent')),
  ).toEqual([]);
  expect(demo.lines.filter(({ method }) => method === 'GetAgentCard').flatMap(({ findings }) => findings)).toEqual([]);
  expect(JSON.stringify(demo.lines)).not.toContain(link.split('=')[1]);
  expect([...readdirSync(cwd), ...readdirSync(TMPDIR)]).toEqual([]);
});

test('with --db the capture outlives the demo, but the keys do not', async () => {
  const [cwd, TMPDIR] = [tempFolder(), tempFolder()];
  const demo = await start(['demo', '--no-ui', '--db', 'kept.db'], { cwd, env: { TMPDIR } });
  const { intentId } = await demo.waitFor(({ protocol, state }) => protocol === 'envelope' && state === 'completed');
  await demo.stop('SIGINT');
  const { lines } = await run(['intents', `intent:${intentId}`, '--db', 'kept.db'], { cwd });
  expect(lines).toMatchObject([{ state: 'completed' }]);
  expect([...readdirSync(cwd), ...readdirSync(TMPDIR)].filter((name) => !name.startsWith('kept.db'))).toEqual([]);
});

test('the demo ends when its reader does, as with `| head`', async () => {
  const demo = spawnCli(['demo', '--no-ui'], { env: { TMPDIR: tempFolder() } });
  await once(demo.stdout, 'data');
  demo.stdout.destroy();
  expect(await once(demo, 'exit')).toEqual([0, null]);
});
