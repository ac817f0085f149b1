import { UserError } from '../../model/errors.ts';
import type { EmitBlock, FormatReader, Packet } from './packet.ts';
import { pcapByteOrder, readPcap } from './pcap.ts';
import { isPcapng, readPcapng } from './pcapng.ts';

const MAGIC_BYTES = 4;

/** Whether a file that starts with these bytes is pcap or pcapng. */
export function isPacketCapture(start: Buffer): boolean {
  return start.length >= MAGIC_BYTES && (isPcapng(start) || pcapByteOrder(start) !== undefined);
}

function* readFormat(magic: Buffer, emit: EmitBlock): FormatReader {
  const order = pcapByteOrder(magic);
  if (order) return yield* readPcap(magic, order, emit);
  if (isPcapng(magic)) return yield* readPcapng(emit);
  throw new UserError('The input is neither pcap nor pcapng. Make a capture with: tcpdump -U -w FILE tcp port PORT');
}

/** Takes a pcap or pcapng file in pieces of any size, and hands over each packet as soon as it is whole. */
export class PacketFile {
  readonly #onPacket: (packet: Packet) => void;
  #format?: FormatReader;
  #wanted = MAGIC_BYTES;
  #pieces: Buffer[] = [];
  #buffered = 0;
  #insideBlock = false;

  constructor(onPacket: (packet: Packet) => void) {
    this.#onPacket = onPacket;
  }

  /** The input so far stops in the middle of a block. */
  get cutShort(): boolean {
    return this.#insideBlock || this.#buffered > 0;
  }

  push(chunk: Buffer): void {
    let offset = 0;
    while (this.#buffered + chunk.length - offset >= this.#wanted) {
      const last = chunk.subarray(offset, (offset += this.#wanted - this.#buffered));
      const bytes = this.#buffered === 0 ? last : Buffer.concat([...this.#pieces.splice(0), last]);
      this.#buffered = 0;
      this.#insideBlock = true;
      this.#format ??= readFormat(bytes, this.#endBlock);
      this.#wanted = this.#format.next(bytes).value;
    }
    if (offset === chunk.length) return;
    this.#pieces.push(chunk.subarray(offset));
    this.#buffered += chunk.length - offset;
  }

  readonly #endBlock: EmitBlock = (packet) => {
    this.#insideBlock = false;
    if (packet) this.#onPacket(packet);
  };
}
