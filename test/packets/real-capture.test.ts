import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { jsonLines, run, tempFolder } from '../support/cli.ts';

const fixture = (name: string) => fileURLToPath(new URL(`../fixtures/packets/${name}`, import.meta.url));

// Official SDK clients on all three bindings at once, over a Linux link with an MTU of 500 that dropped 6% of its
// packets. tcpdump captured it, Wireshark's editcap wrote the pcapng, and the clients wrote down what they saw.
test('a real capture with retransmissions gives the intents that the clients saw', async () => {
  const db = join(tempFolder(), 'capture.db');
  expect(await run(['import', fixture('lossy.pcapng.gz'), '--db', db])).toMatchObject({ code: 0, stderr: '' });
  const { lines } = await run(['intents', '--db', db]);
  const byId = (intents) =>
    Object.fromEntries(intents.map(({ intentId, state, text = '' }) => [intentId, { state, text }]));
  expect(byId(lines)).toEqual(byId(jsonLines(readFileSync(fixture('lossy-intents.jsonl'), 'utf8'))));
  expect(lines.filter(({ incomplete }) => incomplete)).toEqual([]);
});
