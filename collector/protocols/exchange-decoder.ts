import { messageOf } from '../model/errors.ts';
import type { Limits } from '../model/limits.ts';
import { createRecord, type HttpDetails, type RecordType } from '../model/record.ts';
import { formatSize } from '../model/units.ts';
import { BodyCollector } from '../wire/body-collector.ts';
import { decompress } from '../wire/compression.ts';
import { NO_BODY } from '../wire/events.ts';
import type { Body, EndEvent, ItemEvent, RequestEvent, ResponseEvent, Side } from '../wire/events.ts';
import { isGrpc } from '../wire/grpc.ts';
import { headerValue, parseHead, parseHeaders, pathOf, type Head } from '../wire/head.ts';
import { WireSink } from '../wire/sink.ts';
import { isEventStream, parseEvent, SseSplitter } from '../wire/sse.ts';
import type { Call, Codec, Dialogue, Message } from './codec.ts';
import { Content } from './content.ts';
import { maskMessage } from './mask-message.ts';
import type { CallMasker } from './masking/masker.ts';
import { otherDialogue } from './other.ts';
import { partiesOf } from './parties.ts';
import { transportError } from './transport-error.ts';

const LARGE_REQUEST_BYTES = 64 * 1024;

export interface DecoderContext {
  codecs: readonly Codec[];
  limits: Limits;
  source?: string;
  emit: (message: Message) => void;
}

/** Decodes the events of one exchange into messages, through the dialogue of the codec that takes it. */
export class ExchangeDecoder {
  readonly #context: DecoderContext;
  readonly #masker: CallMasker;
  readonly #call: Call;
  readonly #dialogue: Dialogue;
  readonly #requestHttp: HttpDetails;
  readonly #requestChange: string | undefined;
  #responseHttp: HttpDetails | undefined;
  #responseChange: string | undefined;
  /** The body of an answer, kept for the exchange's end. */
  #answer: Pick<ItemEvent, 'body' | 'compressed'> | undefined;
  /** What the latest message said of the intent, which the next one inherits. */
  #intentId: string | undefined;
  #contextId: string | undefined;
  #provisional: boolean | undefined;

  constructor(context: DecoderContext, masker: CallMasker, event: RequestEvent, request: Head) {
    this.#context = context;
    this.#masker = masker;
    this.#requestChange = event.changed;
    const call: Call = (this.#call = {
      handle: { id: 0 },
      connection: event.connection,
      startedAt: event.time,
      request,
      path: pathOf(request.target),
      grpc: isGrpc(headerValue(request.headers, 'content-type')),
      response: undefined,
      respondedAt: undefined,
      streamed: false,
      items: 0,
      opening: undefined,
      tracked: undefined,
    });
    // Heads come first, so that the masker knows their credentials when a body repeats them.
    const path = masker.target(request.target);
    const headers = masker.headers(request.headers);
    const content = this.#content(request, event);
    const dialogue = (this.#dialogue = recognise(context.codecs, call, content));
    const shown = dialogue.publicHeaders ? masker.headers(request.headers, dialogue.publicHeaders) : headers;
    const shownPath = dialogue.method === 'PushNotification' ? masker.webhookUrl(path) : path;
    this.#requestHttp = { version: request.version, method: request.method, path: shownPath, headers: shown };
    if (!call.grpc || dialogue.shape === 'duplex') this.#request(content, event.body);
  }

  response(event: ResponseEvent): void {
    const call = this.#call;
    const head = (call.response = parseHead(event.head));
    const events = isEventStream(headerValue(head.headers, 'content-type'));
    call.respondedAt = event.time;
    call.streamed = call.grpc ? (this.#dialogue.shape ?? 'unary') !== 'unary' : events;
    this.#responseChange = event.changed;
    this.#responseHttp = {
      version: head.version,
      headers: this.#masker.headers(head.headers, this.#dialogue.publicHeaders),
    };
    if (event.body.size === 0 && !event.body.cut) return;
    const content = events ? this.#content(head, event) : undefined;
    if (content?.bytes.length) this.#splitGatheredStream(event, content.bytes);
    else this.#answer = event;
  }

