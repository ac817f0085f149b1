import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { QUERIES } from '../../collector/outputs/api/queries.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { startTap } from '../support/cli.ts';
import { peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { startView } from './api.ts';

describe.skipIf(missing(peerRuns(), 'Python with the packages of peer.py'))('envelopes captured without keys', () => {
  let peer, db, view;
  beforeAll(async () => {
    peer = await startPeer();
    const tap = await startTap([peer.httpPort]);
    await peer.send({ http: tap.port, payload: { sku: 'SEALED-1', access_token: 'planted-secret' } });
    await tap.waitFor(({ type }) => type === 'response');
    db = tap.db;
    view = await startView(db, ['--keys', peer.bothKeys, '--allow-replay-to', `http://127.0.0.1:${peer.httpPort}`]);
  });
  afterAll(() => peer.close());

  test('view --keys lists, filters and feeds them decrypted', async () => {
    const { rows } = await view.get('/intents?filter=payload.sku:SEALED-1');
    expect(rows).toMatchObject([{ preview: expect.stringContaining('SEALED-1') }]);
    const [{ records }] = await (await view.feed(`intent=${rows[0].intentKey}&after=0`)).until(() => true);
    expect(records[0]).toMatchObject({ payload: { sku: 'SEALED-1' }, signature: 'valid' });
    expect((await (await startView(db)).get('/intents?filter=payload.sku:SEALED-1')).rows).toEqual([]);
  });

  test('no route serves the identity header, or a credential that decryption reveals', async () => {
    const [{ identityHeader }] = new StoreReader(db).entriesOf(1);
    const paths = [...Object.keys(QUERIES), '/export', '/export?format=har', '/replays/curl/1', '/records/1/raw'];
    const answers = await Promise.all([
      ...paths.map((path) => view.send(`/api${path.replace(/:\w+/, '1')}`)),
      view.send('/api/replays/plan', { method: 'POST', body: '{"intentKey":1,"exact":true}' }),
      (await view.feed('after=0')).until(() => true),
    ]);
    const served = JSON.stringify(answers);
    expect(served).toContain('SEALED-1');
    expect(served).not.toContain(identityHeader.slice(-40));
    expect(served).not.toContain('planted-secret');
  });
});
