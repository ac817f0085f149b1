import { existsSync, statSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
// Its thread runs from the build.
import { Checkpointer } from '../../dist/outputs/store/checkpointer.js';
import { Database } from '../../dist/outputs/store/database.js';
import { beginJob } from '../../dist/outputs/give-way.js';
import { newFile } from './support.ts';

const MIB = 1024 * 1024;

test("a busy writer's log is copied before SQLite would do it, then starts over, and is gone after closing", async () => {
  const file = newFile();
  const database = Database.forWriting(file);
  const checkpointer = new Checkpointer(database, { maxBytes: 1024 * MIB });
  const store = (id) =>
    database.run('INSERT INTO records (id, owner, time, line) VALUES (?, 1, 0, ?)', id, 'x'.repeat(MIB));
  store(1);
  expect(statSync(file).size).toBeLessThan(MIB);
  await vi.waitFor(
    () => {
      checkpointer.wrote(16 * MIB);
      checkpointer.afterCommit();
      checkpointer.beforeTransaction();
      expect(database.sqlite.pragma('wal_checkpoint(NOOP)')[0].checkpointed).toBeGreaterThan(0);
    },
    { timeout: 30_000 },
  );
  store(2);
  expect(statSync(`${file}-wal`).size).toBeLessThan(2 * MIB);
  expect(database.sqlite.pragma('integrity_check', { simple: true })).toBe('ok');
  checkpointer.close();
  database.close();
  await vi.waitFor(() => expect(existsSync(`${file}-wal`)).toBe(false), { timeout: 30_000 });
});

test.each([
  { tap: 'with time to spare', quietAt: () => Date.now() + 60_000, copied: true },
  { tap: 'with a backlog', quietAt: () => undefined, copied: false },
])('whether a tap $tap copies a short log: $copied', ({ quietAt, copied }) => {
  const file = newFile();
  const database = Database.forWriting(file);
  const checkpointer = new Checkpointer(database, { maxBytes: 1024 * MIB });
  beginJob(quietAt());
  database.run('INSERT INTO records (id, owner, time, line) VALUES (1, 1, 0, ?)', 'x'.repeat(MIB));
  checkpointer.wrote(MIB);
  checkpointer.afterCommit();
  beginJob(undefined);
  expect(statSync(file).size > MIB).toBe(copied);
  checkpointer.close();
  database.close();
});
