import { join } from 'node:path';
import { parseFilter } from '../../collector/filter/index.ts';
import { createSummary, summarize } from '../../collector/model/intent.ts';
import { createRecord } from '../../collector/model/record.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { START } from '../support/capture.ts';
import { tempFolder } from '../support/cli.ts';

export const UNLIMITED = { maxBytes: Infinity };

export const newFile = () => join(tempFolder(), 'capture.db');
export const newIntent = (intentId, time = START) => createSummary(intentId, new Date(time).toISOString());
export const batchOf = (...entries) => ({ entries, joins: [] });

/** An entry as the tracker hands it over: already folded into its intent. */
export function entryOf(intent, { type = 'request', time = START, ...fields } = {}, rest = {}) {
  const record = Object.assign(createRecord(type, time), { protocol: 'a2a', intentId: intent?.intentId }, fields);
  if (intent) summarize(intent, record);
  return { record, intent, ...rest };
}

export function reading(file, read) {
  const reader = new StoreReader(file);
  try {
    return read(reader);
  } finally {
    reader.close();
  }
}

const all = (filter) => ({ filter: parseFilter(filter), order: 'oldest', withTwins: true });

export const recordsIn = (file, filter = '') =>
  reading(file, (reader) => Array.from(reader.eachRecord(all(filter)), ({ record }) => record));
export const intentsIn = (file, filter = '') => reading(file, (reader) => [...reader.eachIntent(all(filter))]);

/**
 * Records with their raw bytes, and intents, with each number replaced by its place in the list, so that two databases
 * can be compared.
 */
export function contentOf(file, filter = '') {
  const entries = reading(file, (reader) =>
    Array.from(reader.eachRecord(all(filter)), (stored) => reader.entry(stored)),
  );
  const places = new Map(entries.map(({ record }, index) => [record.id, index]));
  const keys = [...new Set(entries.map(({ record }) => record.intentKey))];
  const records = entries.map(({ record, raw }) => ({
    ...record,
    id: places.get(record.id),
    exchange: places.get(record.exchange),
    intentKey: record.intentKey && keys.indexOf(record.intentKey),
    raw: raw?.toString('base64'),
  }));
  const intents = intentsIn(file, filter).map((intent) => ({ ...intent, intentKey: keys.indexOf(intent.intentKey) }));
  return { records, intents: intents.sort((left, right) => left.intentKey - right.intentKey) };
}
