import type { Outcome } from '../model/record.ts';
import type { Connection, Side } from './events.ts';
import type { ExchangeRecorder, ReaderContext } from './exchange.ts';
import { startsHttp1Message } from './http1-framer.ts';
import { Http1Reader } from './http1.ts';
import { looksLikeFrames, PREFACE } from './http2-frames.ts';
import { Http2Reader } from './http2.ts';
import { notify, type Forwarding, type VersionReader } from './reader.ts';
import type { WireSink } from './sink.ts';

/** An HTTP/2 server may speak first, but only a little. */
const MAX_EARLY_SERVER_BYTES = 16 * 1024;
/** "PRI " is no HTTP/1.1 method, so four bytes tell the versions apart. */
const TELLING_BYTES = 4;
const TLS_HANDSHAKE = 0x16;
const CLOSED_WHILE_IDLE = 'it had closed the idle connection just before this request';
const HTTP2_UNKNOWABLE =
  'HTTP/2 headers refer to earlier ones, so its methods, paths and metadata cannot be known until it reconnects';

/** The bytes of one TCP connection in, wire events out. It serves the tap and packet captures alike. */
export class ConnectionReader {
  readonly #context: ReaderContext;
  readonly #forwarding: Forwarding | undefined;
  /** `opening`: the version is not known yet. `lost`: waiting for the start of a message. `opaque`: only relayed. */
  #phase: 'opening' | 'reading' | 'lost' | 'opaque' = 'opening';
  #reader: VersionReader | undefined;
  readonly #early: Record<Side, Buffer> = { client: Buffer.alloc(0), server: Buffer.alloc(0) };
  /** After a loss, the rest of an answer that was under way is skipped. */
  #awaitsAnswerStart = false;
  #firstClose: { side: Side; time: number; detail?: string } | undefined;
  /** Set for a CONNECT tunnel, where TLS is what one expects. */
  tunnel = false;

  constructor(connection: Connection, sink: WireSink, forwarding?: Forwarding) {
    this.#context = { sink, connection, now: 0 };
    this.#forwarding = forwarding;
  }

