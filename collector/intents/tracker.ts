import type { Batch, Saved } from '../model/batch.ts';
import { absorb, createSummary, describe, summarize, type IntentSummary } from '../model/intent.ts';
import { createRecord, type Protocol, type TrafficRecord } from '../model/record.ts';
import { isTerminal } from '../model/states.ts';
import type { Call, Message } from '../protocols/codec.ts';
import type { NoticeEvent } from '../wire/events.ts';
import type { Diagnosis, Raised } from './diagnosis.ts';
import { OpenBatch } from './open-batch.ts';
import { openIntent, type OpenIntent } from './open-intent.ts';
import { OpenIntents, replayConnection, spansUpstreams } from './open-intents.ts';
import { UnderWay } from './under-way.ts';

const STARTING_METHODS = new Set(['SendMessage', 'SendStreamingMessage', 'Intent', 'StreamControl']);
/** Webhooks are retried for about this long. */
const LATE_CALL_MS = 3_600_000;

export interface TrackerOptions {
  diagnosis: Diagnosis;
  openIntents: number;
  source?: string;
  /** Looks up an intent that is no longer in memory. */
  findStored(
    protocol: Protocol,
    upstream: string,
    intentId: string,
    elsewhere: (summary: IntentSummary) => boolean,
  ): IntentSummary | undefined;
  readStored(intentKey: number): IntentSummary | undefined;
}

/** Joins messages to their intents, has them diagnosed, and gathers them into batches for the store. */
export class Tracker {
  readonly #options: TrackerOptions;
  readonly #intents: OpenIntents;
  readonly #underWay: UnderWay;
  #batch = new OpenBatch();

  constructor(options: TrackerOptions) {
    this.#options = options;
    this.#intents = new OpenIntents(options.openIntents);
    this.#underWay = new UnderWay(options.openIntents);
  }

  message(message: Message): void {
    const { record, call } = message;
    if (record.type === 'request' && record.direction === 'outbound') record.during = this.#underWay.only()?.intentId;
    const open = this.#intentOf(message);
    if (open) {
      message.intent = open.summary;
      record.contextId ??= open.summary.contextId;
      if (record.type === 'control') nameParties(record, open.summary);
      if (record.type === 'response') settleUnansweredSend(record, open);
    }
    const sawStart = open !== undefined && !open.restored && sawStartOf(open.summary, record);
    this.#options.diagnosis.inspect(message, open, sawStart);
    if (open) {
      message.advanced = summarize(open.summary, record);
      open.namesake = undefined;
    }
    this.#batch.entries.push(message);
    follow(call, record.type === 'response' ? undefined : open);
    if (open) this.#underWay.update(open, message.time);
  }

  notice(event: NoticeEvent): void {
    this.#raise(this.#options.diagnosis.notice(event));
  }

  tick(now: number): void {
    this.#raise(this.#options.diagnosis.tick(now));
    this.#underWay.forgetSilent(now);
  }

  /** Adds a record that no exchange made, such as a gap or the verdict of a replay. */
  note(record: TrafficRecord, intent?: IntentSummary): void {
    record.source ??= this.#options.source;
    if (record.type === 'gap') this.#options.diagnosis.lostTraffic(Date.parse(record.time));
    this.#batch.entries.push({ record, intent, advanced: intent && summarize(intent, record) });
  }

  takeBatch(): Batch {
    const batch = this.#batch;
    this.#batch = new OpenBatch();
    return batch;
  }

  /** Call it with what the store saved of a batch, before the next message. */
  stored(saved: readonly Saved[]): void {
    for (const intent of saved) this.#intents.pack(intent);
  }

