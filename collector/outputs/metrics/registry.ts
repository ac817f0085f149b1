import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';
import type { Counts } from './tally.ts';

const PREFIX = 'a2a_debugger_';
/** From a cached answer to a task that runs for minutes. */
const BUCKET_SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];

/** Read at each scrape. */
export interface CaptureGauges {
  /** Exchanges and stream events shed since the start. */
  dropped(): number;
  /** Bytes captured and not yet stored. */
  queuedBytes(): number;
}

/** The Prometheus metrics of one process. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #calls = this.#counter('calls_total', 'Calls that ended.', ['protocol', 'method', 'direction', 'outcome']);
  readonly #states = this.#counter('intent_states_total', 'Times that an intent entered a state.', [
    'protocol',
    'state',
  ]);
  readonly #findings = this.#counter('findings_total', 'Findings raised.', ['code', 'severity']);
  readonly #records = this.#counter('records_total', 'Records made from traffic.', []);
  readonly #dropped = this.#counter(
    'dropped_total',
    'Exchanges and stream events that passed but were not recorded.',
    [],
  );
  readonly #queued = new Gauge({
    name: `${PREFIX}queue_bytes`,
    help: 'Bytes captured and not yet stored.',
    registers: [this.#registry],
  });
  readonly #durations = new Histogram({
    name: `${PREFIX}call_duration_seconds`,
    help: 'From a request to the end of its answer or stream.',
    labelNames: ['protocol', 'method', 'direction'],
    buckets: BUCKET_SECONDS,
    registers: [this.#registry],
  });
  readonly #gauges: CaptureGauges;
  readonly contentType: string = this.#registry.contentType;

  constructor(gauges: CaptureGauges) {
    this.#gauges = gauges;
    collectDefaultMetrics({
      register: this.#registry,
      eventLoopMonitoringPrecision: 100,
      eventLoopUtilizationTimeout: 1000,
    });
  }

  absorb({ calls, states, findings, records }: Counts): void {
    this.#records.inc(records);
    for (const [key, count] of states) this.#states.labels(...key.split(' ')).inc(count);
    for (const [key, count] of findings) this.#findings.labels(...key.split(' ')).inc(count);
    for (const [key, durations] of calls) {
      const labels = key.split(' ');
      this.#calls.labels(...labels).inc(durations.length);
      const histogram = this.#durations.labels(...labels.slice(0, -1));
      for (const durationMs of durations) histogram.observe(durationMs / 1000);
    }
  }

  render(): Promise<string> {
    this.#dropped.reset();
    this.#dropped.inc(this.#gauges.dropped());
    this.#queued.set(this.#gauges.queuedBytes());
    return this.#registry.metrics();
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: PREFIX + name, help, labelNames, registers: [this.#registry] });
  }
}
