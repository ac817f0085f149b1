import type { Outcome } from '../model/record.ts';
import type { Side } from './events.ts';
import { ExchangeRecorder, type ReaderContext } from './exchange.ts';
import { Http1Framer, requestBodyLength, type BodyLength, type Http1Head } from './http1-framer.ts';
import { hostChange, notify, type Forwarding, type VersionReader } from './reader.ts';

const HOST_LINE = /(\nhost:[ \t]*)([^\r\n]*)/i;
/** An answer of such a type and of no stated length may never end, so it is not held. */
const STREAMED_TYPE = /stream|ndjson|jsonl|json-seq|multipart/i;
const MAX_HELD_BYTES = 1024 * 1024;
/** Far above any real pipeline; it bounds a caller whose requests are never answered. */
const MAX_UNANSWERED = 1024;

interface Pending {
  recorder: ExchangeRecorder;
  request: Http1Head;
  /** Its answer may be replaced. */
  hold: boolean;
}

/** What follows a protocol switch. `upgraded` is the exchange whose answer comes as HTTP/2 stream 1. */
export type OnSwitch = (upgraded?: ExchangeRecorder) => void;

/** Pairs HTTP/1.1 requests with their answers, in order. */
export class Http1Reader implements VersionReader {
  readonly #context: ReaderContext;
  readonly #forwarding: Forwarding | undefined;
  readonly #onSwitch: OnSwitch;
  readonly #framers: Record<Side, Http1Framer>;
  readonly #unanswered: Pending[] = [];
  /** The exchange whose request is still arriving. */
  #sending: Pending | undefined;
  #interim = false;
  #stopped = false;
  /** Bytes withheld from the other side, and what to send in their place. */
  readonly #withheld: Record<Side, Buffer[]> = { client: [], server: [] };
  #replacement: Buffer | undefined;
  #heldAnswer: { head: Http1Head; pieces: Buffer[]; bytes: number } | undefined;
  /** What was left of the chunk in which the protocol switched. */
  rest: Buffer | undefined;

  constructor(context: ReaderContext, forwarding: Forwarding | undefined, onSwitch: OnSwitch) {
    this.#context = context;
    this.#forwarding = forwarding;
    this.#onSwitch = onSwitch;
    const { headerBytes } = context.sink.limits;
    this.#framers = {
      client: new Http1Framer('client', headerBytes, {
        head: (head) => this.#requestHead(head),
        data: (chunk) => this.#sending?.recorder.data('client', chunk),
        end: () => this.#requestEnd(),
        fail: (reason) => this.#fail('client', reason),
      }),
      server: new Http1Framer('server', headerBytes, {
        head: (head) => this.#responseHead(head),
        data: (chunk) => this.#responseData(chunk),
        end: (trailers) => this.#responseEnd(trailers),
        fail: (reason) => this.#fail('server', reason),
      }),
    };
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  get idle(): boolean {
    return !this.#stopped && this.#unanswered.length === 0 && this.#framers.client.betweenMessages;
  }

