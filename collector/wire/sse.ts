import type { BodyCollector } from './body-collector.ts';
import type { ItemSplitter, OnItem } from './items.ts';

const CR = 0x0d;
const LF = 0x0a;
const LINE_BREAK = Buffer.from('\n');
const BYTE_ORDER_MARK = '\xef\xbb\xbf';

export function isEventStream(contentType: string | undefined): boolean {
  return contentType !== undefined && /^text\/event-stream/i.test(contentType);
}

/** Cuts at blank lines. An item is one event's lines, each ended by LF whatever the sender used. */
export class SseSplitter implements ItemSplitter {
  readonly #event: BodyCollector;
  readonly #onItem: OnItem;
  #lineIsEmpty = true;
  #afterCr = false;

  constructor(event: BodyCollector, onItem: OnItem) {
    this.#event = event;
    this.#onItem = onItem;
  }

  push(chunk: Buffer): void {
    let offset = 0;
    let cr = chunk.indexOf(CR);
    let lf = chunk.indexOf(LF);
    while (offset < chunk.length) {
      if (cr !== -1 && cr < offset) cr = chunk.indexOf(CR, offset);
      if (lf !== -1 && lf < offset) lf = chunk.indexOf(LF, offset);
      const end = cr === -1 || (lf !== -1 && lf < cr) ? lf : cr;
      if (end === -1) {
        this.#event.append(chunk.subarray(offset));
        this.#lineIsEmpty = this.#afterCr = false;
        return;
      }
      const completesCrlf = this.#afterCr && end === offset && end === lf;
      if (!completesCrlf) this.#endLine(chunk, offset, end);
      this.#afterCr = end === cr;
      offset = end + 1;
    }
  }

  finish(): void {
    if (this.#event.size > 0) this.#onItem(this.#event.take(true));
  }

  #endLine(chunk: Buffer, start: number, end: number): void {
    if (this.#lineIsEmpty && start === end) {
      if (this.#event.size > 0) this.#onItem(this.#event.take());
    } else if (chunk[end] === LF) {
      this.#event.append(chunk.subarray(start, end + 1));
    } else {
      this.#event.append(chunk.subarray(start, end));
      this.#event.append(LINE_BREAK);
    }
    this.#lineIsEmpty = true;
  }
}

export interface ServerSentEvent {
  name?: string;
  /** Absent when the event has no `data` line, as with a comment that keeps the stream alive. */
  data?: Buffer;
  /** Lines that are neither a field nor a comment. Clients ignore them. */
  stray?: Buffer;
}

/** Reads one item of `SseSplitter`. */
export function parseEvent(lines: Buffer): ServerSentEvent {
  const data: Buffer[] = [];
  const stray: Buffer[] = [];
  let name: string | undefined;
  let start = lines[0] === 0xef && lines.toString('latin1', 0, 3) === BYTE_ORDER_MARK ? 3 : 0;
  while (start < lines.length) {
    const lineEnd = lines.indexOf(LF, start);
    const end = lineEnd === -1 ? lines.length : lineEnd;
    const field = /^(data|event|id|retry|)(?:: ?|$)/.exec(lines.toString('latin1', start, Math.min(end, start + 8)));
    if (!field) stray.push(lines.subarray(start, end));
    else if (field[1] === 'data') data.push(lines.subarray(start + field[0].length, end));
    else if (field[1] === 'event') name = lines.toString('utf8', start + field[0].length, end);
    start = end + 1;
  }
  return { name, data: joinLines(data), stray: joinLines(stray) };
}

function joinLines(lines: Buffer[]): Buffer | undefined {
  if (lines.length <= 1) return lines[0];
  return Buffer.concat(lines.flatMap((line) => [LINE_BREAK, line]).slice(1));
}
