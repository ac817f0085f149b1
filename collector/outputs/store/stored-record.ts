import { EVERYTHING, matchesRecord, type Filter } from '../../filter/index.ts';
import type { TrafficRecord } from '../../model/record.ts';

/** A record as its stored JSON, which is parsed only when it is looked into. */
export class StoredRecord {
  readonly id: number;
  readonly line: string;
  #record: TrafficRecord | undefined;

  constructor(id: number, line: string) {
    this.id = id;
    this.line = line;
  }

  get record(): TrafficRecord {
    return (this.#record ??= JSON.parse(this.line) as TrafficRecord);
  }

  matches(filter: Filter): boolean {
    return filter === EVERYTHING || matchesRecord(filter, this.record);
  }
}
