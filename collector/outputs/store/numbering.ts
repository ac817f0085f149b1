import type { Batch } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { Lines } from '../../model/lines.ts';
import type { RecordType } from '../../model/record.ts';
import { giveWay } from '../give-way.ts';
import { LineWriter } from './line-writer.ts';

/** What a line usually has beyond its body. */
const FIELD_BYTES = 1024;

/**
 * Gives the entries the ids after `lastId`, and returns their JSON lines. `copied` records were each parsed from a line,
 * so they share nothing that a `LineWriter` could tell quickly.
 */
export function numberBatch({ entries, joins }: Batch, lastId: number, { copied = false } = {}): Lines {
  const successors = new Map<IntentSummary, IntentSummary>();
  const named = new Set<IntentSummary>();
  for (const { from, to } of joins) {
    if (from !== to) successors.set(from, to);
    named.add(to);
  }
  let id = lastId;
  const lines = new Lines(entries.reduce((bytes, { raw }) => bytes + FIELD_BYTES + (raw?.length ?? 0), 0));
  const writers = new Map<RecordType, LineWriter>();
  for (const entry of entries) {
    const { record, exchange } = entry;
    record.id = ++id;
    if (exchange) record.exchange = exchange.id ||= id;
    if (entry.intent) {
      let intent = entry.intent;
      for (let next = successors.get(intent); next; next = successors.get(next)) intent = next;
      entry.intent = intent;
      record.intentId = intent.intentId;
      if (joins.length > 0 && named.has(intent)) record.contextId ??= intent.contextId;
      record.intentKey = intent.intentKey ||= id;
    }
    if (copied) lines.add(JSON.stringify(record));
    else {
      let writer = writers.get(record.type);
      if (!writer) writers.set(record.type, (writer = new LineWriter(lines)));
      writer.add(record, entry.payloadJson);
    }
    giveWay();
  }
  return lines;
}
