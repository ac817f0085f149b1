import type { Entry } from '../model/batch.ts';
import type { IntentSummary } from '../model/intent.ts';
import type { Limits } from '../model/limits.ts';
import type { Header, Outcome, TrafficRecord } from '../model/record.ts';
import type { Capture, Flushed } from '../pipeline/capture.ts';
import type { Connection, Side } from '../wire/events.ts';
import { ExchangeRecorder, type FramedHead, type ReaderContext } from '../wire/exchange.ts';
import { formatHeaders, formatRequestHead, formatResponseHead, headerValue } from '../wire/head.ts';
import { WireSink } from '../wire/sink.ts';
import type { OutgoingCall } from './call.ts';

/** Where a sender tells what it sent and received. Whatever comes after the end is ignored. */
export interface Tape {
  request(headers: Header[]): void;
  data(side: Side, chunk: Buffer): void;
  requestEnded(): void;
  response(status: number, headers: Header[]): void;
  responseEnded(trailers?: Header[]): void;
  end(outcome: Outcome, detail?: string): void;
}

/** Captures replays like any other traffic, and hands each its own records as they are stored. */
export class Recorder {
  readonly #capture: Capture;
  readonly #sink: WireSink;
  readonly #onStored: (flushed: Flushed) => void;

  constructor(capture: Capture, limits: Limits, onStored: (flushed: Flushed) => void) {
    this.#capture = capture;
    this.#onStored = onStored;
    // Replays are few, and an answer that was shed could not be compared.
    this.#sink = new WireSink({ ...limits, budgetBytes: Infinity }, (event) => capture.accept(event));
  }

  /** All calls of one replay share an id, which keeps its intent apart from any other of the same name. */
  nextConnectionId(): number {
    return this.#sink.nextId();
  }

  tape(call: OutgoingCall, connection: Connection, onEntries: (entries: Entry[]) => void): Tape {
    const context: ReaderContext = { sink: this.#sink, connection, now: 0 };
    const version = call.carrier === 'http1' ? '1.1' : '2';
    let exchange: ExchangeRecorder | undefined;
    const step =
      <Arguments extends unknown[]>(action: (...values: Arguments) => unknown) =>
      (...values: Arguments): void => {
        context.now = performance.timeOrigin + performance.now();
        action(...values);
        const entries = this.#flush();
        if (entries.length > 0) onEntries(entries);
      };
    return {
      request: step((headers) => {
        exchange = new ExchangeRecorder(
          context,
          framedHead(formatRequestHead(call.method, call.path, version, headers), headers),
        );
      }),
      data: step((side, chunk) => exchange?.data(side, chunk)),
      requestEnded: step(() => exchange?.requestEnded()),
      response: step((status, headers) =>
        exchange?.responseStarted(framedHead(formatResponseHead(status, version, headers), headers)),
      ),
      responseEnded: step((trailers) => exchange?.responseEnded(trailers && formatHeaders(trailers))),
      end: step((outcome, detail) => exchange?.end(outcome, detail)),
    };
  }

  note(record: TrafficRecord, intent: IntentSummary | undefined): void {
    this.#capture.note(record, intent);
    this.#flush();
  }

  #flush(): Entry[] {
    const flushed = this.#capture.flush();
    if (flushed.entries.length > 0) this.#onStored(flushed);
    return flushed.entries;
  }
}

function framedHead(text: string, headers: Header[]): FramedHead {
  return {
    text,
    contentType: headerValue(headers, 'content-type'),
    contentEncoding: headerValue(headers, 'content-encoding'),
  };
}