  /** Known once the client has sent a few bytes. `other` is all that is only relayed. */
  get version(): '1.1' | '2' | 'other' | undefined {
    if (this.#phase === 'opening') return undefined;
    if (this.#reader instanceof Http2Reader) return '2';
    return this.#reader instanceof Http1Reader && !this.#reader.stopped ? '1.1' : 'other';
  }

  /** Whether closing the connection now would cut no call short. */
  get idle(): boolean {
    return this.#phase === 'opening' ? this.#early.client.length === 0 : this.#reader?.idle === true;
  }

  /** The first HTTP/1.1 request that awaits an answer. */
  get waiting(): Http1Reader['waiting'] {
    return this.#reader instanceof Http1Reader ? this.#reader.waiting : undefined;
  }

  push(side: Side, chunk: Buffer, time: number): void {
    this.#context.now = time;
    if (this.#phase === 'opening') return this.#open(side, chunk);
    if (this.#phase === 'lost') this.#findStart(side, chunk);
    if (this.#awaitsAnswerStart && side === 'server') {
      if (this.idle || !startsHttp1Message(side, chunk)) return;
      this.#awaitsAnswerStart = false;
    }
    const edits = this.#reader?.edits(side) === true;
    if (!edits) this.#forwarding?.write(side, chunk);
    this.#read(side, chunk, edits);
    if (this.#firstClose?.side === 'server' && this.waiting?.whole)
      this.finish('server-closed', time, CLOSED_WHILE_IDLE);
  }

  /** A passive capture lost bytes here, or, with no count, joined after the connection had begun. */
  missed(side: Side, bytes: number | undefined, time: number): void {
    if (this.#phase === 'lost' || this.#phase === 'opaque') return;
    this.#context.now = time;
    const wasHttp2 = this.version === '2';
    if (bytes !== undefined) {
      const loss = `the capture lost ${bytes} bytes from the ${side}`;
      this.#reader?.finish('capture-ended', loss);
      const outlook = wasHttp2 ? HTTP2_UNKNOWABLE : 'reading picks up at the next request';
      notify(this.#context, 'missed', side, `${loss}; ${outlook}`);
    }
    this.#reader = undefined;
    this.#phase = wasHttp2 ? 'opaque' : 'lost';
  }

  /** This side sent FIN, or, with an `error`, was reset. */
  closed(side: Side, time: number, error?: string): void {
    this.#context.now = time;
    if (this.#phase === 'opening' && side === 'client' && this.#early.client.length > 0) this.#begin(false);
    const first = (this.#firstClose ??= { side, time, detail: error });
    this.#reader?.closed(side, error === undefined);
    // A caller that has only half-closed still gets its answer, and a request can cross the server's FIN.
    if (error === undefined && first.side === side && (side === 'client' || this.idle)) return;
    this.finish(`${first.side}-closed`, first.side === 'client' ? first.time : time, first.detail);
  }

  /** Ends every open exchange. Later bytes are only relayed. */
  finish(outcome: Outcome, time: number, detail?: string): void {
    this.#context.now = time;
    this.#reader?.finish(outcome, detail);
    this.#reader = undefined;
    this.#phase = 'opaque';
  }

  #read(side: Side, chunk: Buffer, forward: boolean): void {
    const reader = this.#reader;
    reader?.read(side, chunk, forward);
    if (reader !== this.#reader && reader instanceof Http1Reader && reader.rest) this.#read(side, reader.rest, false);
  }

  #open(side: Side, chunk: Buffer): void {
    const early = this.#early[side].length === 0 ? chunk : Buffer.concat([this.#early[side], chunk]);
    this.#early[side] = early;
    if (side === 'server' || this.#forwarding?.host === undefined) this.#forwarding?.write(side, chunk);
    if (side === 'server') {
      if (early.length > MAX_EARLY_SERVER_BYTES) this.#begin(false);
      return;
    }
    const compared = Math.min(early.length, TELLING_BYTES);
    const likeHttp2 = early.compare(PREFACE, 0, compared, 0, compared) === 0;
    if (!likeHttp2 || compared === TELLING_BYTES) this.#begin(likeHttp2);
  }

  #begin(http2: boolean): void {
    const { client, server } = this.#early;
    const withheld = this.#forwarding?.host !== undefined;
    this.#early.client = this.#early.server = Buffer.alloc(0);
    if (client[0] === TLS_HANDSHAKE) {
      if (withheld) this.#forwarding.write('client', client);
      if (!this.tunnel) notify(this.#context, 'unparsed', 'client', 'the connection is encrypted with TLS');
      this.#phase = 'opaque';
      return;
    }
    this.#phase = 'reading';
    this.#reader = http2 ? new Http2Reader(this.#context, this.#forwarding) : this.#createHttp1Reader();
    this.#read('client', client, withheld);
    this.#read('server', server, false);
  }

  #createHttp1Reader(): Http1Reader {
    return new Http1Reader(this.#context, this.#forwarding, (upgraded?: ExchangeRecorder) => {
      this.#reader = upgraded && new Http2Reader(this.#context, this.#forwarding, upgraded);
      if (!upgraded) this.#phase = 'opaque';
    });
  }

  #findStart(side: Side, chunk: Buffer): void {
    if (side === 'client' && startsHttp1Message(side, chunk)) {
      this.#phase = 'reading';
      this.#reader = this.#createHttp1Reader();
      this.#awaitsAnswerStart = true;
    } else if (looksLikeFrames(chunk)) {
      notify(this.#context, 'missed', side, `the capture began after this connection; ${HTTP2_UNKNOWABLE}`);
      this.#phase = 'opaque';
    }
  }
}
