import { createGap } from '../../model/notes.ts';
import { STORE_FAILED, type Parcel, type Transferred } from '../../model/transfer.ts';
import type { StreamEntry } from '../../redis/protocol.ts';
import { parseLine } from '../export/parse-line.ts';

/** As deep as any sidecar can be told to decode. */
const MAX_JSON_DEPTH = 900;

const LOSSES = {
  'hub-trimmed':
    'were gone from Redis before this hub read them: trimmed, evicted, or read by a hub with another database',
  'hub-expired': "were dropped by the sidecar's retention before it could publish them",
  'hub-unreadable': 'could not be read by this hub',
};

/** The gap, if any, for records of one sidecar that the hub will never have. */
export function lossOf(event: keyof typeof LOSSES, dropped: number, source: string, now: number): Transferred[] {
  if (dropped <= 0) return [];
  const record = createGap(now, event, dropped, `${dropped} records of ${source} ${LOSSES[event]}.`);
  record.source = source;
  return [{ kind: 'record', record }];
}

/** The items of an entry that come after `cursor`, with a gap for each kind of record that is missing. */
export function unpack({ origin, source, after, upTo, lines }: StreamEntry, cursor: number, now: number): Parcel {
  const items: Transferred[] = [];
  let missing = upTo - Math.max(after, cursor);
  let unreadable = 0;
  let reached = after;
  for (const text of lines.split('\n')) {
    if (text === '') continue;
    let line;
    try {
      line = parseLine(text, MAX_JSON_DEPTH);
    } catch {
      unreadable += 1;
      continue;
    }
    if (line.kind === 'record') {
      reached = line.record.id;
      if (reached <= cursor) continue;
      line.record.source ??= source;
      // The ids before such a gap were never stored, and it reports them itself.
      missing -= 1 + (line.record.event === STORE_FAILED ? (line.record.dropped ?? 0) : 0);
    }
    if (line.kind === 'record' || line.kind === 'merge' || (line.kind === 'intent' && reached > cursor))
      items.push(line);
  }
  const gaps = [
    ...lossOf('hub-trimmed', after - cursor, source, now),
    ...lossOf('hub-expired', missing - unreadable, source, now),
    ...lossOf('hub-unreadable', Math.min(missing, unreadable), source, now),
  ];
  return { origin, items: [...gaps, ...items] };
}
