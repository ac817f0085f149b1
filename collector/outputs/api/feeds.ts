/** What each live feed says about the records after a cursor. */
import type { Filter } from '../../filter/index.ts';
import type { StoreReader } from '../store/reader.ts';
import { idsOfExchange, summarizeExchange } from './lists.ts';
import { filterOf, type Parameters, wholeNumber } from './parameters.ts';
import type { Lists, RecordsMessage, RowsMessage } from './types.ts';

/** These bound one message, and so all that the collector ever holds for one browser. */
const RECORDS_PER_MESSAGE = 1000;
const CHARACTERS_PER_MESSAGE = 1024 * 1024;

/** Covers records after `after`, at most up to `last`. It has no `text` when there is nothing to say. */
export type Feed = (reader: StoreReader, after: number, last: number) => { cursor: number; text?: string };

/** Ids that have aged out are stepped over at once. */
function stepEnd({ database }: StoreReader, after: number, last: number): number {
  const next = database.number('SELECT min(id) FROM records WHERE id > ?', after) || last;
  return Math.min(last, next - 1 + RECORDS_PER_MESSAGE);
}

function rowsMessage(cursor: number, rows: Lists[keyof Lists][], gone: number[]): ReturnType<Feed> {
  if (rows.length + gone.length === 0) return { cursor };
  return { cursor, text: JSON.stringify({ type: 'rows', cursor, rows, gone } satisfies RowsMessage<unknown>) };
}

function intentsFeed(filter: Filter): Feed {
  return (reader, after, last) => {
    const cursor = stepEnd(reader, after, last);
    const { intents, merges } = reader.changes(after, cursor);
    const rows: Lists['intents'][] = [];
    const gone = merges.map(({ fromKey }) => fromKey);
    for (const intent of intents) {
      if (reader.lists(filter, intent)) rows.push(intent);
      else gone.push(intent.intentKey);
    }
    return rowsMessage(cursor, rows, gone);
  };
}

function exchangesFeed(filter: Filter): Feed {
  return (reader, after, last) => {
    const cursor = stepEnd(reader, after, last);
    const sql = 'SELECT DISTINCT ifnull(exchange, id) FROM records WHERE id > ? AND id <= ?';
    const changed = reader.database.column<number>(sql, after, cursor);
    return rowsMessage(
      cursor,
      changed.flatMap((exchange) => summarizeExchange(reader, exchange, filter) ?? []),
      [],
    );
  };
}

function recordsFeed(filter: Filter, intentKey: number | undefined, exchange: number | undefined): Feed {
  let answered = false;
  return (reader, after, last) => {
    const intent = intentKey === undefined ? undefined : reader.intent(intentKey);
    let cursor = last;
    let ids: number[] = [];
    if (intent) {
      ids = reader.database.column(
        'SELECT id FROM records WHERE owner = ? AND id > ? ORDER BY id',
        intent.intentKey,
        after,
      );
    } else if (exchange !== undefined) {
      ids = idsOfExchange(reader, exchange).filter((id) => id > after);
    } else if (intentKey === undefined) {
      cursor = stepEnd(reader, after, last);
      ids = reader.database.column('SELECT id FROM records WHERE id > ? AND id <= ? ORDER BY id', after, cursor);
    }

    const lines: string[] = [];
    let characters = 0;
    for (const id of ids) {
      if (characters > CHARACTERS_PER_MESSAGE) {
        cursor = id - 1;
        break;
      }
      const stored = reader.record(id);
      characters += stored?.line.length ?? 0;
      if (stored?.matches(filter)) lines.push(stored.line);
    }
    const more = cursor < last;
    // The first answer is sent even when empty, so that a reader can tell "nothing" from "not yet".
    if (lines.length === 0 && answered) return { cursor };
    answered = !more;
    const head = JSON.stringify({ type: 'records', cursor, more, intent } satisfies Omit<RecordsMessage, 'records'>);
    // Stored lines go out as they are: parsing megabytes here would hold up every other feed.
    return { cursor, text: `${head.slice(0, -1)},"records":[${lines.join(',')}]}` };
  };
}

export const FEEDS = {
  intents: (parameters: Parameters): Feed => intentsFeed(filterOf(parameters)),
  exchanges: (parameters: Parameters): Feed => exchangesFeed(filterOf(parameters)),
  records: (parameters: Parameters): Feed =>
    recordsFeed(filterOf(parameters), wholeNumber(parameters, 'intent'), wholeNumber(parameters, 'exchange')),
};
