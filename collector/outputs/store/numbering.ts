import type { Batch, Entry } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { Lines } from '../../model/lines.ts';
import { giveWay } from '../give-way.ts';

/** What a line usually has beyond its body. */
const FIELD_BYTES = 1024;
/** The end of `"payload":`, from its rarest letter, which a search skips to. */
const PAYLOAD_KEY = 'yload":';

/** Gives the entries the ids after `lastId`, and returns their JSON lines. */
export function numberBatch({ entries, joins }: Batch, lastId: number): Lines {
  const successors = new Map<IntentSummary, IntentSummary>();
  const named = new Set<IntentSummary>();
  for (const { from, to } of joins) {
    if (from !== to) successors.set(from, to);
    named.add(to);
  }
  let id = lastId;
  const lines = new Lines(entries.reduce((bytes, { raw }) => bytes + FIELD_BYTES + (raw?.length ?? 0), 0));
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
    addLine(lines, entry);
    giveWay();
  }
  return lines;
}

function addLine(lines: Lines, { record, payloadJson }: Entry): void {
  if (payloadJson === undefined) return lines.add(JSON.stringify(record));
  const { payload } = record;
  record.payload = 0;
  const json = JSON.stringify(record);
  record.payload = payload;
  // No object comes before the payload, and a string has its quotes escaped.
  const at = json.indexOf(PAYLOAD_KEY) + PAYLOAD_KEY.length;
  lines.append(json.slice(0, at));
  lines.appendBytes(payloadJson);
  lines.add(json.slice(at + 1));
}
