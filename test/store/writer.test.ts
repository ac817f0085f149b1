import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { StoreWriter } from '../../collector/outputs/store/writer.ts';
import { START } from '../support/capture.ts';
import { tempFolder } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { batchOf, entryOf, intentsIn, newFile, newIntent, reading, recordsIn, UNLIMITED } from './support.ts';

const MIB = 1024 * 1024;
const HOUR = 3_600_000;

function open(file, retention = UNLIMITED) {
  const writer = new StoreWriter(file, retention);
  onTestFinished(() => writer.close());
  return writer;
}

const call = (intentId, fields) => {
  const [intent, exchange] = [newIntent(intentId, fields?.time), { id: 0 }];
  return ['request', 'response'].map((type) => entryOf(intent, { type, ...fields }, { exchange }));
};

const recovery = (writer) =>
  vi.waitFor(() => {
    writer.maintain(START);
    expect(writer.error).toBeUndefined();
  }, 20_000);

describe('writing', () => {
  test('numbers records, exchanges and intents, also beside another writer', () => {
    const file = newFile();
    const [one, other] = [open(file), open(file)];
    const [request, response] = call('t1');
    const { lines } = one.append(batchOf(request));
    other.append(batchOf(...call('t2')));
    one.append(batchOf(response));
    const records = recordsIn(file);
    expect(records.map(({ id, exchange, intentKey }) => [id, exchange, intentKey].join())).toEqual([
      '1,1,1',
      '2,2,2',
      '3,2,2',
      '4,1,1',
    ]);
    expect(JSON.parse(lines.textOf(0))).toEqual(records[0]);
    expect(other.fingerprintKey()).toEqual(one.fingerprintKey());
  });

  test('keeps the raw bytes and the identity header out of the line, in files that only their owner reads', () => {
    const file = newFile();
    const secrets = { raw: Buffer.from([0, 255]), identityHeader: 'signed' };
    const { lines } = open(file).append(batchOf(entryOf(newIntent('t1'), {}, secrets)));
    expect(lines.textOf(0)).not.toContain('signed');
    expect(reading(file, (reader) => reader.entriesOf(1))).toMatchObject([secrets]);
    for (const suffix of ['', '-wal', '-shm']) expect(statSync(file + suffix).mode & 0o777).toBe(0o600);
  });

  test('joins a stored request to the task that its answer names', () => {
    const file = newFile();
    const writer = open(file);
    const [renamed, merged, task] = [newIntent('m1'), newIntent('m2'), newIntent('t2')];
    writer.append(batchOf(entryOf(renamed, { payload: { n: 1e21, s: '\ud800é' } }), entryOf(merged), entryOf(task)));
    Object.assign(renamed, { intentId: 't1', contextId: 'c1' });
    const joins = [{ from: renamed, to: renamed }, { from: merged, to: task }]; // prettier-ignore
    writer.append({ entries: [entryOf(renamed), entryOf(task)], joins });
    expect(recordsIn(file, 'intent:t1 context:c1')).toMatchObject([
      { id: 1, payload: { n: 1e21, s: '\ud800é' } },
      { id: 4 },
    ]);
    expect(recordsIn(file, 'intent:t2').map(({ id, intentKey, contextId }) => [id, intentKey, contextId])).toEqual(
      [2, 3, 5].map((id) => [id, 3, undefined]),
    );
    expect(intentsIn(file).map(({ intentId }) => intentId)).toEqual(['t1', 't2']);
    reading(file, (reader) => {
      expect(reader.intent(2).intentId).toBe('t2');
      expect(reader.changes(3, 5).merges).toEqual([{ fromKey: 2, toKey: 3 }]);
    });
  });
});

