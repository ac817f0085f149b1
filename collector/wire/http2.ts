import { messageOf } from '../model/errors.ts';
import type { Header, Outcome } from '../model/record.ts';
import { formatSize } from '../model/units.ts';
import type { Side } from './events.ts';
import { ExchangeRecorder, type FramedHead, type ReaderContext } from './exchange.ts';
import { formatHeaders, formatRequestHead, formatResponseHead, headerValue } from './head.ts';
import { encodeLiterals, HeaderDecoder, MAX_BLOCK_BYTES } from './hpack.ts';
import {
  errorName,
  FLAG,
  FRAME,
  Http2Framer,
  splitHeaderPayload,
  writeHeaderFrames,
  type Frame,
} from './http2-frames.ts';
import { hostChange, notify, type Forwarding, type VersionReader } from './reader.ts';

const MAX_DEBUG_BYTES = 256;

interface Stream {
  recorder: ExchangeRecorder;
  answered: boolean;
  ended: Record<Side, boolean>;
}

interface Direction {
  framer: Http2Framer;
  decoder: HeaderDecoder;
  /** A header block that awaits its CONTINUATION frames. */
  open?: { frame: Frame; lead: Buffer; pieces: Buffer[]; bytes: number };
}

/** Follows the streams of an HTTP/2 connection. */
export class Http2Reader implements VersionReader {
  readonly #context: ReaderContext;
  readonly #forwarding: Forwarding | undefined;
  readonly #directions: Record<Side, Direction>;
  readonly #streams = new Map<number, Stream>();
  #lastOpened = 0;
  #stopped = false;
  /** Client bytes withheld until their header block is whole, and what to send in their place. */
  #withheld: Buffer[] = [];
  #replacement: Buffer | undefined;

  /** `upgraded` is an HTTP/1.1 request that is answered as stream 1. */
  constructor(context: ReaderContext, forwarding: Forwarding | undefined, upgraded?: ExchangeRecorder) {
    this.#context = context;
    this.#forwarding = forwarding;
    this.#directions = { client: this.#createDirection('client'), server: this.#createDirection('server') };
    if (upgraded) this.#streams.set(1, { recorder: upgraded, answered: false, ended: { client: true, server: false } });
  }

  get idle(): boolean {
    return !this.#stopped && this.#streams.size === 0;
  }

  edits(side: Side): boolean {
    return side === 'client' && !this.#stopped && this.#forwarding?.host !== undefined;
  }

  read(side: Side, chunk: Buffer, forward: boolean): void {
    const direction = this.#directions[side];
    let offset = 0;
    try {
      while (offset < chunk.length && !this.#stopped) {
        const end = direction.framer.step(chunk, offset);
        if (forward) {
          this.#withheld.push(chunk.subarray(offset, end));
          if (!direction.open && !direction.framer.inHeaderFrame) this.#flush();
        }
        offset = end;
      }
    } catch (error) {
      const reason = `the HTTP/2 frames cannot be read: ${messageOf(error)}`;
      notify(this.#context, 'unparsed', side, reason);
      this.finish('capture-ended', reason);
      if (forward) this.#forwarding?.write(side, chunk.subarray(offset));
    }
  }

  closed(side: Side): void {
    if (side === 'client') this.#flush();
  }

  finish(outcome: Outcome, detail?: string): void {
    for (const { recorder } of this.#streams.values()) recorder.end(outcome, detail);
    this.#streams.clear();
    this.#stopped = true;
    this.#flush();
  }

  #flush(): void {
    for (const piece of this.#replacement ? [this.#replacement] : this.#withheld)
      this.#forwarding?.write('client', piece);
    this.#withheld = [];
    this.#replacement = undefined;
  }

  #createDirection(side: Side): Direction {
    const framer = new Http2Framer(side === 'client', {
      data: (stream, piece) => this.#streams.get(stream)?.recorder.data(side, piece),
      frame: (frame, payload) => this.#frame(side, frame, payload),
    });
    return { framer, decoder: new HeaderDecoder(), open: undefined };
  }

  #frame(side: Side, frame: Frame, payload: Buffer): void {
    const { type, stream } = frame;
    const direction = this.#directions[side];
    if ((direction.open !== undefined) !== (type === FRAME.continuation)) {
      throw new Error('a header block and its CONTINUATION frames are not in a row');
    }
    if (type === FRAME.data && frame.flags & FLAG.endStream) this.#endHalf(side, stream);
    else if (type === FRAME.reset) this.#drop(stream, side, `RST_STREAM ${errorName(payload.readUInt32BE(0))}`);
    else if (type === FRAME.goaway) this.#goaway(side, payload);
    else if (type === FRAME.headers || type === FRAME.pushPromise) {
      const { lead, block } = splitHeaderPayload(frame, payload);
      direction.open = { frame, lead, pieces: [block], bytes: block.length };
    } else if (direction.open) {
      direction.open.pieces.push(payload);
      // Frame headers count, or empty frames could go on for ever.
      direction.open.bytes += payload.length + 9;
      if (direction.open.bytes > MAX_BLOCK_BYTES) throw new Error('a header block passes 1 MiB');
    }
    const { open } = direction;
    if (!open || !(frame.flags & FLAG.endHeaders)) return;
    direction.open = undefined;
    const headers = direction.decoder.decode(Buffer.concat(open.pieces));
    if (open.frame.type === FRAME.pushPromise) return;
    if (side === 'client') this.#requestHeaders(open.frame, open.lead, headers);
    else this.#responseHeaders(open.frame, headers);
  }

