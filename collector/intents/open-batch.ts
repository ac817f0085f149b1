import type { Batch, Entry, Join } from '../model/batch.ts';
import type { IntentSummary } from '../model/intent.ts';

/** The batch that is being gathered for the store. */
export class OpenBatch implements Batch {
  readonly entries: Entry[] = [];
  readonly joins: Join[] = [];
  /** Filled only when asked, which is seldom. */
  readonly #byKey = new Map<number, IntentSummary>();
  #keyedEntries = 0;

  /** The summary of a stored intent that has changed since, and that the store is therefore behind on. */
  unsaved(intentKey: number): IntentSummary | undefined {
    for (; this.#keyedEntries < this.entries.length; this.#keyedEntries++) {
      const intent = this.entries[this.#keyedEntries]?.intent;
      if (intent) this.#byKey.set(intent.intentKey, intent);
    }
    return this.#byKey.get(intentKey);
  }
}