  /** The method of the first request that awaits an answer, and whether all of that request has come. */
  get waiting(): { method: string; whole: boolean } | undefined {
    const [first] = this.#unanswered;
    return first && { method: first.request.method, whole: first !== this.#sending };
  }

  edits(side: Side): boolean {
    if (this.#stopped) return false;
    if (side === 'client') return this.#forwarding?.host !== undefined;
    return this.#withheld.server.length > 0 || this.#unanswered.some(({ hold }) => hold);
  }

  read(side: Side, chunk: Buffer, forward: boolean): void {
    const framer = this.#framers[side];
    let offset = 0;
    while (offset < chunk.length && !this.#stopped) {
      const start = offset;
      offset = framer.step(chunk, start);
      if (forward) this.#pass(side, chunk.subarray(start, offset));
    }
    if (!this.#stopped) return;
    this.#flush('client');
    this.#flush('server');
    if (offset === chunk.length) return;
    this.rest = chunk.subarray(offset);
    if (forward) this.#forwarding?.write(side, this.rest);
  }

  closed(side: Side, orderly: boolean): void {
    if (side === 'server') {
      if (orderly && this.#framers.server.endsAtClose) this.#responseEnd();
      this.#releaseAnswer();
    } else for (const { recorder } of this.#unanswered) recorder.callerClosed();
    this.#flush(side);
  }

  finish(outcome: Outcome, detail?: string): void {
    this.#stop(outcome, detail);
    this.#flush('client');
    this.#flush('server');
  }

  /** In the middle of a read, what is withheld must wait for the piece being read. */
  #stop(outcome: Outcome, detail?: string): void {
    this.#releaseAnswer();
    this.#sending?.recorder.end(outcome, detail);
    for (const { recorder } of this.#unanswered.splice(0)) recorder.end(outcome, detail);
    this.#stopped = true;
  }

  #pass(side: Side, piece: Buffer): void {
    this.#withheld[side].push(piece);
    const framer = this.#framers[side];
    const unfinishedHead = framer.inHead && !framer.betweenMessages;
    const holding = side === 'server' && this.#heldAnswer !== undefined;
    if (this.#stopped || !(unfinishedHead || holding)) this.#flush(side);
  }

  #flush(side: Side): void {
    const pieces = this.#withheld[side].splice(0);
    for (const piece of this.#replacement ? [this.#replacement] : pieces) this.#forwarding?.write(side, piece);
    this.#replacement = undefined;
  }

  #requestHead(head: Http1Head): BodyLength {
    if (this.#unanswered.length === MAX_UNANSWERED) {
      this.#fail('client', `more than ${MAX_UNANSWERED} pipelined requests await an answer`);
      return 'until-close';
    }
    const host = this.#forwarding?.host;
    const [, , sent] = (host !== undefined && HOST_LINE.exec(head.text)) || [];
    if (host !== undefined && sent !== undefined && sent !== host) {
      head.text = head.text.replace(HOST_LINE, (_line, name: string) => name + host);
      head.sentHost = sent;
      head.changed = hostChange('Host', sent, host);
      this.#replacement = Buffer.from(head.text, 'latin1');
    }
    this.#sending = { recorder: new ExchangeRecorder(this.#context, head), request: head, hold: false };
    this.#unanswered.push(this.#sending);
    return requestBodyLength(head);
  }

  #requestEnd(): void {
    const pending = this.#sending;
    if (!pending) return;
    this.#sending = undefined;
    const body = pending.recorder.requestEnded();
    const unstarted = pending !== this.#unanswered[0] || this.#framers.server.betweenMessages;
    pending.hold = unstarted && this.#forwarding?.answers?.wants(pending.request, body) === true;
  }

  #responseHead(head: Http1Head): BodyLength {
    const { status } = head;
    const [pending] = this.#unanswered;
    this.#interim = status < 200;
    if (pending && (status === 101 || (pending.request.method === 'CONNECT' && status >= 200 && status < 300))) {
      this.#switchProtocols(pending, head);
      return 0;
    }
    if (this.#interim) return 0;
    const empty = pending?.request.method === 'HEAD' || status === 204 || status === 304;
    if (pending?.hold && !empty && mayBeHeld(head)) this.#heldAnswer = { head, pieces: [], bytes: 0 };
    else pending?.recorder.responseStarted(head);
    if (empty) return 0;
    return head.chunked ? 'chunked' : (head.length ?? 'until-close');
  }

  #responseData(chunk: Buffer): void {
    const held = this.#heldAnswer;
    if (!held) return this.#unanswered[0]?.recorder.data('server', chunk);
    held.pieces.push(chunk);
    held.bytes += chunk.length;
    if (held.bytes > MAX_HELD_BYTES) this.#releaseAnswer();
  }

  #responseEnd(trailers?: string): void {
    if (this.#interim) return;
    const held = this.#heldAnswer;
    const replacement = held && this.#forwarding?.answers?.replace(held.head, Buffer.concat(held.pieces));
    if (held && replacement) {
      held.head.changed = replacement.changed;
      this.#replacement = replacement.message;
    }
    this.#releaseAnswer();
    this.#unanswered.shift()?.recorder.responseEnded(trailers);
  }

  /** Stops holding an answer, and records what there is of it. */
  #releaseAnswer(): void {
    const held = this.#heldAnswer;
    const recorder = this.#unanswered[0]?.recorder;
    this.#heldAnswer = undefined;
    if (!held || !recorder) return;
    recorder.responseStarted(held.head);
    for (const piece of held.pieces) recorder.data('server', piece);
  }

  #switchProtocols({ recorder }: Pending, head: Http1Head): void {
    const toHttp2 = head.status === 101 && head.upgrade?.toLowerCase() === 'h2c';
    this.#unanswered.shift();
    this.#sending = undefined;
    this.#interim = true;
    if (!toHttp2) {
      recorder.responseStarted(head);
      recorder.responseEnded();
      recorder.end('complete');
    }
    this.#stop('capture-ended', 'the connection switched protocols');
    this.#onSwitch(toHttp2 ? recorder : undefined);
  }

  #fail(side: Side, reason: string): void {
    notify(this.#context, 'unparsed', side, reason);
    this.#stop('capture-ended', reason);
  }
}

function mayBeHeld({ status, length, contentType = '' }: Http1Head): boolean {
  return status === 200 && (length !== undefined || !STREAMED_TYPE.test(contentType));
}