describe('retention', () => {
  const fill = (writer, calls, each) => {
    for (let index = 0; index < calls; index += 10) {
      const entries = Array.from({ length: 10 }, (_, offset) =>
        call(`t${index + offset}`, { text: `w${index} ${'x '.repeat(500)}` }),
      );
      expect(writer.append(batchOf(...entries.flat(), ...(each?.() ?? []))).error).toBeUndefined();
    }
  };

  test('keeps the file near its cap by dropping idle intents whole', () => {
    const file = newFile();
    const writer = open(file, { maxBytes: 4 * MIB });
    const [busy, idle] = [newIntent('busy'), newIntent('idle')];
    writer.append(batchOf(entryOf(busy)));
    fill(writer, 100, () => [entryOf(busy)]);
    writer.append(batchOf(entryOf(idle)));
    fill(writer, 5000, () => [entryOf(busy)]);
    expect(statSync(file).size).toBeLessThan(4.4 * MIB);
    expect(statSync(`${file}-wal`).size).toBeLessThan(1.5 * MIB);
    const intents = intentsIn(file);
    expect(intents.length).toBeGreaterThan(800);
    expect(recordsIn(file)).toHaveLength(intents.reduce((sum, { records }) => sum + records, 0));
    expect(intentsIn(file, 'intent:busy OR intent:idle')).toEqual([busy]);
    expect(busy.incomplete).toBeUndefined();
    expect(recordsIn(file, 'w4990')).toHaveLength(20);

    writer.append(batchOf(entryOf(idle)));
    expect(intentsIn(file, 'intent:idle')).toMatchObject([{ incomplete: true }]);
  });

  test('a dropped intent can come back twice in one batch, as when a timer held its old summary', () => {
    const file = newFile();
    const writer = open(file, { ...UNLIMITED, maxAgeMs: 1000 });
    const held = newIntent('t1');
    writer.append(batchOf(entryOf(held)));
    const restored = structuredClone(held);
    writer.maintain(START + 60_000);
    expect(intentsIn(file)).toEqual([]);
    expect(writer.append(batchOf(entryOf(held), entryOf(restored))).error).toBeUndefined();
    expect(recordsIn(file, 'intent:t1')).toHaveLength(2);
  });

  test('drops large intents one by one', () => {
    const file = newFile();
    const writer = open(file, { maxBytes: 4 * MIB });
    for (let index = 0; index < 12; index++)
      writer.append(batchOf(entryOf(newIntent(`t${index}`), {}, { raw: Buffer.alloc(MIB) })));
    expect(intentsIn(file).map(({ intentId }) => intentId)).toEqual(['t9', 't10', 't11']);
  });

  test('shrinks the file when the cap is lowered', () => {
    const file = newFile();
    const roomy = new StoreWriter(file, UNLIMITED);
    fill(roomy, 2000);
    roomy.close();
    const writer = new StoreWriter(file, { maxBytes: MIB });
    writer.maintain(START);
    writer.close();
    expect(statSync(file).size).toBeLessThan(1.1 * MIB);
    expect(intentsIn(file).at(-1).intentId).toBe('t1999');
  });

  test('drops intents by their last activity, and never gives an id twice', () => {
    const file = newFile();
    const writer = new StoreWriter(file, { ...UNLIMITED, maxAgeMs: HOUR });
    const long = newIntent('long');
    writer.append(batchOf(entryOf(long), ...call('old'), entryOf(long, { time: START + HOUR })));
    writer.maintain(START + 1.5 * HOUR);
    expect(recordsIn(file).map(({ intentId }) => intentId)).toEqual(['long', 'long']);
    writer.maintain(START + 3 * HOUR);
    expect([recordsIn(file), intentsIn(file)]).toEqual([[], []]);
    writer.close();
    expect(
      JSON.parse(
        open(file)
          .append(batchOf(...call('new')))
          .lines.textOf(0),
      ).id,
    ).toBe(5);
  });
});

