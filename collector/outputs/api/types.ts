/** What the API sends. The dashboard imports this file, so it holds nothing of Node's. `docs/api.md` is its manual. */
import type { IntentSummary } from '../../model/intent.ts';
import type { Finding, TrafficRecord } from '../../model/record.ts';

export const LIVE_PROTOCOL = 'a2a-debugger';
export const TOKEN_PROTOCOL_PREFIX = 'token.';

export interface Status {
  /** Changes when the database file is replaced, which makes every cursor void. */
  capture: string;
  db: string;
  /** Why the database cannot be read or written. */
  problem?: string;
  /** The id of the newest record. */
  cursor: number;
  /** The sum over the stored `gap` records. */
  dropped: number;
  routes: { listener: string; upstream: string }[];
  readOnly: boolean;
}

/** One call, or one record that is part of none, without its bodies. */
export interface ExchangeSummary extends Pick<
  TrafficRecord,
  | 'type'
  | 'time'
  | 'source'
  | 'direction'
  | 'protocol'
  | 'method'
  | 'intentKey'
  | 'from'
  | 'to'
  | 'state'
  | 'status'
  | 'durationMs'
  | 'error'
  | 'findings'
> {
  /** The id of its first record. */
  exchange: number;
  /** The id of its first record that matches the filter, by which the list is ordered and paged. */
  position: number;
  preview?: string;
}

export interface Lists {
  intents: IntentSummary;
  exchanges: ExchangeSummary;
}

export interface Page<Row> {
  /** Newest first. */
  rows: Row[];
  /** Pass it as `before` for the next page; absent on the last. */
  next?: number;
  /** Pass it as `after` to the live feed, which then misses nothing. */
  cursor: number;
}

/** The rows that records up to `cursor` added or changed, and the keys that were merged away or no longer match. */
export interface RowsMessage<Row> {
  type: 'rows';
  cursor: number;
  rows: Row[];
  gone: number[];
}

export interface RecordsMessage {
  type: 'records';
  cursor: number;
  records: TrafficRecord[];
  /** Whether stored records remain to be sent. */
  more: boolean;
  /** On the feed of one intent, while that is stored. */
  intent?: IntentSummary;
}

export type StatusMessage = Status & { type: 'status' };

export interface Totals {
  count: number;
  /** Intents that failed or were rejected. */
  errors: number;
  /** Over the intents that have ended or wait for input. */
  p50?: number;
  p95?: number;
  p99?: number;
}

/** In milliseconds since 1970; `end` is excluded. */
export interface Period {
  start: number;
  end: number;
  /** The period is shorter than was asked for, since counting all of it would have taken too long. */
  partial?: true;
}

export interface Activity extends Period {
  /** When the first bucket starts. */
  firstBucket: number;
  bucketMs: number;
  buckets: Totals[];
  total: Totals;
}

export interface Sighting {
  exchange: number;
  time: string;
}

export interface Agent {
  name: string;
  /** Of the intents it received. */
  received: Totals;
  sent: number;
  /** The newest Agent Card seen for it. */
  card?: Sighting & { content: unknown };
  /** Its newest registration with a directory. */
  heartbeat?: Sighting;
}

export interface AgentLink extends Totals {
  from: string;
  to: string;
  /** Where `from` is only an address: the agents that made its newest calls, if their chains name one for each. */
  callers?: string[];
}

export interface AgentMap extends Period {
  agents: Agent[];
  links: AgentLink[];
  /** Pairs of agents left out, as the least busy beyond the limit. */
  omitted: number;
}

export interface FindingGroup {
  /** The newest of the gravest of its code. */
  finding: Finding;
  /** The intents that carry it, and the records outside any intent that do. */
  intents: number;
  others: number;
  /** The first few agents whose calls have it, newest first. */
  agents: string[];
  first: string;
  last: string;
}

export interface FindingGroups {
  groups: FindingGroup[];
  /** Only the newest were counted, since counting all would have taken too long. */
  partial?: true;
}

export interface Suggestions {
  values: string[];
}
