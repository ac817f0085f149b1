import { UserError } from '../../model/errors.ts';

/** Above the largest packet that Linux hands to a capture, and far below what a damaged length field asks for. */
export const MAX_PACKET_BYTES = 16 * 1024 * 1024;

export interface Packet {
  /** Milliseconds since the epoch. */
  time: number;
  linkType: number;
  bytes: Buffer;
  /** The size on the wire, which exceeds that of `bytes` when the capture kept only the start. */
  size: number;
}

/** Reads a capture format: it yields the number of bytes that it needs next, and is resumed with them. */
export type FormatReader = Generator<number, never, Buffer>;

/** Called at the end of each block of a file, with its packet if it holds one. */
export type EmitBlock = (packet?: Packet) => void;

export interface ByteOrder {
  uint16(bytes: Buffer, offset: number): number;
  uint32(bytes: Buffer, offset: number): number;
  int64(bytes: Buffer, offset: number): number;
}

const LITTLE_ENDIAN: ByteOrder = {
  uint16: (bytes, offset) => bytes.readUInt16LE(offset),
  uint32: (bytes, offset) => bytes.readUInt32LE(offset),
  int64: (bytes, offset) => Number(bytes.readBigInt64LE(offset)),
};
const BIG_ENDIAN: ByteOrder = {
  uint16: (bytes, offset) => bytes.readUInt16BE(offset),
  uint32: (bytes, offset) => bytes.readUInt32BE(offset),
  int64: (bytes, offset) => Number(bytes.readBigInt64BE(offset)),
};

/** The byte order in which `bytes` start with one of the magic numbers. */
export function byteOrderOf(bytes: Buffer, ...magics: number[]): ByteOrder | undefined {
  return [LITTLE_ENDIAN, BIG_ENDIAN].find((order) => magics.includes(order.uint32(bytes, 0)));
}

export function damaged(cause: string): UserError {
  return new UserError(
    `The packet capture is damaged: ${cause}. Everything before that was read. ` +
      'A terminal mangles captures, so pipe them from kubectl exec or ssh without -t.',
  );
}
