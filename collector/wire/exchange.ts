import type { Outcome } from '../model/record.ts';
import { BodyCollector } from './body-collector.ts';
import { InflatingSplitter, inflatesAsItPasses } from './compression.ts';
import { NO_BODY, type Body, type Connection, type Side } from './events.ts';
import { GrpcSplitter, isGrpc } from './grpc.ts';
import type { ItemSplitter } from './items.ts';
import type { WireSink } from './sink.ts';
import { isEventStream, SseSplitter } from './sse.ts';

/** A caller that half-closes and still listens does so as soon as it has sent its request. */
const HALF_CLOSE_MS = 250;

/** A head, with the fields that decide how its body is read. */
export interface FramedHead {
  text: string;
  contentType?: string;
  contentEncoding?: string;
  /** What the tap changed in this message. */
  changed?: string;
}

/** What the readers of one connection share. */
export interface ReaderContext {
  sink: WireSink;
  connection: Connection;
  /** The time of the bytes being read. */
  now: number;
}

interface Half {
  head: FramedHead;
  body: BodyCollector;
  splitter?: ItemSplitter;
  /** Its `request` or `response` event has gone out. */
  announced: boolean;
  items: number;
}

/** Turns the parts of one exchange, in any HTTP version, into its events, and sheds it when the budget is short. */
export class ExchangeRecorder {
  readonly #context: ReaderContext;
  readonly #id: number;
  readonly #startedAt: number;
  readonly #request: Half;
  #response: Half | undefined;
  #requestEndedAt = Infinity;
  #respondedAt = 0;
  #abandoned = false;
  #responseEnded = false;
  #trailers: string | undefined;
  #droppedItems = 0;
  /** Ended or shed: nothing more is emitted. */
  #over = false;

  constructor(context: ReaderContext, head: FramedHead) {
    this.#context = context;
    this.#id = context.sink.nextId();
    this.#startedAt = context.now;
    this.#request = this.#openHalf('client', head);
    if (!context.sink.admitting) this.#shed();
    else if (this.#request.splitter) this.#announceRequest(NO_BODY);
  }

  data(side: Side, chunk: Buffer): void {
    const half = side === 'client' ? this.#request : this.#response;
    if (this.#over || !half) return;
    if (half.splitter) half.splitter.push(chunk);
    else if (!half.announced) half.body.append(chunk);
    if (side === 'client' && !half.announced && half.body.overBudget) this.#shed();
  }

  /** Returns the request's body, when it has one that was kept. */
  requestEnded(): Body {
    if (this.#over || this.#request.announced) return NO_BODY;
    const body = this.#request.body.take();
    this.#requestEndedAt = this.#context.now;
    this.#announceRequest(body);
    if (this.#responseEnded) this.end('complete');
    return body;
  }

  responseStarted(head: FramedHead): void {
    if (this.#over) return;
    this.#response = this.#openHalf('server', head);
    this.#respondedAt = this.#context.now;
    if (this.#response.splitter && this.#request.announced) this.#announceResponse(this.#response, NO_BODY);
  }

  /** An answer can overtake its request's body, and then waits for it. */
  responseEnded(trailers?: string): void {
    this.#responseEnded = true;
    this.#trailers = trailers;
    if (this.#request.announced) this.end('complete');
  }

  /** The caller sent FIN. If it had been waiting, it has given up, even where the agent goes on to answer. */
  callerClosed(): void {
    this.#abandoned ||= this.#context.now - this.#requestEndedAt > HALF_CLOSE_MS;
  }

  end(outcome: Outcome, detail?: string): void {
    if (this.#over) return;
    this.#announceRest();
    this.#request.splitter?.finish();
    this.#response?.splitter?.finish();
    this.#over = true;
    const answered = this.#abandoned ? 'client-closed' : 'complete';
    this.#context.sink.emit({
      kind: 'end',
      exchange: this.#id,
      time: this.#context.now,
      outcome: this.#responseEnded ? answered : outcome,
      detail: this.#responseEnded ? undefined : detail,
      trailers: this.#trailers,
      dropped: this.#droppedItems || undefined,
    });
  }

  #openHalf(side: Side, head: FramedHead): Half {
    const { sink } = this.#context;
    const half: Half = { head, body: new BodyCollector(sink), splitter: undefined, announced: false, items: 0 };
    const { contentType, contentEncoding = 'identity' } = head;
    if (isGrpc(contentType)) {
      half.splitter = new GrpcSplitter(half.body, (body, compressed) => this.#item(side, half, body, compressed));
    } else if (side === 'server' && isEventStream(contentType)) {
      // In any other encoding the stream is gathered whole, and split when it ends.
      const events = new SseSplitter(half.body, (body) => this.#item(side, half, body));
      if (contentEncoding === 'identity') half.splitter = events;
      else if (inflatesAsItPasses(contentEncoding)) {
        half.splitter = new InflatingSplitter(events, sink.limits.bodyBytes, () => {
          this.end('capture-ended', 'the stream does not decompress, or expands past --max-body');
        });
      }
    }
    return half;
  }

  #item(side: Side, half: Half, body: Body, compressed?: boolean): void {
    if (this.#over) return;
    const { sink, now } = this.#context;
    this.#announceRest();
    // The first gRPC message of each side is the request or the answer itself.
    const essential = half.items++ === 0 && half.splitter instanceof GrpcSplitter;
    if (essential || (sink.admitting && body.cut !== 'budget')) {
      sink.emit({ kind: 'item', exchange: this.#id, time: now, side, body, compressed });
    } else {
      this.#droppedItems += 1;
      sink.shedItems += 1;
    }
  }

  #announceRest(): void {
    const response = this.#response;
    if (!this.#request.announced) this.#announceRequest(this.#request.body.take(true));
    if (response && !response.announced) {
      this.#announceResponse(response, response.splitter ? NO_BODY : response.body.take(!this.#responseEnded));
    }
  }

  #announceRequest(body: Body): void {
    const { sink, connection } = this.#context;
    const { text, changed } = this.#request.head;
    this.#request.announced = true;
    sink.emit({ kind: 'request', exchange: this.#id, time: this.#startedAt, connection, head: text, body, changed });
  }

  #announceResponse(response: Half, body: Body): void {
    const { text, changed } = response.head;
    response.announced = true;
    this.#context.sink.emit({
      kind: 'response',
      exchange: this.#id,
      time: this.#respondedAt,
      head: text,
      body,
      changed,
    });
  }

  #shed(): void {
    this.#request.body.take();
    this.#response?.body.take();
    this.#over = true;
    this.#context.sink.shedExchanges += 1;
  }
}
