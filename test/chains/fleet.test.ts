import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { startChainCast } from '../../collector/demo/chain-cast.ts';
import { chainOf } from '../../collector/outputs/store/chain-lookup.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { start, startTap, tempFolder } from '../support/cli.ts';
import { missing } from '../support/programs.ts';
import { REDIS_SERVER, startRedis } from '../hub/redis.ts';

const AGENTS = ['Checkout agent', 'Fulfilment agent', 'Warehouse agent', 'Stock tools'];
const SOURCES = ['checkout', 'fulfilment', 'warehouse'];
let cast, ports;

beforeEach(async () => {
  cast = await startChainCast();
  ports = cast.routes.map(({ port }) => port);
});

afterEach(() => cast.close());

/** Two orders at once, so that timing alone could not tell their calls apart. The second fails in the tool. */
async function placeOrders(tapped) {
  const scenes = await cast.scenes((port) => tapped[ports.indexOf(port)]);
  await Promise.all(scenes.map((scene) => scene.play()));
}

async function chainsIn(db, intentCount) {
  const reader = new StoreReader(db);
  const ended = () => reader.intents({ withTwins: true }).items.filter(({ state }) => /completed|failed/.test(state));
  await vi.waitFor(() => expect(ended()).toHaveLength(intentCount), { timeout: 30_000 });
  const chains = ended().map(({ intentKey }) => chainOf(reader, intentKey));
  const byFirstNode = new Map(chains.map((chain) => [chain.nodes[0].intent.state, chain]));
  // From whichever of its intents it is opened, a chain is the same.
  for (const { nodes } of chains) expect(nodes).toEqual(byFirstNode.get(nodes[0].intent.state).nodes);
  return { good: byFirstNode.get('completed'), bad: byFirstNode.get('failed'), listed: reader.intents().items };
}

describe.skipIf(missing(REDIS_SERVER, 'redis-server'))('in the hub', () => {
  test('three agents with three sidecars show as one chain', async () => {
    const redis = await startRedis();
    const db = join(tempFolder(), 'hub.db');
    await start(['hub', '--redis', redis.url, '--db', db, '--no-ui']);
    // From the last agent to the first, as each sidecar's outbound route leads to the next sidecar.
    const tapped = [];
    for (let index = 2, next = ports[3]; index >= 0; index--) {
      const args = ['--outbound', `0=127.0.0.1:${next}`, '--source', SOURCES[index], '--redis', redis.url];
      [next, tapped[index + 1]] = (await startTap([ports[index]], args)).ports;
      tapped[index] = next;
    }
    await placeOrders(tapped);

    const { good, bad, listed } = await chainsIn(db, 12);
    for (const { nodes } of [good, bad]) {
      const rows = nodes.map(({ depth, intent, alsoSeen, evidence, guess }) => [
        depth,
        intent.to,
        intent.source,
        alsoSeen[0]?.source,
        evidence[0]?.kind,
        guess,
      ]);
      expect(rows).toEqual([
        [0, AGENTS[0], 'checkout', undefined, undefined, false],
        [1, AGENTS[1], 'fulfilment', 'checkout', 'traceparent', false],
        [2, AGENTS[2], 'warehouse', 'fulfilment', 'traceparent', false],
        [3, AGENTS[3], 'warehouse', undefined, 'traceparent', false],
      ]);
    }
    expect(good.firstFailureKey).toBeUndefined();
    expect(bad.firstFailureKey).toBe(bad.nodes[3].intent.intentKey);
    expect(listed).toHaveLength(8);
  });
});

test("behind the demo's one tap, the same chain is found: by reference, and the tool call as a guess", async () => {
  const tap = await startTap(ports.slice(0, 3), ['--outbound', `0=127.0.0.1:${ports[3]}`]);
  await placeOrders(tap.ports);
  const { good, bad } = await chainsIn(tap.db, 8);
  expect(good.nodes.map(({ depth, intent, guess }) => [depth, intent.to, guess])).toEqual(
    AGENTS.map((name, depth) => [depth, name, depth === 3]),
  );
  expect(bad.firstFailureKey).toBe(bad.nodes[3].intent.intentKey);
});
