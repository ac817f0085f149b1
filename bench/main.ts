import { cpus } from 'node:os';
import { api } from './dashboard-api.ts';
import { dashboard } from './dashboard.ts';
import { pinDriver, type Suite } from './harness.ts';
import { run as hub } from './hub.ts';
import { run as replay } from './replay.ts';
import { run as store } from './store.ts';
import { footprint, soak } from './footprint.ts';
import { latency } from './latency.ts';
import { packets } from './packets.ts';
import { envelopes, rates, sizes } from './rates.ts';

const SUITES: Record<string, Suite> = {
  rates,
  envelopes,
  sizes,
  latency,
  footprint,
  soak,
  replay,
  dashboard,
  api,
  store,
  hub,
  packets,
};
/** The others take minutes each, so they run when named. */
const USUAL = ['rates', 'envelopes', 'latency', 'footprint'];

const named = process.argv.slice(2);
const chosen = named.includes('all') ? Object.keys(SUITES) : named.length > 0 ? named : USUAL;
const unknown = chosen.find((name) => !(name in SUITES));
if (unknown !== undefined) {
  console.error(`There is no suite "${unknown}". Name any of ${Object.keys(SUITES).join(', ')}, or all.`);
  process.exit(2);
}

pinDriver();
console.log(`${cpus()[0]?.model ?? 'Unknown CPU'}, ${cpus().length} cores, Node ${process.version}`);
for (const name of chosen) {
  console.log(`\n${name}`);
  await SUITES[name]?.(({ measure, value, target, met }) => {
    const verdict = target === undefined ? '' : `  (target ${target}: ${met ? 'met' : 'MISSED'})`;
    console.log(`  ${measure.padEnd(56)} ${value}${verdict}`);
    if (met === false) process.exitCode = 1;
  });
}
process.exit();
