import { printable } from '../../model/printable.ts';
import type { Database } from '../store/database.ts';
import { RAW } from '../store/record-row.ts';

/** The most records in one stretch, and the size at which it ends early. */
export const STRETCH_RECORDS = 256;
const STRETCH_BYTES = 512 * 1024;

interface Row {
  owner: number;
  line: string;
  raw: Buffer | null;
}

export interface Stretch {
  /** Whole lines. */
  text: string;
  /** How many of the ids were dealt with, and how many of those were still stored. */
  taken: number;
  records: number;
}

/**
 * Writes the first of these records as transfer lines, from their stored JSON. An intent's summary follows its last
 * record. The identity header is never read here.
 */
export function transferLines(database: Database, ids: readonly number[]): Stretch {
  const row = database.statement<Row>(`SELECT owner, line, ${RAW} AS raw FROM records WHERE id = ?`);
  const summary = `SELECT summary FROM intents WHERE key = @owner AND @id = (SELECT max(id) FROM records WHERE owner = @owner)`;
  const merges = database.statement<{ fromKey: number; toKey: number }>(
    'SELECT from_key AS fromKey, to_key AS toKey FROM merges WHERE at_id = ?',
  );
  return database.snapshot(() => {
    const stretch = { text: '', taken: 0, records: 0 };
    for (const id of ids) {
      if (stretch.taken === STRETCH_RECORDS || stretch.text.length >= STRETCH_BYTES) break;
      stretch.taken += 1;
      for (const merge of merges.all(id)) stretch.text += `${JSON.stringify({ type: 'merge', ...merge })}\n`;
      const { owner, line, raw } = row.get(id) ?? {};
      if (line === undefined) continue;
      stretch.records += 1;
      const json = printable(line);
      stretch.text += raw ? `${json.slice(0, -1)},"raw":"${raw.toString('base64')}"}\n` : `${json}\n`;
      for (const intent of database.column<string>(summary, { owner, id })) {
        stretch.text += `{"type":"intent",${printable(intent.slice(1))}\n`;
      }
    }
    return stretch;
  });
}
