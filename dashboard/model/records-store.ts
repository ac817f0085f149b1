import { useMemo, useSyncExternalStore } from 'react';
import type { IntentSummary } from '../../collector/model/intent.ts';
import type { TrafficRecord } from '../../collector/model/record.ts';
import type { RecordsMessage } from '../../collector/outputs/api/types.ts';
import { follow } from './live.ts';
import { Store } from './store.ts';

export type Subject = 'intent' | 'exchange';

export interface RecordsSnapshot {
  records: TrafficRecord[];
  intent?: IntentSummary;
  loaded: boolean;
}

/** Every record of one intent or one exchange, as it grows. */
class RecordsStore extends Store<RecordsSnapshot> {
  readonly #subject: Subject;
  readonly #key: number;
  #current: RecordsSnapshot = { records: [], loaded: false };

  constructor(subject: Subject, key: number) {
    super();
    this.#subject = subject;
    this.#key = key;
  }

  protected start(): () => void {
    let stop: () => void;
    const readFromStart = (): void => {
      let records: TrafficRecord[] = [];
      let settled: RecordsSnapshot | undefined;
      const onMessage = ({ records: added, intent, more }: RecordsMessage): void => {
        records = records.concat(added);
        if (more) return;
        const current = { records, intent, loaded: true };
        if (settled && wasRewritten(settled, current)) {
          stop();
          readFromStart();
          return;
        }
        this.#current = settled = current;
        this.changed();
      };
      stop = follow({ feed: 'records', [this.#subject]: this.#key, after: 0 }, { onMessage });
    };
    readFromStart();
    return () => stop();
  }

  protected read(): RecordsSnapshot {
    return this.#current;
  }
}

/** A renaming changes records from before the cursor, and a merge brings in such records. */
function wasRewritten(before: RecordsSnapshot, after: RecordsSnapshot): boolean {
  if (!before.intent || !after.intent) return false;
  const gained = after.intent.records - before.intent.records;
  return before.intent.intentId !== after.intent.intentId || gained !== after.records.length - before.records.length;
}

export function useRecords(subject: Subject, key: number): RecordsSnapshot {
  const store = useMemo(() => new RecordsStore(subject, key), [subject, key]);
  return useSyncExternalStore(store.subscribe, store.snapshot);
}
