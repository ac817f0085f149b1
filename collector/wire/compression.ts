import { createRequire } from 'node:module';
import { brotliDecompressSync, constants, inflateRawSync, unzipSync, zstdDecompressSync } from 'node:zlib';
import type * as Fflate from 'fflate';
import { codeOf } from '../model/errors.ts';
import { formatSize } from '../model/units.ts';
import type { ItemSplitter } from './items.ts';

type Decompress = (bytes: Buffer, maxOutputLength: number) => Buffer;

// Flushing rather than finishing gives the readable part of a body that was cut.
const unzip: Decompress = (bytes, maxOutputLength) =>
  unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH });

const DECOMPRESSORS = new Map<string, Decompress>([
  ['identity', (bytes) => bytes],
  ['gzip', unzip],
  ['x-gzip', unzip],
  // Some servers send "deflate" without its zlib wrapper, whose first byte always ends in 8.
  [
    'deflate',
    (bytes, maxOutputLength) =>
      ((bytes[0] ?? 0) & 0x0f) === 8 ? unzip(bytes, maxOutputLength) : inflateRawSync(bytes, { maxOutputLength }),
  ],
  [
    'br',
    (bytes, maxOutputLength) =>
      brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH }),
  ],
  [
    'zstd',
    (bytes, maxOutputLength) => zstdDecompressSync(bytes, { maxOutputLength, finishFlush: constants.ZSTD_e_flush }),
  ],
]);

/** Undoes a `Content-Encoding` or `grpc-encoding`. Throws an error that says why it could not. */
export function decompress(bytes: Buffer, encodings: string, maxBytes: number): Buffer {
  return encodings.split(',').reduceRight((encoded, spelling) => {
    const encoding = spelling.trim().toLowerCase() || 'identity';
    const decompressor = DECOMPRESSORS.get(encoding);
    if (!decompressor) throw new Error(`the encoding "${encoding}" is not supported; gzip, deflate, br and zstd are`);
    try {
      return decompressor(encoded, maxBytes);
    } catch (error) {
      const tooLarge = codeOf(error) === 'ERR_BUFFER_TOO_LARGE';
      const reason = tooLarge
        ? `the body is larger than ${formatSize(maxBytes)} once decompressed (--max-body)`
        : `the body is not valid ${encoding}`;
      throw new Error(reason, { cause: error });
    }
  }, bytes);
}

export function inflatesAsItPasses(encoding: string): boolean {
  return /^(?:x-gzip|gzip|deflate)$/i.test(encoding);
}

/** Deflate expands up to a thousandfold, so this bounds the memory of one step to about a megabyte. */
const INFLATE_STEP_BYTES = 1024;

/** Decompresses an event stream as it passes. Node's zlib streams are asynchronous, which would reorder the capture. */
export class InflatingSplitter implements ItemSplitter {
  readonly #inner: ItemSplitter;
  readonly #maxBytesPerChunk: number;
  readonly #onFault: () => void;
  #inflater: Fflate.Decompress | undefined;
  #producedBytes = 0;

  constructor(inner: ItemSplitter, maxBytesPerChunk: number, onFault: () => void) {
    const { Decompress } = createRequire(import.meta.url)('fflate') as typeof Fflate;
    this.#inner = inner;
    this.#maxBytesPerChunk = maxBytesPerChunk;
    this.#onFault = onFault;
    this.#inflater = new Decompress((data) => {
      this.#producedBytes += data.length;
      inner.push(Buffer.from(data));
    });
  }

  push(chunk: Buffer): void {
    this.#producedBytes = 0;
    try {
      for (let offset = 0; this.#inflater && offset < chunk.length; offset += INFLATE_STEP_BYTES) {
        this.#inflater.push(chunk.subarray(offset, offset + INFLATE_STEP_BYTES));
        if (this.#producedBytes > this.#maxBytesPerChunk) this.#giveUp();
      }
    } catch {
      this.#giveUp();
    }
  }

  finish(): void {
    this.#inner.finish();
  }

  #giveUp(): void {
    this.#inflater = undefined;
    this.#onFault();
  }
}
