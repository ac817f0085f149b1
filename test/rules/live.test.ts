import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { run, startTap } from '../support/cli.ts';
import { peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { collect, connect, SDK_BINDINGS, startAgent, startWebhook } from '../support/sdk.ts';
import { runSession, SESSION_METHODS } from '../support/sdk-session.ts';

const alarms = (lines) => [
  ...new Set(
    lines.flatMap(({ findings = [] }) =>
      findings.filter(({ severity }) => severity !== 'info').map(({ code }) => code),
    ),
  ),
];

test.each(SDK_BINDINGS)('SDK $sdk over $binding raises nothing but its one failed task', async ({ sdk, binding }) => {
  const [agent, webhook] = await Promise.all([startAgent({ sdk }), startWebhook()]);
  onTestFinished(() => Promise.all([agent.close(), webhook.close()]));
  const tap = await startTap([agent.port, agent.grpcPort, webhook.port]);
  const client = await connect(tap.url, { sdk, binding });
  const { failed } = await runSession(client);

  const hook = { url: `${tap.urls[2]}/hook`, token: 'a-long-token' };
  const { taskId } = await client.send('slow and watched', { returnImmediately: true, webhook: hook });
  const watchers = [client.subscribe(taskId), client.subscribe(taskId)];
  for (const watcher of watchers) await watcher.next();
  agent.release();
  await Promise.all([...watchers.map(collect), webhook.completed]);
  await client.get(taskId);
  await tap.waitForAll(
    ({ type, method }) => type === 'response' && !/Card|^Push/.test(method),
    SESSION_METHODS.length + 4,
  );
  await tap.waitFor(({ method, state }) => method === 'PushNotification' && state === 'completed');
  await tap.stop();

  const flagged = tap.lines.filter((line) => alarms([line]).length > 0);
  expect(flagged.map(({ intentId, findings }) => [intentId, findings.map(({ code }) => code)])).toEqual([
    [failed.taskId, ['task-failed']],
  ]);
});

describe.skipIf(missing(peerRuns(), 'the packages of peer.py'))('peer.py', () => {
  let peer;
  let tap;
  beforeAll(async () => {
    peer = await startPeer();
    tap = await startTap([peer.httpPort, peer.grpcPort], ['--keys', peer.sidecarKeys]);
  });
  afterAll(() => Promise.all([peer.close(), tap.stop()]));

  async function alarmsOf(options) {
    const { intentId } = await peer.send({ http: tap.port, ...options });
    const calls = options.grpc ? 2 : 1;
    await tap.waitForAll((line) => line.intentId === intentId && line.type === 'response', calls);
    return alarms(tap.lines.filter((line) => line.intentId === intentId));
  }

  test.each([
    { layout: 'appended', identity: 'json' },
    { layout: 'detached' },
    { layout: 'bound', abort: true, payload: { delay: 20 } },
  ])('raises nothing with %o', async (options) => {
    expect(await alarmsOf({ grpc: tap.ports[1], ...options })).toEqual([]);
    expect(alarms(tap.lines.filter(({ method }) => method === 'Register'))).toEqual([]);
  });

  test.each([
    ['identity-expired', ['identity-expired', 'silent-drop']],
    ['identity-future', ['clock-skew', 'silent-drop']],
    ['identity-forged', ['identity-signature-invalid']],
    ['low-trust', ['trust-too-low']],
    ['capabilities', ['capability-mismatch']],
    ['intent-expired', ['intent-expired', 'silent-drop']],
    ['tampered', ['decrypt-failed']],
    ['bad-signature', ['signature-invalid']],
    ['not-json', ['payload-not-json']],
  ])('has its fault %s named', async (fault, codes) => {
    expect(await alarmsOf({ fault })).toEqual(codes);
  });

  test('has its fixed nonce named from the second use on, and check counts that as one problem', async () => {
    expect(await alarmsOf({ fault: 'fixed-nonce' })).toEqual([]);
    expect(await alarmsOf({ fault: 'fixed-nonce' })).toEqual(['nonce-reuse']);
    expect(await alarmsOf({ fault: 'fixed-nonce' })).toEqual(['nonce-reuse']);
    const { code, lines } = await run(['check', '--db', tap.db, 'finding:nonce-reuse']);
    expect([code, lines]).toMatchObject([1, [{ code: 'nonce-reuse', count: 2 }]]);
  });
});
