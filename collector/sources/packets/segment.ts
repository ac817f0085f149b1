import type { Heading, LinkLayer } from './link-layers.ts';
import type { Packet } from './packet.ts';

const TCP = 6;
const IPV6_FRAGMENT = 44;
/** Hop-by-hop options, routing, fragment and destination options. */
const IPV6_EXTENSIONS = new Set([0, 43, IPV6_FRAGMENT, 60]);
const [FIN, SYN, RST, ACK] = [0x01, 0x02, 0x04, 0x10];

export interface Endpoint {
  /** The 4 or 16 bytes of the IP address, in hex. */
  address: string;
  port: number;
}

export interface Segment {
  time: number;
  source: Endpoint;
  destination: Endpoint;
  heading?: Heading;
  seq: number;
  ack?: number;
  syn: boolean;
  fin: boolean;
  reset: boolean;
  payload: Buffer;
  /** The payload's size on the wire, which exceeds that of `payload` when the capture kept only the start. */
  size: number;
}

interface Datagram {
  source: string;
  destination: string;
  /** Where the TCP segment starts and ends in the frame, as it was on the wire. */
  start: number;
  end: number;
}

/** The TCP segment in a packet. Checksums are not checked, as a host captures before its card fills them in. */
export function readSegment({ bytes, size, time }: Packet, link: LinkLayer): Segment | undefined {
  const offset = link.ipOffset(bytes);
  if (offset === undefined || offset + 40 > bytes.length) return undefined;
  const datagram = IP_VERSIONS[bytes.readUInt8(offset) >> 4]?.(bytes, offset, size);
  if (!datagram || datagram.start + 20 > bytes.length) return undefined;

  const { start, end } = datagram;
  const payloadStart = start + (bytes.readUInt8(start + 12) >> 4) * 4;
  if (payloadStart < start + 20 || payloadStart > end) return undefined;
  const flags = bytes.readUInt8(start + 13);
  return {
    time,
    source: { address: datagram.source, port: bytes.readUInt16BE(start) },
    destination: { address: datagram.destination, port: bytes.readUInt16BE(start + 2) },
    heading: link.heading?.(bytes),
    seq: bytes.readUInt32BE(start + 4),
    ack: flags & ACK ? bytes.readUInt32BE(start + 8) : undefined,
    syn: (flags & SYN) !== 0,
    fin: (flags & FIN) !== 0,
    reset: (flags & RST) !== 0,
    payload: bytes.subarray(payloadStart, end),
    size: end - payloadStart,
  };
}

// In both versions a length of 0 marks a segment too large for the field, which runs to the end of the frame.
// A fragment after the first has no TCP header, so its bytes count as missed.
const IP_VERSIONS: Record<number, (frame: Buffer, offset: number, frameSize: number) => Datagram | undefined> = {
  4(frame, offset, frameSize) {
    if (frame[offset + 9] !== TCP || frame.readUInt16BE(offset + 6) & 0x1fff) return undefined;
    const length = frame.readUInt16BE(offset + 2);
    return {
      source: frame.toString('hex', offset + 12, offset + 16),
      destination: frame.toString('hex', offset + 16, offset + 20),
      start: offset + (frame.readUInt8(offset) & 0x0f) * 4,
      end: length === 0 ? frameSize : offset + length,
    };
  },
  6(frame, offset, frameSize) {
    let next = frame.readUInt8(offset + 6);
    let start = offset + 40;
    while (IPV6_EXTENSIONS.has(next) && start + 8 <= frame.length) {
      if (next === IPV6_FRAGMENT && frame.readUInt16BE(start + 2) & 0xfff8) return undefined;
      next = frame.readUInt8(start);
      start += (frame.readUInt8(start + 1) + 1) * 8;
    }
    if (next !== TCP) return undefined;
    const length = frame.readUInt16BE(offset + 4);
    return {
      source: frame.toString('hex', offset + 8, offset + 24),
      destination: frame.toString('hex', offset + 24, offset + 40),
      start,
      end: length === 0 ? frameSize : offset + 40 + length,
    };
  },
};

/** Writes `10.0.0.7:9000` or `[::1]:9000`. */
export function formatEndpoint({ address, port }: Endpoint): string {
  if (address.length === 8) return `${Buffer.from(address, 'hex').join('.')}:${port}`;
  return `${new URL(`http://[${address.replace(/.{4}(?!$)/g, '$&:')}]`).hostname}:${port}`;
}
