import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { run, startTap } from '../support/cli.ts';
import { INVENTORY, LAYOUTS, ORDER, peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';

describe.skipIf(missing(peerRuns(), 'the Python packages of peer.py'))('an independent peer through the tap', () => {
  let peers, tap, grpc;

  beforeAll(async () => {
    const first = await startPeer({ layout: LAYOUTS[0] });
    peers = [first, ...(await Promise.all(LAYOUTS.slice(1).map((layout) => startPeer({ layout, dir: first.dir }))))];
    tap = await startTap([...peers.map(({ httpPort }) => httpPort), first.grpcPort], ['--keys', first.sidecarKeys]);
    grpc = tap.ports.at(-1);
  });
  afterAll(() => Promise.all(peers.map((peer) => peer.close())));

  const recordOf = (id, type, method) =>
    tap.waitFor((line) => line.intentId === id && line.type === type && line.method === method);

  test.each(LAYOUTS.flatMap((layout) => ['protobuf', 'json'].map((identity) => ({ layout, identity }))))(
    "the $layout layout with a $identity identity is read both ways with one agent's private keys",
    async ({ layout, identity }) => {
      const index = LAYOUTS.indexOf(layout);
      const payload = { sku: `${layout}-${identity}`, warehouse: '上海' };
      const sent = await peers[index].send({ http: tap.ports[index], layout, identity, payload });
      const signature = layout === 'bare' ? 'absent' : 'valid';

      expect(await recordOf(sent.intentId, 'request', 'Intent')).toMatchObject({
        from: ORDER,
        to: INVENTORY,
        payload,
        signature,
        identity: { agentId: ORDER, trustLevel: 85, form: identity, signature: 'valid' },
      });
      const response = await recordOf(sent.intentId, 'response', 'Intent');
      expect(response).toMatchObject({ from: INVENTORY, to: ORDER, state: 'completed', signature });
      expect(response.payload).toEqual({ sku: payload.sku, stock: 42, unit: 'pcs' });
      expect(response.payload).toEqual(sent.response);
    },
  );

  test('progress, abort and aborted join their intent, and no credential is printed or stored', async () => {
    const sent = await peers[0].send({ http: tap.port, grpc, abort: true, payload: { sku: 'A', delay: 20 } });
    await recordOf(sent.intentId, 'response', 'StreamControl');
    const request = await recordOf(sent.intentId, 'request', 'Intent');
    await recordOf(sent.intentId, 'response', 'Intent');

    expect(tap.lines.filter(({ type }) => type === 'control')).toMatchObject([
      { method: 'progress', intentKey: request.intentKey, payload: { stage: 'querying_db', progress: 30 } },
      { method: 'abort', intentKey: request.intentKey, from: ORDER, payload: { reason: 'ABORT_REASON_USER' } },
      { method: 'aborted', intentKey: request.intentKey, from: INVENTORY },
    ]);
    const { lines } = await run(['intents', sent.intentId, '--db', tap.db]);
    expect(lines).toMatchObject([{ state: 'canceled', from: ORDER, to: INVENTORY, findings: [] }]);

    expect(await recordOf(undefined, 'request', 'Register')).toMatchObject({
      from: ORDER,
      identity: { signature: 'valid' },
      payload: { endpoint: 'http://127.0.0.1:1' },
    });
    const kept = JSON.stringify(tap.lines) + [tap.db, `${tap.db}-wal`].map((file) => readFileSync(file, 'latin1'));
    expect(kept).not.toContain(sent.directoryToken);
  });

  test('a capture made without keys is decrypted afterwards', async () => {
    const blind = await startTap([peers[0].httpPort]);
    const sent = await peers[0].send({ http: blind.port });
    expect(await blind.waitFor(({ type }) => type === 'response')).toMatchObject({
      intentId: sent.intentId,
      signature: 'unchecked',
      unreadable: 'not decrypted: no keyring was given',
    });

    const { lines } = await run(['query', 'payload.sku:ABC-123', '--db', blind.db, '--keys', peers[0].sidecarKeys]);
    expect(lines).toMatchObject([
      { payload: { warehouse: 'NYC' }, signature: 'valid', identity: { signature: 'valid' }, findings: [] },
      { payload: sent.response, signature: 'valid', findings: [] },
    ]);
    expect(lines[0]).not.toHaveProperty('unreadable');
  });
});
