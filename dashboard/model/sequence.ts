import type { ChainNode } from '../../collector/intents/chains/types.ts';
import { createSummary, type IntentSummary, preview, summarize } from '../../collector/model/intent.ts';
import { asString, isObject } from '../../collector/model/json.ts';
import type { TrafficRecord } from '../../collector/model/record.ts';
import { hasFailed, isActive, type State } from '../../collector/model/states.ts';
import { formatCount, oneLine } from './format.ts';

/** A longer wait between two messages gets a line of its own. */
const SILENCE_MS = 1000;
const MAX_LANES = 5;
/** Of a longer run of plain stream events, only the ends are shown at first. */
const LONGEST_RUN = 8;
const RUN_END = 2;

export interface Step {
  /** Since the first step. */
  offsetMs: number;
  /** Indexes into `lanes`. */
  from: number;
  to: number;
  label: string;
  via?: string;
  detail?: string;
  kind: 'call' | 'answer' | 'stream' | 'note' | 'silence' | 'fold';
  failed: boolean;
  /** Set where the state changes. */
  state?: State;
  record?: TrafficRecord;
  /** A tool call made for this intent, which is an intent of its own. */
  tool?: IntentSummary;
}

const EVENT_NAMES = { statusUpdate: 'status', artifactUpdate: 'artifact', task: 'task', message: 'message' };

export function labelOf({ type, method, status, payload, ended, protocol, transport }: TrafficRecord): string {
  if (type === 'request' || type === 'control') return oneLine(method ?? type);
  // The HTTP status of a gRPC call is 200 whatever became of it.
  if (type === 'response')
    return ended ?? oneLine(`${method ?? ''} ${transport === 'grpc' ? 'ends' : (status ?? 'answer')}`);
  const named = protocol === 'a2a' && isObject(payload) && Object.entries(EVENT_NAMES).find(([key]) => key in payload);
  return named ? named[1] : type;
}

function detailOf(record: TrafficRecord): string | undefined {
  const { type, payload, error, message, findings, same } = record;
  if (type === 'replay' && same !== undefined) return same ? 'same as the original' : 'differs from the original';
  if (type === 'finding') return findings[0]?.message;
  if (type !== 'control' || !isObject(payload)) return error?.message ?? preview(record) ?? message;
  const said = Object.entries(payload).filter(([name, value]) => !/^intent_?id$/i.test(name) && !isObject(value));
  return said.map(([name, value]) => asString(value) ?? `${name} ${JSON.stringify(value)}`).join(' · ');
}

const KINDS: Partial<Record<TrafficRecord['type'], Step['kind']>> = {
  request: 'call',
  response: 'answer',
  event: 'stream',
  control: 'stream',
};

/** Lays an intent's messages out in time between its parties. */
export function sequenceOf(records: TrafficRecord[], tools: ChainNode[]): { lanes: string[]; steps: Step[] } {
  const lanes: string[] = [];
  const laneOf = (name = 'unknown'): number => {
    if (!lanes.includes(name) && lanes.length < MAX_LANES) lanes.push(name);
    if (lanes.includes(name)) return lanes.indexOf(name);
    lanes[MAX_LANES] = 'others';
    return MAX_LANES;
  };
  // A control stream knows its ends only by address. They are the parties of the intent's own call.
  const main = records.find(({ type, method }) => type === 'request' && method !== 'StreamControl') ?? records[0];
  const [caller, callee] = [laneOf(main?.from), laneOf(main?.to)];
  const endsOf = (record: TrafficRecord): [number, number] => {
    if (KINDS[record.type] === undefined) return [caller, callee];
    if (record.type !== 'control' && record.method !== 'StreamControl') return [laneOf(record.from), laneOf(record.to)];
    return record.type === 'request' || record.side === 'client' ? [caller, callee] : [callee, caller];
  };

  // Folded as the collector does, so that a stale message changes the state here no more than there.
  const folded = createSummary('', records[0]?.time ?? '');
  const messages = records.map((record): Step => {
    const [from, to] = endsOf(record);
    const before = folded.state;
    summarize(folded, record);
    return {
      offsetMs: Date.parse(record.time),
      from,
      to,
      label: labelOf(record),
      via: record.type === 'request' ? record.transport : undefined,
      detail: detailOf(record),
      kind: KINDS[record.type] ?? 'note',
      failed: record.error !== undefined || (folded.state !== before && hasFailed(folded.state)),
      state: folded.state === before ? undefined : folded.state,
      record,
    };
  });
  for (const { intent: tool, guess } of tools) {
    const [offsetMs, server] = [Date.parse(tool.time), laneOf(tool.to)];
    // The preview of a tool call is the tool's name and then its arguments.
    const [label = '', ...rest] = oneLine(tool.preview ?? tool.method ?? '').split(' ');
    const via = guess ? 'MCP (a guess)' : 'MCP';
    messages.push({
      offsetMs,
      from: callee,
      to: server,
      label,
      via,
      detail: rest.join(' '),
      kind: 'call',
      failed: false,
      tool,
    });
    if (isActive(tool.state)) continue;
    const answer = { label: tool.state, detail: tool.error?.message, failed: tool.state === 'failed', tool };
    messages.push({ ...answer, offsetMs: offsetMs + tool.durationMs, from: server, to: callee, kind: 'answer' });
  }
  messages.sort((a, b) => a.offsetMs - b.offsetMs);

  const start = messages[0]?.offsetMs ?? 0;
  const steps: Step[] = [];
  for (const message of messages) {
    message.offsetMs -= start;
    const previous = steps.at(-1)?.offsetMs ?? 0;
    if (message.offsetMs - previous >= SILENCE_MS) {
      steps.push({ offsetMs: previous, from: caller, to: callee, label: '', kind: 'silence', failed: false });
    }
    steps.push(message);
  }
  return { lanes, steps };
}

/** Keeps the outcome of a long stream in sight. An event that changed the state or has a fault is never folded away. */
export function foldRuns(steps: Step[]): Step[] {
  const shown: Step[] = [];
  let run: Step[] = [];
  const endRun = (): void => {
    const first = run[RUN_END];
    if (first && run.length > LONGEST_RUN) {
      const label = formatCount(run.length - 2 * RUN_END, 'more event');
      run = [
        ...run.slice(0, RUN_END),
        { ...first, kind: 'fold', label, detail: undefined, record: undefined },
        ...run.slice(-RUN_END),
      ];
    }
    shown.push(...run);
    run = [];
  };
  for (const step of steps) {
    const plain = step.record?.type === 'event' && !step.state && !step.failed && step.record.findings.length === 0;
    if (!plain) endRun();
    (plain ? run : shown).push(step);
  }
  endRun();
  return shown;
}
