import type { Entry, ExchangeHandle } from '../../model/batch.ts';
import { Memo } from '../../model/memo.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { OPERATIONS, UNNAMED_OPERATIONS } from '../../protocols/a2a/operations.ts';

// A list, and not the first so many names seen, so that junk cannot crowd out a real method.
const KNOWN_METHODS = new Set([
  ...Object.values({ ...OPERATIONS, ...UNNAMED_OPERATIONS }).map(({ name }) => name),
  ...['Intent', 'StreamControl', 'Register'],
  ...['initialize', 'ping', 'server/discover', 'session/listen', 'session/close'],
  ...['tools/call', 'tools/list', 'resources/read', 'resources/list', 'prompts/get', 'prompts/list'],
]);

/** What a batch adds to the metrics, as plain data that can cross to another thread. Keys are label values, joined by spaces. */
export interface Counts {
  /** By protocol, method, direction and outcome: the duration of each call, in milliseconds. */
  calls: Map<string, number[]>;
  /** By protocol and state. */
  states: Map<string, number>;
  /** By code and severity. */
  findings: Map<string, number>;
  records: number;
}

/** Label values joined by spaces. Each combination is joined once, since a new string would have to be hashed too. */
class Labels {
  readonly key: string;
  readonly #longer: Memo<Labels> = new Memo((value) => new Labels(`${this.key} ${value}`.trimStart()));

  constructor(key = '') {
    this.key = key;
  }

  and(value: string): Labels {
    return this.#longer.get(value);
  }
}

const LABELS = new Labels();

function noCounts(): Counts {
  return { calls: new Map(), states: new Map(), findings: new Map(), records: 0 };
}

function increment(counts: Map<string, number>, { key }: Labels): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

/** Counts entries where they are made. No label value is taken from traffic as it is. */
export class Tally {
  /** A stream's error comes in an event, before its end. */
  readonly #failed = new WeakSet<ExchangeHandle>();
  #counts = noCounts();

  add(entries: readonly Entry[]): void {
    for (const { record, intent, advanced, exchange } of entries) {
      if (record.type === 'log') continue;
      this.#counts.records += 1;
      if (record.error && exchange) this.#failed.add(exchange);
      if (record.type === 'response') this.#addCall(record, exchange !== undefined && this.#failed.has(exchange));
      if (advanced)
        increment(this.#counts.states, LABELS.and(intent?.protocol ?? 'other').and(record.state ?? 'unknown'));
      for (const { code, severity } of record.findings)
        increment(this.#counts.findings, LABELS.and(code).and(severity));
    }
  }

  /** What was added since the last call, if anything. */
  drain(): Counts | undefined {
    const counts = this.#counts;
    if (counts.records === 0) return undefined;
    this.#counts = noCounts();
    return counts;
  }

  #addCall(
    { protocol = 'other', method = '', direction = 'inbound', durationMs = 0 }: TrafficRecord,
    failed: boolean,
  ): void {
    const { key } = LABELS.and(protocol)
      .and(KNOWN_METHODS.has(method) ? method : 'other')
      .and(direction)
      .and(failed ? 'error' : 'ok');
    const durations = this.#counts.calls.get(key);
    if (durations) durations.push(durationMs);
    else this.#counts.calls.set(key, [durationMs]);
  }
}
