import type { IntentSummary } from '../../model/intent.ts';
import type { Finding, Protocol, RecordType, Severity, TrafficRecord } from '../../model/record.ts';
import { shorten } from '../../model/shorten.ts';
import type { Call, Message } from '../../protocols/codec.ts';
import type { NoticeEvent } from '../../wire/events.ts';
import type { CardKey } from './card-keys.ts';
import type { History, IntentMemory } from './history/history.ts';
import type { Flaw } from './schema/checks.ts';
import type { ThresholdName, Thresholds } from './thresholds.ts';

export interface RuleSettings {
  thresholds: Thresholds;
  routes: readonly { listener: string; upstream: string }[];
  cardKeys: readonly CardKey[];
}

/** One message, and all that is known from before it. Rules only read it. */
export interface Seen<Facts = unknown> {
  message: Message;
  record: TrafficRecord;
  call: Call;
  facts: Facts;
  /** As it was before this message. */
  intent: IntentSummary | undefined;
  memory: IntentMemory | undefined;
  /** Whether the intent was seen from its start, with nothing lost since. */
  whole: boolean;
  history: History;
  settings: RuleSettings;
  /** Kept by `flawsOf`. */
  flaws: readonly Flaw[] | undefined;
}

/** A sentence with the observed values. It may lower the rule's severity, or replace its hint. */
export type Verdict = string | { message: string; severity?: Severity; hint?: string };

export const STOP = Symbol('stop');

/** Raises a finding when something fails to happen in time. */
export interface Timer<Facts> {
  after: ThresholdName;
  /** What is waited for; the intent by default. */
  key?(seen: Seen<Facts>): unknown;
  /** A verdict starts the wait anew, and is raised when it runs out. `waiting` says whether one is running. */
  watch(seen: Seen<Facts>, waiting: boolean): Verdict | typeof STOP | undefined;
}

/** The messages that a rule sees. What is left out is not restricted. */
export interface Scope {
  protocols?: readonly Protocol[];
  types?: readonly RecordType[];
  methods?: readonly string[];
  /** Only those that have an error, were cut or left unfinished, or are unreadable. */
  troubled?: true;
}

export interface Rule<Facts = unknown> {
  code: string;
  /** The highest that it raises. */
  severity: Severity;
  /** When it fires and when it does not, for `explain` and the docs. */
  about: string;
  hint: string;
  thresholds?: readonly ThresholdName[];
  on?: Scope;
  check?(seen: Seen<Facts>): Verdict | undefined;
  timer?: Timer<Facts>;
  notice?(event: NoticeEvent): Verdict | undefined;
}

export function findingOf({ code, severity, hint }: Rule, verdict: Verdict): Finding {
  return typeof verdict === 'string'
    ? { code, severity, message: verdict, hint }
    : { code, severity: verdict.severity ?? severity, message: verdict.message, hint: verdict.hint ?? hint };
}

export function info(message: string, hint?: string): Verdict {
  return { message, severity: 'info', hint };
}

export function warning(message: string, hint?: string): Verdict {
  return { message, severity: 'warning', hint };
}

const MAX_QUOTED_LENGTH = 160;

/** Captured text of any length, cut to fit a sentence. */
export function clip(text: string): string {
  return shorten(text, MAX_QUOTED_LENGTH);
}

/** A captured value as JSON, so that `1` and `"1"` can be told apart. */
export function quote(value: unknown): string {
  return value === undefined ? 'nothing' : clip(JSON.stringify(value));
}

/** Whether this message or an earlier one of its intent has a finding. */
export function hasFinding({ record, intent }: Seen, ...codes: string[]): boolean {
  return [...record.findings, ...(intent?.findings ?? [])].some(({ code }) => codes.includes(code));
}

/** Whether a message is unreadable by a limit of the debugger's, whose reason always names its option. */
export function isPastLimit({ unreadable }: TrafficRecord): boolean {
  return unreadable?.includes('(--') === true;
}

/** Whether a whole body failed to parse as the JSON or protobuf that it should be. */
export function isMalformed({ unreadable }: TrafficRecord): boolean {
  return unreadable?.startsWith('not valid') === true;
}
