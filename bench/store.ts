import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseFilter } from '../collector/filter/index.ts';
import type { Entry } from '../collector/model/batch.ts';
import { summarize } from '../collector/model/intent.ts';
import { DEFAULT_RETENTION } from '../collector/model/limits.ts';
import type { TrafficRecord } from '../collector/model/record.ts';
import { StoreReader } from '../collector/outputs/store/reader.ts';
import { StoreWriter } from '../collector/outputs/store/writer.ts';
import { percentile, scratchFolder, timeCommand, type Result, type Suite } from './harness.ts';
import { fillDatabase, sampleBatch, sampleCall } from './store-filler.ts';

type Report = (result: Result) => void;

const SMALL = 100_000;
const LARGE = 1_000_000;
const WRITTEN_CALLS = 50_000;
const WRITE_TARGET_MICROSECONDS = 35;
/** Ten times the work may take this many times as long. */
const GROWTH_TARGET = 15;

const PAGES: [filter: string, targetMs: number][] = [
  ['', 50],
  ['state:failed', 50],
  ['from:*order* duration:>2s', 50],
  ['has:findings', 50],
  ['payload.**.sku:SKU-1234', 200],
  ['"out of stock"', 200],
  ['上海', 200],
  ['zurich', 200],
  ['nowhere', 200],
];

export const run: Suite = async (report) => {
  await compareSizes(
    report,
    ['100,000', 'a million records'],
    (db, large) => {
      fillDatabase(db, large ? LARGE : SMALL);
      if (large) timePages(report, db);
    },
    (db) => timeWrites(report, db),
  );
  await compareSizes(report, ['parts of 0.5', '5 MB'], (db, large) => fillWithParts(db, large ? 5_000_000 : 500_000));
  await compareSizes(report, ['streams of 1,000', '10,000 chunks'], (db, large) =>
    fillWithChunks(db, large ? 10_000 : 1000),
  );
};

/** Times each command on a database, and on one with ten times as much in it. */
async function compareSizes(
  report: Report,
  names: [string, string],
  fill: (db: string, large: boolean) => void,
  afterLarge?: (db: string) => void,
): Promise<void> {
  const times = new Map<string, number[]>();
  for (const large of [false, true]) {
    const folder = scratchFolder();
    const [db = '', file = '', copy = ''] = ['capture.db', 'export.jsonl', 'copy.db'].map((name) => join(folder, name));
    fill(db, large);
    const commands = {
      query: ['query', '--db', db],
      intents: ['intents', '--db', db],
      check: ['check', '--db', db],
      search: ['query', '上海', '--db', db],
      export: ['export', '--output', file, '--db', db],
      import: ['import', file, '--db', copy],
    };
    for (const [name, args] of Object.entries(commands)) {
      const { ms, lines, code } = await timeCommand(args);
      const worked = code === 0 && (lines > 0 || name === 'export' || name === 'check');
      if (!worked) throw new Error(`"${args.join(' ')}" printed ${lines} lines and ended with ${String(code)}.`);
      times.set(name, [...(times.get(name) ?? []), ms]);
    }
    if (large) afterLarge?.(db);
    rmSync(folder, { recursive: true });
  }
  for (const [name, [small = NaN, large = NaN]] of times) {
    report({
      measure: `${name}: ${names.join(' and ')}`,
      value: `${(small / 1000).toFixed(2)} s and ${(large / 1000).toFixed(2)} s`,
      target: `at most ${GROWTH_TARGET} times as long`,
      met: large <= GROWTH_TARGET * small,
    });
  }
}

/** The first 100 rows, as the dashboard asks for them: the median of five, each on a new connection. */
function timePages(report: Report, db: string): void {
  for (const [text, targetMs] of PAGES) {
    const [intentsMs = NaN, recordsMs = NaN] = (['intents', 'records'] as const).map((list) => {
      const times = Array.from({ length: 5 }, () => {
        const reader = new StoreReader(db);
        const started = performance.now();
        reader[list]({ filter: parseFilter(text) });
        reader.close();
        return performance.now() - started;
      });
      return percentile(times, 0.5);
    });
    report({
      measure: `First page of a million records: ${text || 'no filter'}`,
      value: `${intentsMs.toFixed(1)} ms for intents, ${recordsMs.toFixed(1)} ms for records`,
      target: `at most ${targetMs} ms`,
      met: Math.max(intentsMs, recordsMs) <= targetMs,
    });
  }
}

function timeWrites(report: Report, db: string): void {
  const cases = [
    ['a million records stored', { maxBytes: Infinity }, WRITE_TARGET_MICROSECONDS],
    ['dropping as much as it adds', DEFAULT_RETENTION, undefined],
  ] as const;
  for (const [name, retention, target] of cases) {
    const writer = new StoreWriter(db, retention);
    for (let round = 0; round < 10; round++) writer.maintain(Date.now());
    for (const calls of [10, 250]) {
      let microseconds = 0;
      for (let first = 0; first < WRITTEN_CALLS; first += calls) {
        const batch = sampleBatch(first, calls, Date.now());
        const before = process.cpuUsage();
        const { error } = writer.append(batch);
        const { user, system } = process.cpuUsage(before);
        if (error) throw error;
        microseconds += (user + system) / WRITTEN_CALLS;
      }
      report({
        measure: `CPU to store a call, ${name}, batches of ${2 * calls} records`,
        value: `${microseconds.toFixed(1)} µs`,
        ...(target && { target: `at most ${target} µs`, met: microseconds <= target }),
      });
    }
    writer.close();
  }
}

/** Ten calls, whose answers are what `answer` makes of the usual one. */
function fillWith(db: string, answer: (usual: TrafficRecord) => TrafficRecord[]): void {
  const writer = new StoreWriter(db, { maxBytes: Infinity });
  for (let index = 0; index < 10; index++) {
    const [request, response] = sampleCall(index, Date.now()) as [Entry, Entry];
    const events = answer({ ...response.record, type: 'event', http: undefined, findings: [] }).map((record) => {
      if (response.intent) summarize(response.intent, record);
      return { ...response, record, raw: Buffer.from(JSON.stringify(record.payload)) };
    });
    const { error } = writer.append({ entries: [request, ...events, response], joins: [] });
    if (error) throw error;
  }
  writer.close();
}

function chunkOf(usual: TrafficRecord, text: string, append: boolean): TrafficRecord {
  const artifact = { artifactId: 'report', parts: [{ text }] };
  return { ...usual, text, payload: { artifactUpdate: { taskId: usual.intentId, artifact, append } } };
}

function fillWithParts(db: string, bytes: number): void {
  let text = '上海';
  for (let line = 0; text.length < bytes; line++) text += ` Line ${line} of the report is ready.`;
  fillWith(db, (usual) => [chunkOf(usual, text, false)]);
}

function fillWithChunks(db: string, chunks: number): void {
  fillWith(db, (usual) =>
    Array.from({ length: chunks }, (_, index) => chunkOf(usual, index ? `word${index} ` : '上海 ', index > 0)),
  );
}
