import { EVERYTHING, matchesIntent, parseFilter, quote, type Filter } from '../../filter/index.ts';
import type { Entry } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { hasFailed } from '../../model/states.ts';
import { Database } from './database.ts';
import { collect, search, takePage, type Found, type Page, type PageQuery, type Query } from './pages.ts';
import { RAW } from './record-row.ts';
import { currentKey, readIntent } from './rows.ts';
import { StoredRecord } from './stored-record.ts';

export type { Page, PageQuery, Query } from './pages.ts';
export { StoredRecord } from './stored-record.ts';

/** Most intents are read in one query, and a few large records still fit in memory. */
const RECORDS_AT_ONCE = 8;

/** One call, without the events of its stream. A record outside any exchange, such as a gap, is its own `first`. */
export interface Exchange {
  first: StoredRecord;
  response?: StoredRecord;
  records: number;
}

export interface Merge {
  fromKey: number;
  toKey: number;
}

/** Reads a database, also while others write it. The constructor throws a UserError when there is none to read. */
export class StoreReader {
  readonly database: Database;

  constructor(file: string) {
    this.database = Database.forReading(file);
  }

  /** The id of the newest record ever stored: the cursor from which to follow. */
  lastId(): number {
    return this.database.lastId();
  }

  records(query: PageQuery = {}): Page<StoredRecord> {
    return takePage(this.scanRecords(query), query);
  }

  intents(query: PageQuery = {}): Page<IntentSummary> {
    return takePage(this.scanIntents(query), query);
  }

  /** Exchanges with a matching record, in the order of the first such record. */
  exchanges(query: PageQuery = {}): Page<Exchange> {
    const { filter = EVERYTHING } = query;
    const firstMatches = new Map<number, number | undefined>();
    const found = search(this.database, 'records', this.indexed(filter), query, (id) => {
      const stored = this.record(id);
      if (!stored?.matches(filter)) return undefined;
      const { exchange } = stored.record;
      if (exchange === undefined) return { first: stored, records: 1 };
      if (firstMatches.has(exchange) && firstMatches.get(exchange) !== id) return undefined;
      const ids = this.exchangeIds(exchange);
      firstMatches.set(
        exchange,
        ids.find((other) => other === id || this.record(other)?.matches(filter)),
      );
      if (firstMatches.get(exchange) !== id) return undefined;
      const last = this.record(ids.at(-1) ?? id);
      const response = last?.record.type === 'response' ? last : undefined;
      return { first: this.record(ids[0] ?? id) ?? stored, response, records: ids.length };
    });
    return takePage(found, query);
  }

  /** Every match, read as it is asked for. */
  eachRecord(query: Query = {}): Generator<StoredRecord> {
    return collect(this.scanRecords(query));
  }

  eachIntent(query: Query = {}): Generator<IntentSummary> {
    return collect(this.scanIntents(query));
  }

  record(id: number): StoredRecord | undefined {
    const [line] = this.database.column<string>('SELECT line FROM records WHERE id = ?', id);
    return line === undefined ? undefined : this.shown(new StoredRecord(id, line));
  }

  /** For the key of an intent that was merged into another, this is the other. */
  intent(key: number): IntentSummary | undefined {
    return this.summary(key) ?? this.summary(currentKey(this.database, key));
  }

  /** The intents with this `intentId`, or failing that with this context, message or trace id; newest first. */
  intentsById(id: string, limit = 100): IntentSummary[] {
    const having = (fields: string[]): IntentSummary[] =>
      this.intents({ filter: parseFilter(fields.map((name) => `${name}:${quote(id)}`).join(' OR ')), limit }).items;
    const named = having(['intent']);
    const exact = named.filter(({ intentId }) => intentId === id);
    return [exact, named].find(({ length }) => length > 0) ?? having(['context', 'message', 'trace']);
  }

  /** An intent's records in order, read as they are asked for. */
  *recordsOf(key: number, after = 0): Generator<StoredRecord> {
    const sql = `SELECT id, line FROM records WHERE owner = ? AND id > ? ORDER BY id LIMIT ${RECORDS_AT_ONCE}`;
    const statement = this.database.statement<[number, string]>(sql).raw();
    for (let cursor = after; ;) {
      const rows = statement.all(key, cursor);
      for (const [id, line] of rows) yield this.shown(new StoredRecord((cursor = id), line));
      if (rows.length < RECORDS_AT_ONCE) return;
    }
  }

