import type { IntentSummary } from './intent.ts';
import type { TrafficRecord } from './record.ts';

/** Records travel between databases as JSON lines, in an export and through Redis alike. `docs/export.md` has the format. */
export const TRANSFER_VERSION = 1;

/** The `event` of the gap that stands for records which were numbered but could not be written. */
export const STORE_FAILED = 'store-failed';

/** What one line carries. All numbers in it are those of the database that it came from. */
export type Transferred =
  | { kind: 'record'; record: TrafficRecord; raw?: Uint8Array }
  /** Follows the last record of the intent. */
  | { kind: 'intent'; intent: IntentSummary }
  /** Records that were sent under one key belong to another. */
  | { kind: 'merge'; fromKey: number; toKey: number };

/** Consecutive items from one database. */
export interface Parcel {
  origin: number;
  items: Transferred[];
}