  item(event: ItemEvent): void {
    const { grpc, opening, streamed, request, response } = this.#call;
    if (this.#dialogue.protocol === 'other') return;
    if (!grpc) this.#serverSentEvent(event);
    else if (event.side === 'server' && !streamed) this.#answer = event;
    else {
      const content = this.#content(event.side === 'client' ? request : response, event);
      if (!opening && event.side === 'client') this.#request(content, event.body);
      else this.#item(event, content);
    }
  }

  end(event: EndEvent): void {
    const call = this.#call;
    const body = this.#answer?.body ?? NO_BODY;
    const content = this.#content(call.response, this.#answer ?? { body });
    const message = this.#reply('response', event.time, 'server', content, body);
    const { record } = message;
    if (event.trailers !== undefined) call.trailers = parseHeaders(event.trailers);
    if (call.trailers && this.#responseHttp) {
      this.#responseHttp.trailers = this.#masker.headers(call.trailers, this.#dialogue.publicHeaders);
    }
    if (call.grpc) call.trailers ??= call.response?.headers;
    // The tap itself answers an HTTP/1.1 caller whose upstream is down.
    record.status =
      call.response?.status ?? (event.outcome === 'upstream-down' && call.request.version !== '2' ? 502 : undefined);
    record.durationMs = Math.round(Math.max(0, event.time - call.startedAt) * 100) / 100;
    record.http = this.#responseHttp;
    const error = transportError(call, event);
    if (error) record.error = error;
    if (event.outcome !== 'complete') record.ended = event.outcome;
    if (event.outcome === 'capture-ended') record.message = event.detail;
    if (event.dropped) record.dropped = event.dropped;
    if (this.#responseChange) record.changed = this.#responseChange;
    this.#decode(message, content, 'response', 'server');
  }

  #request(content: Content, body: Body): void {
    const { connection, startedAt } = this.#call;
    const message = this.#message('request', startedAt, content, body);
    const { record } = message;
    ({ from: record.from, to: record.to } = partiesOf(connection));
    record.upstream = connection.upstream;
    record.client = connection.client;
    record.http = this.#requestHttp;
    if (this.#requestChange) record.changed = this.#requestChange;
    this.#call.opening = record;
    this.#decode(message, content, 'request', 'client');
    if (content.bytes.length > LARGE_REQUEST_BYTES) this.#forgetRequestBody();
  }

  #serverSentEvent(event: ItemEvent): void {
    const { name, data, stray } = parseEvent(event.body.bytes);
    const bytes = data ?? stray;
    if (!bytes?.length) return;
    const unfinished = event.body.cut === 'closed';
    // Clients never see such an event, so it must not count towards the intent's state.
    const ignored = unfinished ? 'the stream ended inside this event' : !data && 'the event has no "data:" line';
    const content = new Content(
      bytes,
      this.#masker,
      this.#context.limits.jsonDepth,
      ignored || this.#cutReason(event.body),
    );
    content.eventName = name;
    this.#item(event, content, ignored || (stray && 'the event has lines that are not SSE fields'));
  }

  /** A stream that could not be split as it passed, such as one from a HAR file. */
  #splitGatheredStream({ exchange, time }: ResponseEvent, bytes: Buffer): void {
    const collector = new BodyCollector(new WireSink(this.#context.limits, () => undefined));
    const splitter = new SseSplitter(collector, (body) =>
      this.item({ kind: 'item', exchange, time, side: 'server', body }),
    );
    splitter.push(bytes);
    splitter.finish();
  }

  #item({ time, side, body }: ItemEvent, content: Content, misframed?: string): void {
    const call = this.#call;
    const message = this.#reply('event', time, side, content, body);
    if (call.items++ === 0) this.#forgetRequestBody();
    message.record.side = side;
    message.misframed = misframed;
    this.#decode(message, content, 'item', side);
  }

  /** A call can stay open for hours, outside the capture budget. */
  #forgetRequestBody(): void {
    const call = this.#call;
    call.opening &&= { ...call.opening, payload: undefined, text: undefined };
  }

