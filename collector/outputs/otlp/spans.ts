import { createHash } from 'node:crypto';
import {
  type Attributes,
  ROOT_CONTEXT,
  type Span,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  trace,
  type Tracer,
} from '@opentelemetry/api';
import { RandomIdGenerator } from '@opentelemetry/sdk-trace';
import { LRUCache } from 'lru-cache';
import type { Entry, ExchangeHandle } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { isActive } from '../../model/states.ts';
import { traceParentOf } from '../../model/trace.ts';
import * as conventions from './conventions.ts';

const MAX_OPEN_SPANS = 10_000;
const REMEMBERED = 2000;
/** Shorter ids, such as `msg-1`, come round again. */
const SHORTEST_UNIQUE_ID = 16;

interface OpenSpan extends conventions.Seen {
  span: Span;
  startedAt: number;
  upstream: string | undefined;
  intent: IntentSummary | undefined;
  errorMessage?: string;
}

/** Gives a span without a traceparent its intent's trace id, so that one task is one trace, on every sidecar. */
export class IntentIds {
  readonly #random = new RandomIdGenerator();
  intent: IntentSummary | undefined;

  generateSpanId(): string {
    return this.#random.generateSpanId();
  }

  generateTraceId(): string {
    if (!this.intent) return this.#random.generateTraceId();
    const { messageId, intentId, replayOf, time, source, traceId } = this.intent;
    if (traceId !== undefined && replayOf === undefined) return traceId;
    const id = messageId ?? intentId;
    const shared = id.length >= SHORTEST_UNIQUE_ID && replayOf === undefined && this.intent.protocol !== 'mcp';
    return createHash('sha256')
      .update(shared ? id : `${id} ${time} ${source ?? ''}`)
      .digest('hex')
      .slice(0, 32);
  }
}

