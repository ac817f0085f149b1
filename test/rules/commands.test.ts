import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseCardKeys } from '../../collector/intents/rules/card-keys.ts';
import { failure, fetchCard, card, rpc, send } from '../a2a/traffic.ts';
import { openCapture } from '../support/capture.ts';
import { run, spawnCli, tempFolder } from '../support/cli.ts';

describe('check', () => {
  let db;
  const check = (...args) => run(['check', '--db', db, ...args]);

  beforeAll(async () => {
    const tap = openCapture();
    for (const id of ['t1', 't2', 't3', 't4']) send(tap, 'rejected', { id });
    send(tap, 'completed', { id: 'fine' });
    tap.exchange(rpc('GetTask', { id: 'gone' }), failure(-32603, 'boom \u001b[2J\u009b'), {
      upstream: 'http://other.test',
    });
    fetchCard(tap, card({ skills: [] }));
    tap.entries();
    tap.capture.close();
    db = tap.db;
  });

  test('prints each problem once, worst first, and fails on an error', async () => {
    const { code, lines, stdout, stderr } = await check();
    expect(lines).toMatchObject([
      { code: 'call-failed', severity: 'error', to: 'other.test', count: 1 },
      { code: 'task-failed', severity: 'warning', count: 4, intentIds: ['t1', 't2', 't3'] },
      { code: 'card-invalid', severity: 'info', to: '127.0.0.1:9000', intentIds: [] },
    ]);
    expect(stdout).not.toContain('\u009b');
    expect([code, stderr]).toEqual([1, 'Problems: 1 error, 1 warning, 1 info.\n']);
  });

  test('still fails when its reader has gone', async () => {
    const child = spawnCli(['check', '--db', db]);
    child.stdout.destroy();
    expect((await once(child, 'exit'))[0]).toBe(1);
  });

  test('fails on an empty capture', async () => {
    const empty = openCapture();
    expect(await run(['check', '--db', empty.db])).toMatchObject({ code: 1, stderr: expect.stringContaining('empty') });
  });

  test.each([
    [['state:rejected'], 0, 'Problems: 1 warning.'],
    [['state:rejected', '--fail-on', 'warning'], 1, 'Problems: 1 warning.'],
    [['--ignore', 'call-failed,task-failed', '--fail-on', 'warning'], 0, 'Problems: 1 info.'],
    [['-method:GetTask'], 0, 'Problems: 1 warning, 1 info.'],
    [['intent:fine', '--fail-on', 'info'], 0, 'No findings.'],
    [['intent:absent'], 0, 'Nothing was checked'],
    [['--fail-on', 'fatal'], 2, 'error, warning, info'],
    [['--ignore', 'task-faild'], 2, 'Did you mean'],
  ])('%j exits %d', async (args, code, said) => {
    expect(await check(...args)).toMatchObject({ code, stderr: expect.stringContaining(said) });
  });
});

test('explain prints one rule with its threshold, or lists them all', async () => {
  const [one, all, unknown] = await Promise.all(
    [['trust-too-low'], [], ['nonce']].map((args) => run(['explain', ...args])),
  );
  expect(one.stdout).toMatch(/^trust-too-low \(warning\)[^]*What to do: [^]*min-trust=70/);
  expect(all.stdout).toMatch(/silent-drop +error[^]*stuck=5m/);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean nonce-reuse?') });
});

test.each([
  [{ thresholds: { stuk: '1m' } }, /"stuk" is not one of .*stuck/],
  [{ thresholds: { stuck: '5' } }, /--threshold stuck: "5" is not a duration/],
  [{ thresholds: { 'min-trust': '101' } }, /0 to 100/],
  [{ cardKeys: '{"d": secret}' }, /^--card-keys: the file is not valid JSON\. Give/],
  [{ cardKeys: '' }, /holds no key/],
])('the setting %j is refused', async ({ cardKeys, ...settings }, message) => {
  const file = join(tempFolder(), 'keys');
  writeFileSync(file, cardKeys ?? '');
  expect(() => openCapture({ ...settings, cardKeys: cardKeys === undefined ? undefined : file })).toThrow(message);
});

test('--card-keys reads PEM that lost its line breaks in a variable', () => {
  const { publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const pem = publicKey.export({ type: 'spki', format: 'pem' });
  const keys = parseCardKeys([' ', '\\n', ''].map((gap) => pem.replaceAll('\n', gap)).join('\r\n'));
  expect(keys.map(({ key }) => key.equals(publicKey))).toEqual([true, true, true]);
});
