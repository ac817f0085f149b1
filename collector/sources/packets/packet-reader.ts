import type { WireSink } from '../../wire/sink.ts';
import { FlowTable } from './flow-table.ts';
import { LINK_LAYERS } from './link-layers.ts';
import { PacketFile } from './packet-file.ts';
import type { Packet } from './packet.ts';
import { readSegment } from './segment.ts';

const EXPIRY_INTERVAL_MS = 250;

const WARNINGS = {
  link: 'Packets of an unknown link type were skipped. Capture on an Ethernet or loopback interface, or with -i any.',
  snapshot: 'The capture kept only the start of some packets, so their calls are incomplete. Capture with -s 0.',
  lateJoin:
    'Some connections are older than the capture. A call that was under way on one of them is left out, ' +
    'and reading starts at its next HTTP/1.1 request.',
  cutShort: 'The capture stops in the middle of a packet. Everything before that was read.',
};

export interface PacketOptions {
  /** The servers' ports. Without them, every TCP connection is read. */
  ports?: readonly number[];
  /** Called once for each kind of trouble. */
  warn(message: string): void;
}

/** The bytes of a pcap or pcapng stream in, wire events out. */
export class PacketReader {
  /** That of the last packet, in milliseconds. */
  time = 0;
  readonly #options: PacketOptions;
  readonly #file = new PacketFile((packet) => this.#read(packet));
  readonly #flows: FlowTable;
  readonly #warned = new Set<keyof typeof WARNINGS>();
  #expiredAt = 0;

  constructor(sink: WireSink, options: PacketOptions) {
    this.#options = options;
    this.#flows = new FlowTable(sink, options.ports, () => this.#warn('lateJoin'));
  }

  push(chunk: Buffer): void {
    this.#file.push(chunk);
  }

  /** No packet from before `now` is still to come. */
  advance(now: number): void {
    if (Math.abs(now - this.#expiredAt) < EXPIRY_INTERVAL_MS) return;
    this.#expiredAt = now;
    this.#flows.expire(now);
  }

  /** Warns if the input, which has ended, stops inside a packet. */
  checkEnd(): void {
    if (this.#file.cutShort) this.#warn('cutShort');
  }

  /** Ends the calls that are still open. */
  finish(now = this.time): void {
    this.#flows.finish(now);
  }

  #read(packet: Packet): void {
    this.time = packet.time;
    this.advance(packet.time);
    const link = LINK_LAYERS[packet.linkType];
    if (!link) return this.#warn('link');
    const segment = readSegment(packet, link);
    if (!segment) return;
    if (segment.payload.length < segment.size && packet.bytes.length < packet.size) this.#warn('snapshot');
    this.#flows.accept(segment);
  }

  #warn(trouble: keyof typeof WARNINGS): void {
    if (this.#warned.has(trouble)) return;
    this.#warned.add(trouble);
    this.#options.warn(WARNINGS[trouble]);
  }
}