/** Makes one span of each call, from its request to the end of its answer or stream. */
export class SpanMaker {
  readonly #tracer: Tracer;
  readonly #ids: IntentIds;
  readonly #payloads: boolean;
  /** An MCP call goes by its intent, since its answer can come on another exchange. */
  readonly #open = new LRUCache<ExchangeHandle | IntentSummary, OpenSpan>({
    max: MAX_OPEN_SPANS,
    dispose: ({ span }, _, reason) => {
      if (reason !== 'delete') abandon(span);
    },
  });
  readonly #latest = new WeakMap<IntentSummary, Span>();
  readonly #inbound = new LRUCache<string, SpanContext>({ max: REMEMBERED });
  readonly #cards = new LRUCache<string, Attributes>({ max: REMEMBERED });

  constructor(tracer: Tracer, ids: IntentIds, payloads: boolean) {
    this.#tracer = tracer;
    this.#ids = ids;
    this.#payloads = payloads;
  }

  add({ record, exchange, intent }: Entry): void {
    if (record.protocol === 'other') return;
    if (record.type === 'request' && exchange && record.method !== 'session/listen') {
      const isMcpWork = intent && record.protocol === 'mcp' && record.state === 'submitted';
      this.#open.set(isMcpWork ? intent : exchange, this.#start(record, intent));
    }
    const ownKey = exchange && this.#open.has(exchange) ? exchange : undefined;
    const intentKey = intent && this.#open.has(intent) ? intent : undefined;
    if (ownKey) this.#advance(ownKey, record, intent, record.type === 'response');
    // Progress and questions keep an MCP call open. So does the acknowledgement of the older transport.
    if (intentKey) this.#advance(intentKey, record, intent, endsMcpCall(record, ownKey !== undefined));
    if (!ownKey && !intentKey && record.findings.length > 0) this.#addLoneFindings(record, intent);
  }

  /** Ends the spans of calls that are still open. */
  close(): void {
    for (const { span } of this.#open.values()) abandon(span);
    this.#open.clear();
  }

  #start(request: TrafficRecord, intent: IntentSummary | undefined): OpenSpan {
    const { upstream, during, direction } = request;
    // An exact replay repeats the original's traceparent, but is no part of that trace.
    const parent = request.replayOf === undefined ? traceParentOf(request) : undefined;
    const remote = parent && {
      traceId: parent.traceId,
      spanId: parent.spanId,
      traceFlags: parent.flags,
      isRemote: true,
    };
    const guessed = !parent && during !== undefined ? this.#inbound.get(conventions.clip(during) ?? '') : undefined;
    const startedAt = Date.parse(request.time);
    this.#ids.intent = intent;
    const span = this.#tracer.startSpan(
      conventions.spanName(request),
      {
        kind: direction === 'outbound' ? SpanKind.CLIENT : SpanKind.SERVER,
        startTime: new Date(startedAt),
        attributes: conventions.openingAttributes(request, this.#cards.get(upstream ?? '')),
        // A link, since a parent could not be marked as a guess.
        links: guessed && [{ context: guessed, attributes: conventions.GUESSED_PARENT }],
      },
      remote ? trace.setSpanContext(ROOT_CONTEXT, remote) : ROOT_CONTEXT,
    );
    return { span, startedAt, upstream, intent: undefined, states: new Set(), isTask: false };
  }

  #advance(
    key: ExchangeHandle | IntentSummary,
    record: TrafficRecord,
    intent: IntentSummary | undefined,
    ends: boolean,
  ): void {
    const open = this.#open.get(key);
    if (!open) return;
    const { span } = open;
    const { state, type, intentId, error } = record;
    if (intent && (intent !== open.intent || intentId !== open.intentId)) {
      this.#latest.set(intent, span);
      if (record.direction !== 'outbound') this.#inbound.set(conventions.clip(intentId) ?? '', span.spanContext());
    }
    open.intent = intent;
    open.intentId = intentId ?? open.intentId;
    open.contextId = record.contextId ?? open.contextId;
    open.isTask ||= conventions.namesTask(record);
    // The text of a tool's error is its result.
    if (error && (this.#payloads || error.reason !== 'tool_error')) open.errorMessage = conventions.clip(error.message);
    if (state !== undefined && type !== 'request') {
      if (state !== open.state) span.addEvent(conventions.STATE_EVENT, { state }, new Date(record.time));
      open.states.add(state);
      open.state = state;
    }
    addFindings(span, record);
    if (this.#payloads)
      span.setAttributes(conventions.payloadAttributes(record, type === 'request' ? 'request' : 'answer'));
    if (!ends) return;
    this.#open.delete(key);
    this.#end(open, record);
  }

  #end(open: OpenSpan, last: TrafficRecord): void {
    const { span, startedAt, upstream } = open;
    const card = conventions.cardAttributes(last);
    if (card && upstream !== undefined) this.#cards.set(upstream, card);
    span.setAttributes(conventions.closingAttributes(last, open));
    if (conventions.errorType(last, open) !== undefined)
      span.setStatus({ code: SpanStatusCode.ERROR, message: open.errorMessage });
    const endedAt = Math.max(Date.parse(last.time), startedAt + (last.durationMs ?? 0));
    span.end([Math.floor(endedAt / 1000), Math.round((endedAt % 1000) * 1e6)]);
  }

  /** Findings raised by time or by a closed connection belong to no call. */
  #addLoneFindings(record: TrafficRecord, intent: IntentSummary | undefined): void {
    const latest = intent && this.#latest.get(intent);
    if (latest?.isRecording()) {
      addFindings(latest, record);
      return;
    }
    const time = new Date(record.time);
    const attributes = { 'a2a_debugger.intent.id': conventions.clip(record.intentId) };
    this.#ids.intent = intent;
    const parent = latest ? trace.setSpan(ROOT_CONTEXT, latest) : ROOT_CONTEXT;
    const span = this.#tracer.startSpan(conventions.FINDING_EVENT, { startTime: time, attributes }, parent);
    addFindings(span, record);
    span.end(time);
  }
}

function endsMcpCall({ type, state, status }: TrafficRecord, isAside: boolean): boolean {
  const settled = state !== undefined && !isActive(state) && state !== 'input-required';
  return settled || (type === 'response' && status !== 202 && !isAside);
}

function addFindings(span: Span, { findings, time }: TrafficRecord): void {
  for (const finding of findings)
    span.addEvent(conventions.FINDING_EVENT, conventions.findingAttributes(finding), new Date(time));
}

function abandon(span: Span): void {
  span.setAttribute('a2a_debugger.ended', 'capture-ended').end();
}