describe('a store that cannot be written', () => {
  const sqliteFile = (sql) => (file) => new Sqlite(file).exec(sql).close();
  const ours = (spoil) => (file) => {
    const writer = new StoreWriter(file, UNLIMITED);
    writer.append(batchOf(...call('earlier')));
    writer.close();
    spoil(file);
  };

  test.each([
    ['text', (file) => writeFileSync(file, 'my notes\n'.repeat(100)), /not an a2a-debugger database/],
    ['one byte', (file) => writeFileSync(file, 'x'), /not an a2a-debugger database/],
    ['foreign', sqliteFile('CREATE TABLE accounts (id)'), /not an a2a-debugger database/],
    ['newer', ours(sqliteFile('PRAGMA user_version = 99')), /format 99.*Upgrade/],
    ['damaged', ours((file) => writeFileSync(file, readFileSync(file).fill(0xab, 8192))), /is damaged/],
  ])('%s: the file is left alone, and the loss is counted once it is gone', async (_, make, message) => {
    const file = newFile();
    make(file);
    const before = readFileSync(file);
    const writer = open(file);
    const { lines, error } = writer.append(batchOf(...call('t1')));
    expect(error.message).toMatch(message);
    expect(lines.texts().map((line) => JSON.parse(line).id)).toEqual([1, 2]);
    expect(() => recordsIn(file)).toThrow(message);
    expect(readFileSync(file).equals(before)).toBe(true);

    renameSync(file, `${file}.moved`);
    await recovery(writer);
    expect(recordsIn(file)).toMatchObject([{ type: 'gap', id: 3, dropped: 2, event: 'store-failed' }]);
  });

  test('a missing folder', async () => {
    const folder = join(tempFolder(), 'later');
    const writer = open(join(folder, 'capture.db'));
    const [request, response] = call('t1');
    expect(writer.append(batchOf(request)).error.message).toContain(`the folder ${folder} does not exist`);
    mkdirSync(folder);
    await recovery(writer);
    writer.append(batchOf(response));
    expect(intentsIn(join(folder, 'capture.db'))).toMatchObject([{ intentId: 't1', intentKey: 1, incomplete: true }]);
  });

  test('a lock, whose holder takes the same numbers meanwhile', async () => {
    const file = newFile();
    const [writer, rival] = [open(file), open(file)];
    const holder = new Sqlite(file).exec('BEGIN IMMEDIATE');
    const [request, response] = call('mine');
    expect(writer.append(batchOf(request)).error.message).toContain('locked');
    holder.exec('COMMIT').close();
    rival.append(batchOf(...call('theirs')));
    await recovery(writer);
    writer.append(batchOf(response));
    expect(recordsIn(file)).toMatchObject([
      { intentId: 'theirs', intentKey: 1 },
      { intentId: 'theirs', intentKey: 1 },
      { type: 'gap', dropped: 1 },
      { intentId: 'mine', intentKey: 4, exchange: 4 },
    ]);
  });

  test('a reader that never ends its transaction cannot fill the disk, and what is lost is counted', async () => {
    const file = newFile();
    const writer = open(file, { maxBytes: 32 * MIB });
    const holder = new Sqlite(file).exec('BEGIN; SELECT count(*) FROM records');
    const large = () => batchOf(entryOf(undefined, {}, { raw: Buffer.alloc(MIB, 1) }));
    const errors = Array.from({ length: 100 }, () => writer.append(large()).error).filter(Boolean);
    expect(errors[0].message).toContain('open read transaction');
    expect(statSync(`${file}-wal`).size).toBeLessThan(70 * MIB);
    holder.close();
    await recovery(writer);
    expect(statSync(`${file}-wal`).size).toBeLessThan(8 * MIB);
    expect(recordsIn(file, 'type:gap')).toMatchObject([{ dropped: errors.length }]);
  });

  test('a log that a reader made grow shrinks without further traffic', () => {
    const file = newFile();
    const writer = open(file, { maxBytes: 16 * MIB });
    const holder = new Sqlite(file).exec('BEGIN; SELECT count(*) FROM records');
    writer.append(batchOf(entryOf(undefined, {}, { raw: Buffer.alloc(8 * MIB, 1) })));
    writer.maintain(START);
    expect([writer.error, statSync(`${file}-wal`).size > 8 * MIB]).toEqual([undefined, true]);
    holder.close();
    writer.maintain(START);
    expect([statSync(`${file}-wal`).size, recordsIn(file).length]).toEqual([0, 1]);
  });

  test('an intent that began in one outage stays one intent through the next', async () => {
    const folder = join(tempFolder(), 'later');
    const file = join(folder, 'capture.db');
    const writer = open(file);
    const intent = newIntent('t1');
    writer.append(batchOf(entryOf(intent)));
    for (let outage = 0; outage < 2; outage++) {
      if (outage === 0) mkdirSync(folder);
      else renameSync(`${folder}.away`, folder);
      await recovery(writer);
      writer.append(batchOf(entryOf(intent)));
      if (outage === 0) renameSync(folder, `${folder}.away`);
      writer.maintain(START);
    }
    expect(recordsIn(file, '-type:gap').map(({ intentKey }) => intentKey)).toEqual([1, 1]);
  });

  const prlimit = findProgram('prlimit');
  test.skipIf(missing(prlimit, 'prlimit'))('a file that cannot grow', async () => {
    const limit = (bytes) => spawnSync(prlimit, ['--pid', String(process.pid), `--fsize=${bytes}:`]);
    const file = newFile();
    const writer = open(file);
    let lost = 0;
    limit(MIB);
    try {
      for (let index = 0; index < 40; index++) {
        if (writer.append(batchOf(...call(`t${index}`, { text: 'x '.repeat(20_000) }))).error) lost += 2;
      }
    } finally {
      limit('unlimited');
    }
    expect(writer.error.message).toMatch(/free space/);
    await recovery(writer);
    expect(recordsIn(file, '-type:gap')).toHaveLength(80 - lost);
    expect(recordsIn(file, 'type:gap').reduce((sum, { dropped }) => sum + dropped, 0)).toBe(lost);
  });

  test('a file that is deleted is made anew', () => {
    const file = newFile();
    const writer = open(file);
    writer.append(batchOf(...call('t1')));
    rmSync(file);
    writer.maintain(START);
    writer.append(batchOf(...call('t2')));
    expect(intentsIn(file)).toMatchObject([{ intentId: 't2', intentKey: 3 }]);
  });

  test('reading creates no file', () => {
    const file = newFile();
    expect(() => new StoreReader(file)).toThrow(/no capture in/);
    expect(statSync(file, { throwIfNoEntry: false })).toBeUndefined();
  });
});
