import { jsonStart } from './json.ts';
import { parseTime } from './record.ts';
import type { CallError, Direction, Finding, Protocol, TrafficRecord, Transport } from './record.ts';
import { shorten } from './shorten.ts';
import { isActive, isTerminal, type State } from './states.ts';
import { referencesOf, traceParentOf } from './trace.ts';

const PREVIEW_LENGTH = 160;

/** One unit of delegated work: a fold of its records, so the tap, an import and the hub all agree on it. */
export interface IntentSummary {
  /** The id of its first record; 0 until that is stored. */
  intentKey: number;
  intentId: string;
  contextId?: string;
  messageId?: string;
  time: string;
  source?: string;
  protocol?: Protocol;
  version?: string;
  transport?: Transport;
  method?: string;
  from?: string;
  to?: string;
  direction?: Direction;
  upstream?: string;
  state: State;
  /** From its first record to its last change of state. */
  durationMs: number;
  /** The start of what was asked. */
  preview?: string;
  error?: CallError;
  /** The first finding of each code. */
  findings: Finding[];
  records: number;
  /** Some of its traffic was dropped, cut or missed. */
  incomplete?: true;
  replayOf?: string;
  during?: string;
  traceId?: string;
  /** The request's `referenceTaskIds`. */
  references?: string[];
}

export function createSummary(intentId: string, time: string): IntentSummary {
  return {
    intentKey: 0,
    intentId,
    contextId: undefined,
    messageId: undefined,
    time,
    source: undefined,
    protocol: undefined,
    version: undefined,
    transport: undefined,
    method: undefined,
    from: undefined,
    to: undefined,
    direction: undefined,
    upstream: undefined,
    state: 'unknown',
    durationMs: 0,
    preview: undefined,
    traceId: undefined,
    references: undefined,
    findings: [],
    records: 0,
  };
}

/** Folds the next record of an intent into its summary, and says whether that changed its state. */
export function summarize(summary: IntentSummary, record: TrafficRecord): boolean {
  const before = summary.state;
  summary.records += 1;
  summary.contextId ??= record.contextId;
  // A control stream can open before the request that it accompanies.
  if (record.type === 'request' && (summary.method === undefined || summary.method === 'StreamControl')) {
    describe(summary, record);
  }
  if (record.state !== undefined && advances(summary, record)) {
    summary.state = record.state;
    summary.durationMs = elapsedMs(summary, record);
    summary.error = record.error;
  }
  if (record.cut || record.dropped) summary.incomplete = true;
  addFindings(summary, record.findings);
  return summary.state !== before;
}

export function clientChoosesId({ protocol, version }: Pick<TrafficRecord, 'protocol' | 'version'>): boolean {
  return protocol !== 'a2a' || version === '0.1' || version === 'informal';
}

/** Takes in an intent that turned out to be the same work. */
export function absorb(summary: IntentSummary, other: IntentSummary): void {
  const { intentKey, intentId, contextId, state, durationMs, error, findings, records, incomplete } = summary;
  if (other.time <= summary.time) {
    const earlierByMs = Date.parse(summary.time) - Date.parse(other.time);
    Object.assign(summary, other, { intentKey, intentId, contextId, state, error, findings });
    summary.durationMs = durationMs + earlierByMs;
  }
  summary.records = records + other.records;
  summary.incomplete = incomplete ?? other.incomplete;
  addFindings(summary, other.findings);
}

function addFindings(summary: IntentSummary, findings: Finding[]): void {
  for (const finding of findings) {
    if (!summary.findings.some(({ code }) => code === finding.code)) summary.findings.push(finding);
  }
}

/** Takes who asked what from a request. */
export function describe(summary: IntentSummary, request: TrafficRecord): void {
  summary.messageId = request.messageId;
  summary.source = request.source;
  summary.protocol = request.protocol;
  summary.version = request.version;
  summary.transport = request.transport;
  summary.method = request.method;
  summary.from = request.from;
  summary.to = request.to;
  summary.direction = request.direction;
  summary.upstream = request.upstream;
  summary.preview = preview(request);
  if (request.replayOf !== undefined) summary.replayOf = request.replayOf;
  if (request.during !== undefined) summary.during = request.during;
  summary.traceId = traceParentOf(request)?.traceId;
  summary.references = referencesOf(request);
}

export function preview(record: TrafficRecord): string | undefined {
  const content = contentOf(record, PREVIEW_LENGTH);
  return content === undefined ? undefined : shorten(content, PREVIEW_LENGTH);
}

/** Messages of one intent travel on several connections, so a stale one can arrive after the end. */
function advances({ state }: IntentSummary, record: TrafficRecord): boolean {
  if (record.state === state) return false;
  // An id that the client chose can be sent again; a task that the agent made never restarts.
  if (record.state === 'submitted') return state === 'unknown' || (clientChoosesId(record) && !isActive(state));
  if (record.state === 'working' && state === 'aborting') return false;
  // The confirmation of an abort races the HTTP error that the abort causes.
  return !isTerminal(state) || (record.method === 'aborted' && state === 'failed');
}

function elapsedMs(summary: IntentSummary, record: TrafficRecord): number {
  // A lone call's own duration is finer than the whole milliseconds of `time`.
  if (summary.records === 2 && record.durationMs !== undefined) return record.durationMs;
  return parseTime(record.time) - parseTime(summary.time);
}

/** What a record says: its text, or else its payload, unless that is only A2A's own structure. It may end past `length`. */
export function contentOf({ text, payload, protocol }: TrafficRecord, length: number): string | undefined {
  return text ?? (protocol === 'a2a' || payload === undefined ? undefined : jsonStart(payload, length));
}
