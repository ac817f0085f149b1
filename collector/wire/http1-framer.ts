import { formatSize } from '../model/units.ts';
import type { Side } from './events.ts';
import type { FramedHead } from './exchange.ts';

export interface Http1Head extends FramedHead {
  /** On a request. */
  method: string;
  target: string;
  /** On a response. */
  status: number;
  length?: number;
  chunked: boolean;
  upgrade?: string;
  /** The `Host` that the caller sent, where the tap changed it. */
  sentHost?: string;
}

/** A byte count, or how else the body ends. */
export type BodyLength = number | 'chunked' | 'until-close';

export interface Http1Handler {
  head(head: Http1Head): BodyLength;
  data(chunk: Buffer): void;
  end(trailers?: string): void;
  /** The rest of this side cannot be framed. */
  fail(reason: string): void;
}

type State = 'head' | 'body' | 'chunk-size' | 'chunk' | 'chunk-end' | 'trailers' | 'failed';

const START_LINE = { client: /^([A-Z][A-Z_-]*) (\S+) HTTP\/1\.\d\r?\n/, server: /^HTTP\/1\.\d (\d{3})\b/ };
/** Lets other protocols be told at their first bytes, before any line ends. */
const START = { client: /^[A-Z][A-Z_-]*(?: |$)/, server: /^(?:HTTP\/|H?$|HT$|HTT$|HTTP$)/ };
const FRAMING_HEADER = /\n(content-(?:length|type|encoding)|transfer-encoding|upgrade):[ \t]*([^\r\n]*)/gi;
const BLANK_LINE = /\n\r?\n/;
const LINE_END = /\n/;
const HEAD_WINDOW_BYTES = 1024;
const LINE_WINDOW_BYTES = 16;

export function startsHttp1Message(side: Side, chunk: Buffer): boolean {
  return START_LINE[side].test(chunk.toString('latin1', 0, 8 * HEAD_WINDOW_BYTES));
}

/**
 * Finds the heads and bodies in one direction of an HTTP/1.1 connection. It advances one piece at a time, so that the
 * tap knows exactly which bytes a head or a message covers when it has to replace one.
 */
export class Http1Framer {
  readonly #side: Side;
  readonly #maxHeadBytes: number;
  readonly #handler: Http1Handler;
  #state: State = 'head';
  #remaining = 0;
  /** The head, chunk-size line or trailers read so far, and their last two characters. */
  #text = '';
  #tail = '';
  #textIsWhole = false;
  #startLine: RegExpExecArray | null = null;

  constructor(side: Side, maxHeadBytes: number, handler: Http1Handler) {
    this.#side = side;
    this.#maxHeadBytes = maxHeadBytes;
    this.#handler = handler;
  }

  get inHead(): boolean {
    return this.#state === 'head';
  }

  get betweenMessages(): boolean {
    return this.#state === 'head' && this.#text === '';
  }

  get endsAtClose(): boolean {
    return this.#state === 'body' && this.#remaining === Infinity;
  }

