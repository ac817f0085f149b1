import { MAX_BLOCK_BYTES } from './hpack.ts';

export const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
export const FRAME = { data: 0, headers: 1, reset: 3, settings: 4, pushPromise: 5, goaway: 7, continuation: 9 };
export const FLAG = { endStream: 0x1, endHeaders: 0x4, padded: 0x8, priority: 0x20 };

const HEADER_BYTES = 9;
const PRIORITY_BYTES = 5;
/** The frame size that every peer must accept. */
const SAFE_FRAME_BYTES = 16_384;

const ERROR_NAMES = (
  'NO_ERROR PROTOCOL_ERROR INTERNAL_ERROR FLOW_CONTROL_ERROR SETTINGS_TIMEOUT STREAM_CLOSED FRAME_SIZE_ERROR ' +
  'REFUSED_STREAM CANCEL COMPRESSION_ERROR CONNECT_ERROR ENHANCE_YOUR_CALM INADEQUATE_SECURITY HTTP_1_1_REQUIRED'
).split(' ');

export function errorName(code: number): string {
  return ERROR_NAMES[code] ?? `error ${code}`;
}

export interface Frame {
  type: number;
  flags: number;
  stream: number;
  length: number;
}

export interface FrameHandler {
  /** A piece of a DATA frame's content, without padding, as soon as it arrives. */
  data(stream: number, piece: Buffer): void;
  /** A whole frame. The payload is empty for DATA and for the types that a capture ignores. */
  frame(frame: Frame, payload: Buffer): void;
}

const GATHERED = new Set([FRAME.headers, FRAME.continuation, FRAME.pushPromise, FRAME.reset, FRAME.goaway]);
const NOTHING = Buffer.alloc(0);

/** Finds the frames in one direction of an HTTP/2 connection. Throws on a frame that cannot be read. */
export class Http2Framer {
  readonly #handler: FrameHandler;
  readonly #header = Buffer.alloc(HEADER_BYTES);
  #headerRead = 0;
  #prefaceLeft: number;
  #frame: Frame | undefined;
  #payloadRead = 0;
  #paddingBytes = 0;
  #pieces: Buffer[] = [];

  constructor(expectsPreface: boolean, handler: FrameHandler) {
    this.#prefaceLeft = expectsPreface ? PREFACE.length : 0;
    this.#handler = handler;
  }

  /** Whether the bytes read since the last whole frame are, or may turn out to be, part of a header block. */
  get inHeaderFrame(): boolean {
    if (!this.#frame) return this.#headerRead > 0;
    return this.#frame.type === FRAME.headers || this.#frame.type === FRAME.continuation;
  }

  /** Reads the next piece of `chunk`, which never spans two frames. Returns where it ends. */
  step(chunk: Buffer, offset: number): number {
    if (this.#prefaceLeft > 0) {
      const length = Math.min(this.#prefaceLeft, chunk.length - offset);
      this.#prefaceLeft -= length;
      return offset + length;
    }
    let position = offset;
    while (!this.#frame && position < chunk.length) {
      this.#header[this.#headerRead++] = chunk[position++] ?? 0;
      if (this.#headerRead === HEADER_BYTES) this.#startFrame();
    }
    const frame = this.#frame;
    if (!frame) return position;
    const end = Math.min(chunk.length, position + frame.length - this.#payloadRead);
    if (end > position) {
      if (frame.type === FRAME.data) this.#readData(frame, chunk, position, end);
      else if (GATHERED.has(frame.type)) this.#pieces.push(chunk.subarray(position, end));
      this.#payloadRead += end - position;
    }
    if (this.#payloadRead === frame.length) this.#endFrame(frame);
    return end;
  }

  #startFrame(): void {
    const frame = readFrameHeader(this.#header, 0);
    if (GATHERED.has(frame.type) && frame.length > MAX_BLOCK_BYTES) throw new Error('a header frame passes 1 MiB');
    this.#frame = frame;
    this.#headerRead = this.#payloadRead = this.#paddingBytes = 0;
  }

  #readData(frame: Frame, chunk: Buffer, start: number, end: number): void {
    const atPadLength = this.#payloadRead === 0 && (frame.flags & FLAG.padded) !== 0;
    if (atPadLength) this.#paddingBytes = chunk[start] ?? 0;
    const contentStart = atPadLength ? start + 1 : start;
    const contentEnd = Math.min(end, start + frame.length - this.#paddingBytes - this.#payloadRead);
    if (contentEnd > contentStart) this.#handler.data(frame.stream, chunk.subarray(contentStart, contentEnd));
  }

  #endFrame(frame: Frame): void {
    const pieces = this.#pieces;
    if (pieces.length > 0) this.#pieces = [];
    this.#frame = undefined;
    this.#handler.frame(frame, pieces.length > 1 ? Buffer.concat(pieces) : (pieces[0] ?? NOTHING));
  }
}

function readFrameHeader(bytes: Buffer, offset: number): Frame {
  return {
    length: bytes.readUIntBE(offset, 3),
    type: bytes.readUInt8(offset + 3),
    flags: bytes.readUInt8(offset + 4),
    stream: bytes.readUInt32BE(offset + 5) & 0x7fffffff,
  };
}

/** Whether a packet from the middle of a connection is exactly a run of frames. */
export function looksLikeFrames(chunk: Buffer): boolean {
  let offset = 0;
  while (offset + HEADER_BYTES <= chunk.length) {
    const { type, length } = readFrameHeader(chunk, offset);
    if (type > FRAME.continuation) return false;
    offset += HEADER_BYTES + length;
  }
  return offset === chunk.length;
}

/** Splits the payload of a HEADERS or PUSH_PROMISE frame into what precedes its block, and the block without padding. */
export function splitHeaderPayload({ type, flags }: Frame, payload: Buffer): { lead: Buffer; block: Buffer } {
  const padded = (flags & FLAG.padded) !== 0;
  const start = padded ? 1 : 0;
  const priorityBytes = flags & FLAG.priority ? PRIORITY_BYTES : 0;
  const blockStart = start + (type === FRAME.pushPromise ? 4 : priorityBytes);
  const end = payload.length - (padded ? (payload[0] ?? 0) : 0);
  if (end < blockStart) throw new Error('a header frame has more padding than content');
  return {
    lead: blockStart > start ? payload.subarray(start, blockStart) : NOTHING,
    block: payload.subarray(blockStart, end),
  };
}

/** Writes `payload` as a HEADERS frame like `original`, unpadded, with as many CONTINUATION frames as it needs. */
export function writeHeaderFrames(original: Frame, payload: Buffer): Buffer {
  const frames: Buffer[] = [];
  for (let offset = 0; offset < payload.length; offset += SAFE_FRAME_BYTES) {
    const piece = payload.subarray(offset, offset + SAFE_FRAME_BYTES);
    const kept = offset === 0 ? original.flags & (FLAG.endStream | FLAG.priority) : 0;
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUIntBE(piece.length, 0, 3);
    header[3] = offset === 0 ? FRAME.headers : FRAME.continuation;
    header[4] = kept | (offset + piece.length === payload.length ? FLAG.endHeaders : 0);
    header.writeUInt32BE(original.stream, 5);
    frames.push(header, piece);
  }
  return Buffer.concat(frames);
}
