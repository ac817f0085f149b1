import { once } from 'node:events';
import { join } from 'node:path';
import { linkOf } from './dashboard.ts';
import { atMost, CLI, percentile, scratchFolder, spawnPinned, stop, type Suite } from './harness.ts';
import { fillDatabase } from './store-filler.ts';

const SIZES = [100_000, 1_000_000];
const RUNS = 7;

/** Each route, with its target in milliseconds where it has one. */
const ROUTES: [path: string, targetMs?: number][] = [
  ['intents', 50],
  ['intents?before=5000', 50],
  ['exchanges', 50],
  ['intents?filter=state:failed', 50],
  ['intents?filter=from:*order*', 50],
  ['intents?filter=has:findings', 50],
  ['intents?filter=duration:>2s', 50],
  ['intents?filter=payload.**.sku:SKU-4321', 50],
  ['intents?filter=上海', 200],
  ['intents?filter="out of stock"', 200],
  ['intents?filter=nowhere', 200],
  ['intents/4321'],
  ['intents/4321/chain'],
  ['records/4321'],
  ['records/4321/raw'],
  ['values?field=from'],
  ['status'],
  ['activity?span=all'],
  ['activity?span=all&filter=state:failed'],
  ['agents?span=all'],
  ['findings'],
  ['export?filter=state:failed'],
];

/** Every read route of the API, through `view`. A list counts until it has a full page or has reached the end. */
export const api: Suite = async (report) => {
  for (const records of SIZES) {
    const db = join(scratchFolder(), 'capture.db');
    fillDatabase(db, records);
    const view = spawnPinned(process.execPath, [CLI, 'view', '--db', db, '--ui', '0'], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    if (view.stdout) await once(view.stdout, 'data');
    const [address = '', token = ''] = linkOf(db).split('/#token=');

    const read = async (path: string, rowsSoFar = 0): Promise<void> => {
      const response = await fetch(`${address}/api/${path}`, { headers: { Authorization: `Bearer ${token}` } });
      const text = await response.text();
      if (!response.ok || text.includes('"partial":true')) throw new Error(`${path} answered ${text.slice(0, 200)}`);
      if (!text.startsWith('{"rows"')) return;
      const { rows, next } = JSON.parse(text) as { rows: unknown[]; next?: number };
      const found = rowsSoFar + rows.length;
      if (next !== undefined && found < 100) await read(`${path.replace(/&before=\d+/, '')}&before=${next}`, found);
    };

    for (const [path, targetMs] of ROUTES) {
      const times: number[] = [];
      while (times.length < RUNS) {
        const started = performance.now();
        await read(path);
        times.push(performance.now() - started);
      }
      const [measure, ms] = [`${records.toLocaleString('en')}: ${path}`, percentile(times, 0.5)];
      report(targetMs === undefined ? { measure, value: `${ms.toFixed(1)} ms` } : atMost(measure, ms, targetMs, 'ms'));
    }
    await stop(view);
  }
};