  /** Reads the next piece of `chunk`, which never spans two messages or a head and its body. Returns where it ends. */
  step(chunk: Buffer, offset: number): number {
    if (this.#state === 'failed') return chunk.length;
    if (this.#state === 'head') return this.#readHead(chunk, offset);
    if (this.#state === 'body' || this.#state === 'chunk') return this.#readBody(chunk, offset);
    const trailers = this.#state === 'trailers';
    const end = this.#readText(chunk, offset, trailers ? BLANK_LINE : LINE_END, LINE_WINDOW_BYTES);
    if (!this.#textIsWhole) return end;
    const text = this.#takeText();
    if (trailers) this.#endMessage(text.trim() || undefined);
    else if (this.#state === 'chunk-size') this.#startChunk(text);
    else if (text.trim() === '') this.#state = 'chunk-size';
    else this.#fail('a chunk is longer than its declared size');
    return end;
  }

  #readHead(chunk: Buffer, offset: number): number {
    // Blank lines may precede a message (RFC 9112, 2.2).
    if (this.#text === '' && (chunk[offset] === 0x0d || chunk[offset] === 0x0a)) return offset + 1;
    const end = this.#readText(chunk, offset, BLANK_LINE, HEAD_WINDOW_BYTES);
    if (this.#state === 'failed') return end;
    if (!this.#startLine) {
      const lineIsWhole = this.#textIsWhole || chunk.subarray(offset, end).includes(0x0a);
      this.#startLine = lineIsWhole ? START_LINE[this.#side].exec(this.#text) : null;
      const plausible = lineIsWhole ? this.#startLine : this.#text.length > end - offset + 32 || this.#startsWell();
      if (!plausible) this.#fail('the bytes are not HTTP');
    }
    if (this.#textIsWhole && this.#startLine) this.#startBody(this.#describe(this.#takeText(), this.#startLine));
    return end;
  }

  #startsWell(): boolean {
    return START[this.#side].test(this.#text);
  }

  #describe(text: string, [, first = '', second = '']: RegExpExecArray): Http1Head {
    const request = this.#side === 'client';
    const head: Http1Head = {
      text,
      method: request ? first : '',
      target: second,
      status: request ? 0 : Number(first),
      length: undefined,
      chunked: false,
      contentType: undefined,
    };
    for (let match; (match = FRAMING_HEADER.exec(text));) {
      const name = (match[1] ?? '').toLowerCase();
      const value = (match[2] ?? '').trimEnd();
      if (name === 'content-type') head.contentType = value;
      else if (name === 'content-length') head.length = /^\d+(?:,|$)/.test(value) ? parseInt(value, 10) : NaN;
      else if (name === 'transfer-encoding') head.chunked = /chunked$/i.test(value);
      else if (name === 'content-encoding') head.contentEncoding = value;
      else head.upgrade = value;
    }
    return head;
  }

  #startBody(head: Http1Head): void {
    this.#startLine = null;
    const length = this.#handler.head(head);
    if (length === 'chunked') this.#state = 'chunk-size';
    else if (length === 0) this.#endMessage();
    else if (Number.isNaN(length)) this.#fail('Content-Length is not a number');
    else {
      this.#state = 'body';
      this.#remaining = length === 'until-close' ? Infinity : length;
    }
  }

  #startChunk(sizeLine: string): void {
    if (!/^[\da-f]{1,13}[ \t]*[;\r\n]/i.test(sizeLine)) return this.#fail('a chunk size is not a hexadecimal number');
    this.#remaining = parseInt(sizeLine, 16);
    this.#state = this.#remaining === 0 ? 'trailers' : 'chunk';
    // The blank line that ends the trailers may follow this line's own end.
    if (this.#remaining === 0) this.#tail = '\n';
  }

  #readBody(chunk: Buffer, offset: number): number {
    const end = Math.min(chunk.length, offset + this.#remaining);
    this.#remaining -= end - offset;
    this.#handler.data(chunk.subarray(offset, end));
    if (this.#remaining > 0) return end;
    if (this.#state === 'chunk') this.#state = 'chunk-end';
    else this.#endMessage();
    return end;
  }

  #readText(chunk: Buffer, offset: number, terminator: RegExp, windowBytes: number): number {
    const window = chunk.toString('latin1', offset, Math.min(chunk.length, offset + windowBytes));
    const searched = this.#tail + window;
    const match = terminator.exec(searched);
    const length = match ? match.index + match[0].length - this.#tail.length : window.length;
    this.#text += match ? window.slice(0, length) : window;
    this.#tail = match ? '' : searched.slice(-2);
    this.#textIsWhole = match !== null;
    if (this.#text.length > this.#maxHeadBytes) {
      this.#fail(`the headers are longer than ${formatSize(this.#maxHeadBytes)} (--max-headers)`);
    }
    return offset + length;
  }

  #takeText(): string {
    const text = this.#text;
    this.#text = '';
    return text;
  }

  #endMessage(trailers?: string): void {
    this.#state = 'head';
    this.#handler.end(trailers);
  }

  #fail(reason: string): void {
    this.#state = 'failed';
    this.#text = '';
    this.#textIsWhole = false;
    this.#handler.fail(reason);
  }
}

export function requestBodyLength(head: Http1Head): BodyLength {
  return head.chunked ? 'chunked' : (head.length ?? 0);
}
