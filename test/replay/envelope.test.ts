import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { run, startTap, tempFolder } from '../support/cli.ts';
import { LAYOUTS, ORDER, peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { openDashboard, storedRecords } from './support.ts';

describe.skipIf(missing(peerRuns(), 'the Python packages of peer.py'))(
  'replaying envelopes to an independent peer',
  () => {
    let peer, tap, dashboard;

    beforeAll(async () => {
      peer = await startPeer();
      tap = await startTap([peer.httpPort, peer.grpcPort], ['--keys', peer.sidecarKeys]);
      dashboard = openDashboard(tap, { keys: peer.bothKeys });
    });
    afterAll(async () => {
      await dashboard.close();
      await peer.close();
    });

    async function capture({ control = false, ...options } = {}) {
      const { intentId } = await peer.send({ http: tap.port, grpc: control && tap.ports[1], ...options });
      const ended = (line) => line.intentId === intentId && line.type === 'response';
      const [{ intentKey }] = await tap.waitForAll(ended, control ? 2 : 1);
      return { intentId, intentKey, outcome: await peer.nextOutcome() };
    }
    const replay = (intentId, keys, ...args) => run(['replay', intentId, '--db', tap.db, '--keys', keys, ...args]);

    test('an intent that had expired is executed, and the original is left as it was', async () => {
      const { intentId, intentKey, outcome } = await capture({ fault: 'intent-expired' });
      expect(outcome).toBe('dropped');
      const before = storedRecords(tap.db, intentKey);

      const { code, lines } = await replay(intentId, peer.bothKeys);
      expect(await peer.nextOutcome()).toBe('executed');
      expect(code).toBe(1);
      expect(lines).toMatchObject([{ type: 'replay', of: intentId, state: 'completed', same: false }]);
      expect(lines[0].intentId).not.toBe(intentId);
      expect(lines[0].diff).toContainEqual({ path: 'state', original: 'failed', replayed: 'completed' });
      expect(storedRecords(tap.db, intentKey)).toEqual(before);
      expect(storedRecords(tap.db, lines[0].intentKey)).toMatchObject([
        { type: 'request', replayOf: intentId, signature: 'valid', identity: { signature: 'valid' }, findings: [] },
        { type: 'response', replayOf: intentId, findings: [] },
        { type: 'replay', of: intentId },
      ]);
    });

    test('an edit is answered with the edited value, and is the only difference', async () => {
      const { intentId } = await capture();
      const { lines } = await replay(intentId, peer.bothKeys, '--set', 'payload.sku=XYZ');
      expect(await peer.nextOutcome()).toBe('executed');
      expect(lines[0].diff).toEqual([{ path: 'payload.sku', original: 'ABC-123', replayed: 'XYZ' }]);
    });

    test.each(LAYOUTS)('the %s layout is kept, with a random nonce', async (layout) => {
      const { intentKey } = await capture({ layout, identity: 'json' });
      const status = await dashboard.replay({ intentKey });
      expect(await peer.nextOutcome()).toBe('executed');
      expect(status.result).toMatchObject({ same: true, diff: [] });
      const [[original], [replayed]] = [intentKey, status.intentKey].map((key) => storedRecords(tap.db, key));
      expect(replayed.envelope.layout).toEqual({ ...original.envelope.layout, nonce: 'own' });
      expect(replayed).toMatchObject({ signature: original.signature, identity: { form: 'json' } });
    });

    test("without the sender's signing key it sends nothing and names the choices, of which --same-id works", async () => {
      const { intentId } = await capture({ fault: 'intent-expired' });
      const refused = await replay(intentId, peer.sidecarKeys);
      expect(refused.code).toBe(1);
      for (const word of [ORDER, '--keys', '--as', 'keys generate', '--same-id', 'cache']) {
        expect(refused.stderr).toContain(word);
      }
      expect((await replay(intentId, peer.sidecarKeys, '--same-id', '--set', 'payload.sku=X')).stderr).toContain(
        'signature',
      );

      const { lines } = await replay(intentId, peer.sidecarKeys, '--same-id');
      expect(await peer.nextOutcome()).toBe('executed');
      expect(lines).toMatchObject([{ of: intentId, intentId, state: 'completed' }]);
    });

    test("--exact is answered from the cache, and opens no control stream on the caller's id", async () => {
      const { intentId } = await capture({ control: true });
      const { code, lines } = await replay(intentId, peer.sidecarKeys, '--exact');
      expect(await peer.nextOutcome()).toBe('cached');
      expect(code).toBe(0);
      expect(storedRecords(tap.db, lines[0].intentKey).map(({ method }) => method)).not.toContain('StreamControl');
    });

    test('a control stream is opened under the new id, and an abort is repeated', async () => {
      const { intentKey } = await capture({ control: true, abort: true, payload: { sku: 'A', delay: 20 } });
      const status = await dashboard.replay({ intentKey, headers: ['Intent_Id: someone-elses'] });
      expect(await peer.nextOutcome()).toBe('aborted');
      expect(status).toMatchObject({ state: 'canceled', result: { same: true } });
      const records = storedRecords(tap.db, status.intentKey);
      expect(records.filter(({ type }) => type === 'control').map(({ method }) => method)).toEqual([
        'progress',
        'abort',
        'aborted',
      ]);
      expect(JSON.stringify(records)).not.toContain('x-acme-pass');
    });

    test('a running replay is paused, resumed and aborted on its own stream', async () => {
      const { intentKey } = await capture({ control: true });
      const { id } = await dashboard.post('/', { intentKey, set: ['payload.delay=20'] });
      await dashboard.until(id, { state: 'working', actions: ['abort', 'pause'] });
      expect(await dashboard.post(`/${id}/pause`)).toMatchObject({ state: 'paused', actions: ['abort', 'resume'] });
      expect(await dashboard.post(`/${id}/pause`)).toMatchObject({ status: 409 });
      expect(await dashboard.post(`/${id}/resume`)).toMatchObject({ state: 'working' });
      await dashboard.post(`/${id}/abort`);
      const status = await dashboard.until(id, { running: false, state: 'canceled' });
      expect(await peer.nextOutcome()).toBe('aborted');
      expect(storedRecords(tap.db, status.intentKey).find(({ method }) => method === 'resume').payload).toEqual({
        intent_id: status.intentId,
        last_stage: 'querying_db',
      });
    });

    test('a masked payload value is sent only once it is supplied', async () => {
      const { intentKey } = await capture({ payload: { sku: 'A', password: 'hunter2-hunter2' } });
      expect((await dashboard.post('/plan', { intentKey })).refusal).toContain("--set 'payload.password=VALUE'");
      expect((await dashboard.post('/plan', { intentKey, exact: true })).refusal).toContain('credential');
      expect((await dashboard.replay({ intentKey, set: ['payload.password=other'] })).result.same).toBe(true);
      expect(await peer.nextOutcome()).toBe('executed');
    });

    test('a dry run and a curl command show no identity signature', async () => {
      const { intentId, intentKey } = await capture();
      const [{ calls }] = (await replay(intentId, peer.bothKeys, '--dry-run', '--set', 'payload.sku=7')).lines;
      expect(calls).toMatchObject([
        { url: `http://127.0.0.1:${peer.httpPort}/a2a/v1/intent`, body: { payload: { sku: '7' } } },
      ]);
      expect(Object.fromEntries(calls[0].headers)['X-A2A-Identity']).toMatch(/^\[masked-\w+\]$/);
      expect((await dashboard.get(`/curl/${intentKey}`)).command).toContain("'X-A2A-Identity: YOUR_IDENTITY_HEADER'");
    });

    test('an imported intent replays fresh, but not with an identity header that it never had', async () => {
      const { intentId } = await capture();
      const db = join(tempFolder(), 'imported.db');
      await run(['import', '-', '--db', db], { input: (await run(['export', intentId, '--db', tap.db])).stdout });
      const imported = openDashboard({ db, ready: tap.ready }, { keys: peer.bothKeys });
      expect((await imported.post('/', { intentKey: 1, exact: true })).error).toContain('only fresh');
      expect((await imported.replay({ intentKey: 1 })).result.same).toBe(true);
      expect(await peer.nextOutcome()).toBe('executed');
      await imported.close();
    });

    test("an imported intent's control address is not called unless it is named", async () => {
      const { intentId } = await capture({ control: true });
      const db = join(tempFolder(), 'imported.db');
      await run(['import', '-', '--db', db], { input: (await run(['export', intentId, '--db', tap.db])).stdout });
      const to = `127.0.0.1:${peer.httpPort}`;
      const { lines, stderr } = await run([
        'replay',
        intentId,
        '--db',
        db,
        '--keys',
        peer.bothKeys,
        '--to',
        to,
        '--dry-run',
      ]);
      expect(lines[0].calls).toMatchObject([{ name: 'Intent' }]);
      expect(stderr).toContain('--control-to');
    });

    test('--as is executed by a receiver that was given the generated public keys, and by no other', async () => {
      const [own, receiver] = [tempFolder(), tempFolder()];
      for (const folder of [own, receiver]) cpSync(peer.dir, folder, { recursive: true });
      const [keys, identity] = [join(own, 'sidecar.yaml'), 'agent://acme.example/debugger/v1'];
      await run(['keys', 'generate', identity, '--keys', keys, '--capabilities', 'place_order,cancel_order']);
      // This peer knows one caller, by the files of the order agent.
      for (const kind of ['x25519', 'p256']) {
        cpSync(join(own, `debugger-v1.${kind}.pub.pem`), join(receiver, `order.${kind}.pub.pem`));
      }
      const trusting = await startPeer({ dir: receiver });
      onTestFinished(() => trusting.close());
      const { intentId } = await capture();

      const { code, lines } = await replay(intentId, keys, '--as', identity, '--to', trusting.httpPort);
      expect(await trusting.nextOutcome()).toBe('executed');
      expect([code, lines]).toMatchObject([0, [{ from: identity, same: true }]]);
      expect((await replay(intentId, keys, '--as', identity)).code).toBe(1);
      expect(await peer.nextOutcome()).toBe('refused');
    });
  },
);
