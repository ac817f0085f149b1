import { statSync } from 'node:fs';
import type { Entry } from '../model/batch.ts';
import type { Lines } from '../model/lines.ts';
import { Copier } from '../outputs/store/copier.ts';
import { Database } from '../outputs/store/database.ts';
import { Masker } from '../protocols/masking/masker.ts';
import { readExport } from '../sources/export/read-export.ts';
import { readHar } from '../sources/har/read-har.ts';
import { openInput, type Input } from '../sources/import-input.ts';
import { importPackets } from '../sources/packets/import.ts';
import type { WireEvent } from '../wire/events.ts';
import type { CaptureSettings } from './settings.ts';

/** A HAR file or a packet capture comes from no database. */
const FILE_ORIGIN = 0;
const EVENTS_PER_BATCH = 600;
const TICK_MS = 1000;

export interface ImportJob {
  file: string;
  settings: CaptureSettings;
  ports?: number[];
  /** Decode a HAR file or packet capture even if it was imported before. */
  again: boolean;
  stored(entries: Entry[], lines: Lines): Promise<void>;
  /** Told of each part of the input that was skipped or is missing. */
  damaged: (message: string) => void;
  warn: (message: string) => void;
}

export interface Imported {
  /** Records that the database had already. */
  duplicates: number;
  /** The whole file was imported before. */
  known?: true;
}

type Steps = Iterable<{ events: WireEvent[]; time: number }> | AsyncIterable<{ events: WireEvent[]; time: number }>;

export function importFile(input: Input, job: ImportJob): Promise<Imported> {
  return input.format === 'lines' ? copyLines(input, job) : decodeTraffic(input, job);
}

async function copyLines({ chunks }: Input, job: ImportJob): Promise<Imported> {
  const { db, retention, limits, redact } = job.settings;
  const copier = new Copier(db, retention);
  const masker = new Masker({ fingerprintKey: copier.database.fingerprintKey(), redact });
  let duplicates = 0;
  try {
    for await (const parcels of readExport(chunks, { limits, masker, damaged: job.damaged })) {
      if (parcels.length === 0) continue;
      const copied = copier.copy(parcels);
      duplicates += copied.duplicates;
      await job.stored(copied.entries, copied.lines);
    }
  } finally {
    copier.close();
  }
  return { duplicates };
}

/** Traffic has no numbers of its own, so a file is recognised as a whole, by its hash. */
async function decodeTraffic(input: Input, job: ImportJob): Promise<Imported> {
  const { db, limits } = job.settings;
  const markOf = (digest: string): string => `import:${digest}:${job.ports?.join() ?? ''}`;
  const steps =
    input.format === 'har'
      ? [{ events: await readHar(input.chunks, { limits, damaged: job.damaged }), time: 0 }]
      : importPackets(input.chunks, { limits, ports: job.ports, warn: job.warn });
  const digest = input.format === 'har' ? input.digest() : await digestOfFile(job.file);
  const database = Database.forWriting(db);
  try {
    const earlierId = digest === undefined || job.again ? 0 : database.mark(markOf(digest));
    if (database.number('SELECT 1 FROM records WHERE id = ?', earlierId) === 1) return { duplicates: 0, known: true };
    await decode(steps, job, (firstId) => database.setMark(markOf(digest ?? input.digest()), firstId));
    return { duplicates: 0 };
  } finally {
    database.close();
  }
}

/** A pipe can be read only once, and may never end. */
async function digestOfFile(file: string): Promise<string | undefined> {
  if (file === '-' || !statSync(file).isFile()) return undefined;
  const input = await openInput(file);
  const chunks = input.chunks[Symbol.asyncIterator]();
  // Damage is reported by the pass that imports what comes before it.
  while (!(await chunks.next().catch(() => ({ done: true }))).done);
  return input.digest();
}

async function decode(steps: Steps, job: ImportJob, remember: (firstId: number) => void): Promise<void> {
  const { Capture } = await import('./capture.ts');
  const capture = new Capture(job.settings, (level, _event, message) => level !== 'info' && job.warn(message));
  let firstId: number | undefined;
  let failed = false;
  let tickedAt = 0;
  const tick = (time: number): void => {
    if (time - tickedAt >= TICK_MS) capture.tick((tickedAt = time));
  };
  const flush = async (): Promise<void> => {
    const { entries, lines, error } = capture.flush(FILE_ORIGIN);
    failed = error !== undefined;
    if (error) throw error;
    firstId ??= entries[0]?.record.id;
    await job.stored(entries, lines);
  };
  try {
    for await (const { events, time } of steps) {
      for (const [index, event] of events.entries()) {
        tick(event.time);
        capture.accept(event);
        if ((index + 1) % EVENTS_PER_BATCH === 0) await flush();
      }
      tick(time);
      await flush();
    }
  } finally {
    capture.close();
    // Also of a damaged file, all that can be read is then stored.
    if (firstId !== undefined && !(failed as boolean)) remember(firstId);
  }
}