  /** Any message after the request. */
  #reply(type: RecordType, time: number, side: Side, content: Content, body: Body): Message {
    if (!this.#call.opening) this.#request(this.#content(undefined, { body: NO_BODY }), NO_BODY);
    const { from, to } = this.#call.opening ?? {};
    const message = this.#message(type, time, content, body);
    message.record.from = side === 'client' ? from : to;
    message.record.to = side === 'client' ? to : from;
    return message;
  }

  #message(type: RecordType, time: number, content: Content, body: Body): Message {
    const call = this.#call;
    const dialogue = this.#dialogue;
    const record = createRecord(type, time);
    record.source = this.#context.source;
    record.protocol = dialogue.protocol;
    record.version = dialogue.version;
    record.transport = dialogue.transport;
    record.method = dialogue.method;
    record.intentId = this.#intentId;
    record.contextId = this.#contextId;
    record.direction = call.connection.direction;
    record.size = body.size || undefined;
    if (call.connection.replayOf !== undefined) record.replayOf = call.connection.replayOf;
    const keepsBody = dialogue.protocol !== 'other';
    if (keepsBody && body.cut) record.cut = true;
    const raw = keepsBody && content.bytes.length > 0 ? content.bytes : undefined;
    return {
      record,
      exchange: call.handle,
      intent: undefined,
      advanced: undefined,
      payloadJson: undefined,
      searchable: undefined,
      raw,
      call,
      time,
      wire: undefined,
      provisional: this.#provisional,
    };
  }

  #decode(message: Message, content: Content, step: 'request' | 'item' | 'response', side: Side): void {
    const { record } = message;
    try {
      this.#dialogue[step](message, content, side);
    } catch (error) {
      record.unreadable = content.fault ?? messageOf(error);
    }
    if (content.fault !== undefined && record.protocol !== 'other') record.unreadable ??= content.fault;
    message.wire ??= content.parsed;
    maskMessage(message, content, this.#masker);
    this.#intentId = record.intentId;
    this.#contextId = record.contextId;
    this.#provisional = message.provisional;
    this.#context.emit(message);
  }

  #content(head: Head | undefined, { body, compressed }: Pick<ItemEvent, 'body' | 'compressed'>): Content {
    const { bodyBytes, jsonDepth } = this.#context.limits;
    const headers = body.bytes.length > 0 ? (head?.headers ?? []) : [];
    const encoding = compressed
      ? (headerValue(headers, 'grpc-encoding') ?? 'gzip')
      : headerValue(headers, 'content-encoding');
    try {
      const bytes = encoding === undefined ? body.bytes : decompress(body.bytes, encoding, bodyBytes);
      return new Content(bytes, this.#masker, jsonDepth, this.#cutReason(body));
    } catch (error) {
      // Compressed bytes cannot be searched for credentials, so none are kept.
      return new Content(NO_BODY.bytes, this.#masker, jsonDepth, this.#cutReason(body) ?? messageOf(error));
    }
  }

  #cutReason({ cut, size }: Body): string | undefined {
    if (cut === undefined) return undefined;
    if (cut === 'unsaved') return 'the HAR file does not hold this body';
    if (cut === 'closed') return `the body was cut off after ${formatSize(size)}`;
    const limit =
      cut === 'limit'
        ? `passes ${formatSize(this.#context.limits.bodyBytes)} (--max-body)`
        : 'did not fit the capture budget (--budget)';
    return `the body of ${formatSize(size)} ${limit}, so only its start is kept`;
  }
}

function recognise(codecs: readonly Codec[], call: Call, content: Content): Dialogue {
  for (const codec of codecs) {
    const dialogue = codec.open(call, content);
    if (dialogue) return dialogue;
  }
  return otherDialogue(call);
}
