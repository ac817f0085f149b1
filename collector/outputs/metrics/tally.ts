import type { Entry } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { isTerminal, type State } from '../../model/states.ts';

// A list, and not the first so many names seen, so that junk cannot crowd out a real method.
const KNOWN_METHOD = new RegExp(
  `^(?:${[
    'Send(?:Streaming)?Message|(?:Get|Cancel|SubscribeTo)Task|ListTasks|Get(?:Extended)?AgentCard|PushNotification',
    '(?:Create|Get|Delete)TaskPushNotificationConfig|ListTaskPushNotificationConfigs',
    'Intent|StreamControl|Register',
    'initialize|ping|server/discover|tools/(?:call|list)|resources/(?:read|list)|prompts/(?:get|list)',
    'session/(?:listen|close)',
  ].join('|')})$`,
);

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

function noCounts(): Counts {
  return { calls: new Map(), states: new Map(), findings: new Map(), records: 0 };
}

function increment(counts: Map<string, number>, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

/** Counts entries where they are made. No label value is taken from traffic as it is. */
export class Tally {
  readonly #counted = new WeakMap<IntentSummary, State>();
  #counts = noCounts();

  add(entries: readonly Entry[]): void {
    for (const { record, intent } of entries) {
      if (record.type === 'log') continue;
      this.#counts.records += 1;
      if (endsCall(record)) this.#addCall(record);
      if (intent && record.state !== undefined) this.#addState(intent, record.state);
      for (const { code, severity } of record.findings) increment(this.#counts.findings, `${code} ${severity}`);
    }
  }

  /** What was added since the last call, if anything. */
  drain(): Counts | undefined {
    const counts = this.#counts;
    if (counts.records === 0) return undefined;
    this.#counts = noCounts();
    return counts;
  }

  #addCall({ protocol = 'other', method = '', direction = 'inbound', error, durationMs = 0 }: TrafficRecord): void {
    const key = `${protocol} ${KNOWN_METHOD.test(method) ? method : 'other'} ${direction} ${error ? 'error' : 'ok'}`;
    const durations = this.#counts.calls.get(key);
    if (durations) durations.push(durationMs);
    else this.#counts.calls.set(key, [durationMs]);
  }

  /** Polling repeats a state, and a stale one can arrive after the end. */
  #addState(intent: IntentSummary, state: State): void {
    const counted = this.#counted.get(intent);
    if (state === counted || (isTerminal(counted) && intent.state === counted)) return;
    this.#counted.set(intent, state);
    increment(this.#counts.states, `${intent.protocol ?? 'other'} ${state}`);
  }
}

function endsCall({ type }: TrafficRecord): boolean {
  return type === 'response';
}