  #intentOf(message: Message): OpenIntent | undefined {
    const { intentId } = message.record;
    if (intentId === undefined) return undefined;
    const current = trackedBy(message.call);
    if (current?.provisional) return message.provisional ? current : this.#name(current, intentId, message);
    if (current?.summary.intentId === intentId) return current;
    if (message.provisional) return this.#create(intentId, message);
    return this.#intents.find(intentId, message) ?? this.#create(intentId, message);
  }

  #create(intentId: string, message: Message): OpenIntent {
    const { record, call, provisional = false } = message;
    const replay = replayConnection(message);
    // These ids are new by nature, and a look-up for each would cost more than decoding it.
    const isNew = provisional || replay !== undefined || record.method === 'Intent' || record.protocol === 'mcp';
    const elsewhere = (summary: IntentSummary): boolean =>
      !endedLongBefore(summary, message.time) && spansUpstreams(summary, message);
    const stored = isNew
      ? undefined
      : this.#options.findStored(record.protocol ?? 'other', call.connection.upstream, intentId, elsewhere);
    const summary = stored ? (this.#batch.unsaved(stored.intentKey) ?? stored) : createSummary(intentId, record.time);
    // Also when an answer is the first to name the intent, its request says who asked what.
    if (!stored && call.opening) describe(summary, call.opening);
    const open = openIntent(summary, record.protocol, { replay, provisional, restored: stored !== undefined });
    if (!provisional) this.#intents.add(open);
    return open;
  }

  /** An answer has named the task of a first request. */
  #name(open: OpenIntent, taskId: string, message: Message): OpenIntent {
    const from = open.summary;
    const known = this.#intents.find(taskId, message);
    const target = known && isSameWork(known.summary, from) ? known : open;
    const to = target.summary;
    if (target === open) {
      open.provisional = false;
      open.namesake = known && { summary: known.summary, task: known.task };
      to.intentId = taskId;
      this.#intents.add(open);
    } else {
      const formerStart = to.time;
      absorb(to, from);
      this.#options.diagnosis.startMoved(to, formerStart);
      this.#underWay.remove(open);
    }
    to.contextId = message.record.contextId ?? to.contextId;
    this.#batch.joins.push({ from, to });
    return target;
  }

  #raise(raised: Raised[]): void {
    for (const { finding, time, intent: held, from, to, protocol } of raised) {
      const intent = held?.intentKey ? this.#currentSummary(held) : held;
      const record = createRecord('finding', time);
      record.protocol = protocol ?? intent?.protocol;
      record.intentId = intent?.intentId;
      record.contextId = intent?.contextId;
      record.from = from ?? intent?.from;
      record.to = to ?? intent?.to;
      record.findings.push(finding);
      this.note(record, intent);
    }
  }

  /** While a timer held this summary, its intent may have been packed or left memory, and come back as another object. */
  #currentSummary(held: IntentSummary): IntentSummary {
    const key = held.intentKey;
    const open = this.#intents.withKeyOf(held);
    const other = open?.summary ?? this.#batch.unsaved(key) ?? this.#options.readStored(key);
    if (other?.intentId === held.intentId && other.records > held.records) return other;
    // The finding goes to `held`, so an unpacked copy would be out of date.
    if (open) open.summary = held;
    return held;
  }
}

function trackedBy(call: Call): OpenIntent | undefined {
  return call.tracked as OpenIntent | undefined;
}

function follow(call: Call, open: OpenIntent | undefined): void {
  const before = trackedBy(call);
  if (before) before.openCalls -= 1;
  if (open) open.openCalls += 1;
  call.tracked = open;
}

/** The store goes back too far for any finished intent of another upstream to be taken for the same work. */
function endedLongBefore({ state, time, durationMs }: IntentSummary, now: number): boolean {
  return isTerminal(state) && now - (Date.parse(time) + durationMs) > LATE_CALL_MS;
}

function sawStartOf(summary: IntentSummary, record: TrafficRecord): boolean {
  return (
    !summary.incomplete && !record.dropped && (summary.protocol === 'mcp' || STARTING_METHODS.has(summary.method ?? ''))
  );
}

/** A control stream names no agents, but its intent does. */
function nameParties(control: TrafficRecord, { method, from, to }: IntentSummary): void {
  if (method === 'Intent') [control.from, control.to] = control.side === 'client' ? [from, to] : [to, from];
}

/** A first send that ends with no word of a task has failed, unless only the caller or the capture left. */
function settleUnansweredSend(response: TrafficRecord, { summary, provisional }: OpenIntent): void {
  // Any other error says nothing of a task that began before the capture.
  const lostTask = response.error?.reason === 'TASK_NOT_FOUND' && STARTING_METHODS.has(summary.method ?? '');
  const unanswered = provisional || (summary.records === 1 && (summary.state === 'submitted' || lostTask));
  if (response.state !== undefined || !unanswered) return;
  const { error, status = 0 } = response;
  response.state = status >= 400 || (error && error.reason !== 'CLIENT_CLOSED') ? 'failed' : 'unknown';
}

/** A task can be seen before its first request is answered, as by a webhook, and a send can be retried. */
function isSameWork(known: IntentSummary, sent: IntentSummary): boolean {
  return !STARTING_METHODS.has(known.method ?? '') || known.messageId === sent.messageId || !isTerminal(known.state);
}