  /** The ids of an exchange's records, in order. */
  exchangeIds(exchange: number): number[] {
    return this.database.column(
      `SELECT id FROM records WHERE owner = @exchange AND +exchange = @exchange
       UNION ALL SELECT id FROM records WHERE exchange = @exchange AND exchange <> owner ORDER BY id`,
      { exchange },
    );
  }

  raw(id: number): Buffer | undefined {
    return this.database.column<Buffer | null>(`SELECT ${RAW} FROM records WHERE id = ?`, id)[0] ?? undefined;
  }

  /** A record with its raw bytes and its identity header. That is a credential: for replay and verification only. */
  entry({ id, record }: StoredRecord): Entry {
    const [header] = this.database.column<string | null>('SELECT identity_header FROM records WHERE id = ?', id);
    return { record, raw: this.raw(id), identityHeader: header ?? undefined };
  }

  /** Whether any of the intent came from a file or from another sidecar. */
  isImported(key: number): boolean {
    return this.database.number('SELECT 1 FROM records WHERE owner = ? AND origin IS NOT NULL LIMIT 1', key) === 1;
  }

  entriesOf(key: number): Entry[] {
    return Array.from(this.recordsOf(key), (stored) => this.entry(stored));
  }

  matches(filter: Filter, intent: IntentSummary): boolean {
    return matchesIntent(filter, intent, () => parsed(this.recordsOf(intent.intentKey)));
  }

  /**
   * Whether a list shows the intent. Of one call that two sidecars saw, it shows the callee's view if that matches,
   * and the caller's too if only the caller saw it fail.
   */
  lists(filter: Filter, intent: IntentSummary): boolean {
    if (!this.matches(filter, intent)) return false;
    if (intent.direction !== 'outbound') return true;
    const twin = this.intent(
      this.database.number('SELECT inbound_key FROM twins WHERE outbound_key = ?', intent.intentKey),
    );
    return !twin || (hasFailed(intent.state) && !hasFailed(twin.state)) || !this.matches(filter, twin);
  }

  /** The intents that gained a record with an id in (`after`, `upTo`] with their twins, and those merged away meanwhile. */
  changes(after: number, upTo: number): { intents: IntentSummary[]; merges: Merge[] } {
    const keys = this.database.column<number>(
      `WITH changed (key) AS (SELECT DISTINCT +owner FROM records WHERE id > ? AND id <= ?)
       SELECT key FROM changed UNION SELECT outbound_key FROM twins WHERE inbound_key IN changed ORDER BY 1`,
      after,
      upTo,
    );
    const merges = this.database
      .statement<Merge>('SELECT from_key AS fromKey, to_key AS toKey FROM merges WHERE at_id > ? AND at_id <= ?')
      .all(after, upTo);
    return { intents: keys.flatMap((key) => this.summary(key) ?? []), merges };
  }

  /** Values that a facet of the filter has had, for completion. The newest records may not have added theirs yet. */
  facetValues(field: string, limit = 200): string[] {
    return this.database.column(
      `SELECT value FROM facets WHERE field = ? AND value <> '' ORDER BY last_bucket DESC LIMIT ?`,
      field,
      limit,
    );
  }

  close(): void {
    this.database.close();
  }

  protected shown(stored: StoredRecord): StoredRecord {
    return stored;
  }

  protected summary(key: number): IntentSummary | undefined {
    return readIntent(this.database, key);
  }

  /** The filter as the index should see it. */
  protected indexed(filter: Filter): Filter {
    return filter;
  }

  /** Every position that the scan passes, so that a caller can rest or stop between two matches. */
  scanRecords(query: Query): Generator<Found<StoredRecord>> {
    const { filter = EVERYTHING } = query;
    return search(this.database, 'records', this.indexed(filter), query, (id) => {
      const stored = this.record(id);
      return stored?.matches(filter) ? stored : undefined;
    });
  }

  scanIntents(query: Query): Generator<Found<IntentSummary>> {
    const { filter = EVERYTHING } = query;
    return search(this.database, 'intents', this.indexed(filter), query, (key) => {
      const intent = this.summary(key);
      return intent && (query.withTwins ? this.matches(filter, intent) : this.lists(filter, intent))
        ? intent
        : undefined;
    });
  }
}

export function* parsed(records: Iterable<StoredRecord>): Generator<TrafficRecord> {
  for (const { record } of records) yield record;
}
