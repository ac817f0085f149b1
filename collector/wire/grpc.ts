import type { BodyCollector } from './body-collector.ts';
import type { ItemSplitter, OnItem } from './items.ts';

const PREFIX_BYTES = 5;

/** gRPC-Web shares the prefix but puts trailers in the body, so it is left to be plain HTTP. */
export function isGrpc(contentType: string | undefined): boolean {
  return contentType !== undefined && /^application\/grpc(?:[+;]|$)/i.test(contentType);
}

/** Each message is a compression flag, a four-byte length and that many bytes. */
export class GrpcSplitter implements ItemSplitter {
  readonly #message: BodyCollector;
  readonly #onItem: OnItem;
  #prefixRead = 0;
  #compressed = false;
  #remaining = 0;

  constructor(message: BodyCollector, onItem: OnItem) {
    this.#message = message;
    this.#onItem = onItem;
  }

  push(chunk: Buffer): void {
    let offset = 0;
    while (offset < chunk.length) {
      if (this.#prefixRead < PREFIX_BYTES) {
        const byte = chunk[offset++] ?? 0;
        if (this.#prefixRead++ === 0) this.#compressed = byte !== 0;
        else this.#remaining = this.#remaining * 256 + byte;
      } else {
        const piece = chunk.subarray(offset, offset + this.#remaining);
        this.#message.append(piece);
        this.#remaining -= piece.length;
        offset += piece.length;
      }
      if (this.#prefixRead === PREFIX_BYTES && this.#remaining === 0) this.#deliver(false);
    }
  }

  finish(): void {
    if (this.#prefixRead > 0) this.#deliver(true);
  }

  #deliver(unfinished: boolean): void {
    this.#prefixRead = this.#remaining = 0;
    this.#onItem(this.#message.take(unfinished), this.#compressed);
  }
}
