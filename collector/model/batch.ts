import type { IntentSummary } from './intent.ts';
import type { TrafficRecord } from './record.ts';

/** Shared by the entries of one exchange. The store sets `id` to that of the first. */
export interface ExchangeHandle {
  id: number;
}

/** What the search index takes from a record's content. */
export interface Searchable {
  words: string;
  /** Text in scripts where a word can start at any character. */
  unspaced: string;
  /** Those beside the record's own ids. */
  uuids: string[];
}

/** A record on its way into the store, which fills in `id`, `exchange` and `intentKey`. */
export interface Entry {
  record: TrafficRecord;
  exchange?: ExchangeHandle;
  /** The same object for every entry of an intent, already folded with this record. */
  intent?: IntentSummary;
  /** The record brought its intent into its state. Polling only repeats one, and a stale one can come after the end. */
  advanced?: boolean;
  /** The payload's JSON, where the bytes that it was parsed from will do. Writing it anew costs more than parsing it. */
  payloadJson?: Uint8Array;
  /** The body as sent, after any content encoding is undone. Absent when it held a credential. */
  raw?: Uint8Array;
  /** Worked out by the store unless it is given. */
  searchable?: Searchable;
  /** The whole identity header. It never leaves the database. */
  identityHeader?: string;
}

/** Stored records of `from` now belong to `to`, under its `intentId`. The two are one object for a renaming. */
export interface Join {
  from: IntentSummary;
  to: IntentSummary;
}

/** A summary that a batch changed, and the JSON that now stands for it in the store. */
export interface Saved {
  summary: IntentSummary;
  json: Uint8Array;
}

export interface Batch {
  entries: Entry[];
  joins: Join[];
}