  #requestHeaders(frame: Frame, lead: Buffer, headers: Header[]): void {
    const host = this.#forwarding?.host;
    let changed: string | undefined;
    if (host !== undefined) {
      for (const header of headers) {
        if ((header[0] !== ':authority' && header[0] !== 'host') || header[1] === host) continue;
        changed = hostChange(header[0], header[1], host);
        header[1] = host;
      }
      this.#replacement = writeHeaderFrames(frame, Buffer.concat([lead, encodeLiterals(headers)]));
    }
    if (frame.stream > this.#lastOpened) {
      this.#lastOpened = frame.stream;
      const method = headerValue(headers, ':method') ?? '';
      const text = formatRequestHead(method, headerValue(headers, ':path') ?? '*', '2', ordinary(headers));
      if (!this.#fits('client', text)) return;
      const recorder = new ExchangeRecorder(this.#context, framedHead(text, headers, changed));
      this.#streams.set(frame.stream, { recorder, answered: false, ended: { client: false, server: false } });
    }
    if (frame.flags & FLAG.endStream) this.#endHalf('client', frame.stream);
  }

  #responseHeaders(frame: Frame, headers: Header[]): void {
    const stream = this.#streams.get(frame.stream);
    if (!stream) return;
    const status = Number(headerValue(headers, ':status'));
    const trailers = stream.answered;
    const text = trailers ? formatHeaders(ordinary(headers)) : formatResponseHead(status, '2', ordinary(headers));
    if (!this.#fits('server', text)) {
      stream.recorder.end('capture-ended', 'the headers pass --max-headers');
    } else if (!trailers && status >= 200) {
      stream.answered = true;
      stream.recorder.responseStarted(framedHead(text, headers));
    }
    if (frame.flags & FLAG.endStream) this.#endHalf('server', frame.stream, trailers ? text : undefined);
  }

  #fits(side: Side, text: string): boolean {
    const { headerBytes } = this.#context.sink.limits;
    if (text.length <= headerBytes) return true;
    notify(this.#context, 'unparsed', side, `the headers are longer than ${formatSize(headerBytes)} (--max-headers)`);
    return false;
  }

  #endHalf(side: Side, id: number, trailers?: string): void {
    const stream = this.#streams.get(id);
    if (!stream) return;
    stream.ended[side] = true;
    if (side === 'client') stream.recorder.requestEnded();
    else stream.recorder.responseEnded(trailers);
    if (stream.ended.client && stream.ended.server) this.#streams.delete(id);
  }

  #drop(id: number, by: Side, detail: string): void {
    this.#streams.get(id)?.recorder.end(`${by}-closed`, detail);
    this.#streams.delete(id);
  }

  #goaway(side: Side, payload: Buffer): void {
    const lastHandled = payload.readUInt32BE(0) & 0x7fffffff;
    const detail = `${errorName(payload.readUInt32BE(4))} ${payload.toString('utf8', 8, 8 + MAX_DEBUG_BYTES)}`.trim();
    notify(this.#context, 'goaway', side, detail);
    if (side === 'client') return;
    for (const id of this.#streams.keys()) if (id > lastHandled) this.#drop(id, side, `GOAWAY ${detail}`);
  }
}

/** The start line has the other pseudo-headers. `:authority` stands as `host`, as it would in HTTP/1.1. */
function ordinary(headers: Header[]): Header[] {
  const authority = headerValue(headers, ':authority');
  const fields = headers.filter(([name]) => !name.startsWith(':')).map(asText);
  if (authority !== undefined && headerValue(fields, 'host') === undefined) fields.unshift(['host', authority]);
  return fields;
}

/** Two gRPC C-core peers agree to send binary metadata as a NUL and raw bytes, where all others use base64. */
function asText(header: Header): Header {
  const [name, value] = header;
  if (!value.startsWith('\0') || !name.endsWith('-bin')) return header;
  return [name, Buffer.from(value.slice(1), 'latin1').toString('base64')];
}

function framedHead(text: string, headers: Header[], changed?: string): FramedHead {
  const contentType = headerValue(headers, 'content-type');
  return { text, contentType, contentEncoding: headerValue(headers, 'content-encoding'), changed };
}
