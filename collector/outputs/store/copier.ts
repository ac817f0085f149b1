import { isSameCall } from '../../intents/chains/same-call.ts';
import type { Entry } from '../../model/batch.ts';
import { UserError } from '../../model/errors.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { Retention } from '../../model/limits.ts';
import type { Lines } from '../../model/lines.ts';
import type { Parcel } from '../../model/transfer.ts';
import { CopyBatch } from './copy-batch.ts';
import { Database, explainFailure } from './database.ts';
import { Ledger } from './ledger.ts';
import { numberBatch } from './numbering.ts';

/** An id that a client chose can have been used any number of times; a twin is among the latest. */
const TWIN_CANDIDATES = 16;

export interface Copied {
  entries: Entry[];
  lines: Lines;
  /** Records that were there already. */
  duplicates: number;
}

/** Stores records of other databases under new numbers, each at most once. It throws a UserError when it cannot. */
export class Copier {
  readonly database: Database;
  readonly #ledger: Ledger;

  constructor(file: string, retention: Retention) {
    this.database = Database.forWriting(file);
    this.#ledger = new Ledger(this.database, retention);
  }

  /** Stores the parcels and the marks together, or nothing. The records become the copier's. */
  copy(parcels: Parcel[], marks: Iterable<[string, number]> = []): Copied {
    return this.#explaining(() =>
      this.#ledger.transaction((lastId) => {
        const batch = new CopyBatch(this.database);
        for (const { origin, items } of parcels) for (const item of items) batch.add(origin, item);
        const lines = numberBatch(batch, lastId, { copied: true });
        this.#ledger.insert(batch, lines, lastId);
        this.#ledger.revise(batch.revised());
        const created = batch.link();
        if (created.size > 0 && this.#mayHoldTwins()) for (const intent of created) this.#pair(intent);
        for (const [name, value] of marks) this.database.setMark(name, value);
        return { entries: batch.entries, lines, duplicates: batch.duplicates };
      }),
    );
  }

  maintain(now: number): void {
    const { file } = this.database;
    if (this.database.replaced()) throw new UserError(`The database ${file} is gone. Put it back, or start again.`);
    this.#explaining(() => this.#ledger.maintain(now));
  }

  close(): void {
    try {
      this.#ledger.settle();
    } catch {
      // Readers do without the index, and the next writer completes it.
    }
    this.#ledger.close();
  }

  /** Looking for a twin costs a search for each intent, and most captures have calls of one direction only. */
  #mayHoldTwins(): boolean {
    const sql = `SELECT EXISTS (SELECT 1 FROM facets WHERE field = 'direction' AND value = @direction)
      OR EXISTS (SELECT 1 FROM intents WHERE key > (SELECT indexed_id FROM store) AND instr(summary, '"direction":"' || @direction))`;
    return ['outbound', 'inbound'].every((direction) => this.database.number(sql, { direction }) === 1);
  }

  #pair(intent: IntentSummary): void {
    const twin = this.#twinOf(intent);
    if (!twin) return;
    const [outbound, inbound] = intent.direction === 'outbound' ? [intent, twin] : [twin, intent];
    this.database.run('INSERT OR IGNORE INTO twins VALUES (?, ?)', outbound.intentKey, inbound.intentKey);
  }

  #twinOf(intent: IntentSummary): IntentSummary | undefined {
    let looked = 0;
    for (const other of this.#ledger.intentsWith(intent.messageId ?? intent.intentId, intent.intentKey)) {
      if (isSameCall(intent, other)) return other;
      if (++looked === TWIN_CANDIDATES) break;
    }
    return undefined;
  }

  #explaining<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw explainFailure(this.database.file, error);
    }
  }
}
