import { spawn } from 'node:child_process';
import { once, setMaxListeners } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { Publisher } from '../collector/outputs/redis/publisher.ts';
import { StoreReader } from '../collector/outputs/store/reader.ts';
import { keysOf } from '../collector/redis/protocol.ts';
import {
  CLI,
  cpuMs,
  freePort,
  memoryMb,
  scratchFolder,
  spawnPinned,
  stop,
  waitForPort,
  type Suite,
} from './harness.ts';
import { fillDatabase } from './store-filler.ts';

const SOURCES = 50;
const RECORDS_PER_SOURCE = 6000;
const RECORDS = SOURCES * RECORDS_PER_SOURCE;
const BACKLOG_BYTES = 1024 * 1024;
const TARGET_PER_SECOND = 10_000;
const GIVE_UP_MS = 180_000;
const STREAM = 'a2a-debugger';

/** The hub has one core. Redis and the publishers, each on a database of its own, share the other. */
export const run: Suite = async (report) => {
  const folder = scratchFolder();
  const sources = Array.from({ length: SOURCES }, (_, index) => `pod-${index}`);
  for (const source of sources) fillDatabase(join(folder, `${source}.db`), RECORDS_PER_SOURCE, source);

  const port = await freePort();
  const url = `redis://127.0.0.1:${port}`;
  const server = spawn('redis-server', ['--port', String(port), '--bind', '127.0.0.1', '--save', ''], {
    stdio: 'ignore',
  });
  await once(server, 'spawn');
  const ending = new AbortController();
  setMaxListeners(SOURCES, ending.signal);
  try {
    await waitForPort(port);
    const redis = new Redis(url, { protocol: 2 });
    const db = join(folder, 'hub.db');
    const hub = spawnPinned(process.execPath, [
      CLI,
      'hub',
      '--redis',
      url,
      '--db',
      db,
      '--ui',
      '0',
      '--max-db',
      '10GiB',
    ]);
    if (hub.stdout) await once(hub.stdout.resume(), 'data');

    const [started, publishersBefore, hubBeforeMs] = [performance.now(), process.cpuUsage(), cpuMs(hub)];
    const publishers = sources.map((source) => {
      const settings = { url, stream: STREAM, db: join(folder, `${source}.db`), source, backlogBytes: BACKLOG_BYTES };
      return new Publisher(settings, () => undefined).run(ending.signal);
    });
    const stored = async (): Promise<number> =>
      (await redis.hvals(keysOf(STREAM).stored)).reduce((sum, upTo) => sum + Number(upTo), 0);
    while ((await stored()) < RECORDS && performance.now() - started < GIVE_UP_MS) await setTimeout(50);
    const perSecond = Math.round((await stored()) / ((performance.now() - started) / 1000));
    const { user, system } = process.cpuUsage(publishersBefore);
    const perRecord = (microseconds: number): string => `${(microseconds / RECORDS).toFixed(1)} µs`;

    const reader = new StoreReader(db);
    const records = reader.database.number('SELECT count(*) FROM records');
    reader.close();
    if (records !== RECORDS) throw new Error(`The hub has ${records} records of ${RECORDS}.`);
    report({
      measure: `Hub on one core, from ${SOURCES} sources, storing and printing`,
      value: `${perSecond} records/s`,
      target: `at least ${TARGET_PER_SECOND}`,
      met: perSecond >= TARGET_PER_SECOND,
    });
    report({
      measure: 'CPU for a record: hub, Redis, publishing sidecar',
      value: [(cpuMs(hub) - hubBeforeMs) * 1000, cpuMs(server) * 1000, user + system].map(perRecord).join(', '),
    });
    report({ measure: "The hub's peak memory", value: `${memoryMb(hub, 'VmHWM').toFixed(0)} MB` });
    ending.abort();
    await Promise.all([...publishers, stop(hub), redis.quit()]);
    report({ measure: "The hub's disk for a record", value: `${(statSync(db).size / RECORDS / 1000).toFixed(1)} kB` });
  } finally {
    ending.abort();
    await stop(server);
  }
};
