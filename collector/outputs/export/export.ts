import { EVERYTHING, type Filter } from '../../filter/index.ts';
import { TRANSFER_VERSION } from '../../model/transfer.ts';
import type { Page, PageQuery, StoreReader } from '../store/reader.ts';
import { harPieces } from './har.ts';
import { STRETCH_RECORDS, transferLines } from './transfer-lines.ts';

const SLICE = { order: 'oldest', limit: 1000, budgetMs: 20, withTwins: true } as const;

export type ExportFormat = 'jsonl' | 'har';
/** What the filter is matched against. An exchange brings its whole intent along. */
export type ExportUnit = 'intents' | 'exchanges';

/**
 * The text of an export, piece by piece: the matching intents whole, and the matching exchanges and notes that belong
 * to no intent. Each piece is quick to make, and may be empty. The result is the number of records.
 */
export function* exportCapture(
  reader: StoreReader,
  filter: Filter,
  format: ExportFormat,
  unit: ExportUnit = 'intents',
): Generator<string, number> {
  const ids = yield* select(reader, filter, unit);
  yield* format === 'har' ? harPieces(reader, ids) : jsonLinePieces(reader, ids);
  return ids.length;
}

function* jsonLinePieces({ database }: StoreReader, ids: number[]): Generator<string> {
  const header = { type: 'export', format: 'a2a-debugger', version: TRANSFER_VERSION, origin: database.id() };
  yield `${JSON.stringify(header)}\n`;
  let records = 0;
  for (let done = 0; done < ids.length;) {
    const stretch = transferLines(database, ids.slice(done, done + STRETCH_RECORDS));
    done += stretch.taken;
    records += stretch.records;
    yield stretch.text;
  }
  yield `${JSON.stringify({ type: 'end', records })}\n`;
}

/** The ids to export, in order. */
function* select(reader: StoreReader, filter: Filter, unit: ExportUnit): Generator<string, number[]> {
  const { database } = reader;
  const before = reader.lastId() + 1;
  if (filter === EVERYTHING) {
    return database.column('SELECT id FROM records INDEXED BY records_by_owner WHERE +id < ? ORDER BY +id', before);
  }
  const owners = new Set<number>();
  if (unit === 'intents') {
    yield* inSlices(
      (query) => reader.intents({ ...query, filter, before }),
      ({ intentKey }) => owners.add(intentKey),
    );
  }
  yield* inSlices(
    (query) => reader.records({ ...query, filter, before }),
    ({ record: { id, exchange, intentKey } }) => {
      if (unit === 'exchanges' || intentKey === undefined) owners.add(intentKey ?? exchange ?? id);
    },
  );
  const sql =
    'SELECT records.id FROM json_each(?) CROSS JOIN records ON owner = value WHERE +records.id < ? ORDER BY 1';
  return database.column(sql, JSON.stringify([...owners]), before);
}

function* inSlices<Item>(read: (query: PageQuery) => Page<Item>, visit: (item: Item) => void): Generator<string> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const { items, next }: Page<Item> = read({ ...SLICE, after });
    for (const item of items) visit(item);
    after = next;
    yield '';
  }
}
