// Writes packets and capture files by hand, for the shapes that tcpdump on loopback never produces.

export interface TestSegment {
  from: 'client' | 'server';
  seq: number;
  ack?: number;
  /** Any of S, F and R. */
  flags?: string;
  payload?: Buffer;
  time?: number;
  clientPort?: number;
  serverPort?: number;
}

export interface TestPacket {
  time: number;
  bytes: Buffer;
  size: number;
}

export const START = Date.UTC(2027, 0, 2, 12);

/** Numbers of the given widths in bytes, one after another. */
function fields(bigEndian: boolean, ...pairs: [width: number, value: number][]): Buffer {
  const parts = pairs.map(([width, value]) => Buffer.from(value.toString(16).padStart(width * 2, '0'), 'hex'));
  return Buffer.concat(bigEndian ? parts : parts.map((part) => part.reverse()));
}

const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const etherType = (ip: 4 | 6) => (ip === 4 ? '0800' : '86dd');

export const LINKS = {
  ethernet: { type: 1, header: (ip) => hex('02'.repeat(12) + etherType(ip)), minSize: 60 },
  'two VLAN tags': { type: 1, header: (ip) => hex(`${'02'.repeat(12)} 88a80001 81000002 ${etherType(ip)}`) },
  'BSD loopback': { type: 0, header: (ip) => hex(ip === 4 ? '02000000' : '1e000000') },
  'raw IP': { type: 101, header: () => hex('') },
  'Linux cooked': { type: 113, header: (ip) => hex(`0000 0304 0006 ${'00'.repeat(8)} ${etherType(ip)}`) },
  'Linux cooked 2': { type: 276, header: (ip) => hex(`${etherType(ip)} 0000 00000001 0304 00 06 ${'00'.repeat(8)}`) },
};

function tcp({ from, seq, ack, flags = '', payload = hex(''), clientPort = 41000, serverPort = 9000 }: TestSegment) {
  const [source, destination] = from === 'client' ? [clientPort, serverPort] : [serverPort, clientPort];
  const bits = [...flags].reduce((sum, flag) => sum + (1 << 'FSR'.indexOf(flag)), ack === undefined ? 0 : 0x10);
  const header = fields(true, [2, source], [2, destination], [4, seq >>> 0], [4, ack >>> 0], [1, 0x60], [1, bits]);
  return Buffer.concat([header, hex('ffff 0000 0000 01010101'), payload]);
}

export function packetOf(segment: TestSegment, link = LINKS.ethernet, ip: 4 | 6 = 4, snap = Infinity): TestPacket {
  const body = tcp(segment);
  const prefix = ip === 4 ? '0a0000' : `fd${'00'.repeat(14)}`;
  const addresses = hex(segment.from === 'client' ? `${prefix}01${prefix}02` : `${prefix}02${prefix}01`);
  // Each has an optional part: four bytes of IPv4 options, or a hop-by-hop header.
  const header =
    ip === 4
      ? [hex('4600'), fields(true, [2, 24 + body.length]), hex('0000 4000 4006 0000'), addresses, hex('01010101')]
      : [hex('60000000'), fields(true, [2, 8 + body.length]), hex('0040'), addresses, hex('0600 0104 00000000')];
  const frame = Buffer.concat([link.header(ip), ...header, body]);
  const padded = Buffer.concat([frame], Math.max(frame.length, link.minSize ?? 0));
  return { time: segment.time ?? START, bytes: padded.subarray(0, snap), size: padded.length };
}

export function pcapOf(packets: TestPacket[], { linkType = 1, bigEndian = false, nano = false } = {}): Buffer {
  const words = (...values) => fields(bigEndian, ...values.map((value) => [4, value]));
  const records = packets.flatMap(({ time, bytes, size }) => [
    words(Math.floor(time / 1000), (time % 1000) * (nano ? 1e6 : 1e3), bytes.length, size),
    bytes,
  ]);
  const version = fields(bigEndian, [2, 2], [2, 4]);
  return Buffer.concat([words(nano ? 0xa1b23c4d : 0xa1b2c3d4), version, words(0, 0, 262144, linkType), ...records]);
}

export function pcapngOf(packets: TestPacket[], { linkType = 1, bigEndian = false, nano = false } = {}): Buffer {
  const words = (...values) => fields(bigEndian, ...values.map((value) => [4, value]));
  const block = (type, ...parts) => {
    const size = Math.ceil(Buffer.concat(parts).length / 4) * 4;
    return Buffer.concat([words(type, size + 12), Buffer.concat(parts, size), words(size + 12)]);
  };
  const resolution = nano ? [fields(bigEndian, [2, 9], [2, 1]), hex('09000000 00000000')] : [];
  return Buffer.concat([
    block(0x0a0d0d0a, words(0x1a2b3c4d), fields(bigEndian, [2, 1], [2, 0]), hex('ff'.repeat(8))),
    block(1, fields(bigEndian, [2, 147], [2, 0], [4, 0])),
    block(1, fields(bigEndian, [2, linkType], [2, 0], [4, 0]), ...resolution),
    block(0xbad, Buffer.from('a block of another kind')),
    ...packets.map(({ time, bytes, size }) => {
      const units = BigInt(time) * (nano ? 1_000_000n : 1000n);
      return block(6, words(1, Number(units >> 32n), Number(units & 0xffffffffn), bytes.length, size), bytes);
    }),
  ]);
}

export type Turn = [from: 'client' | 'server', content: string | Buffer];

/** A whole connection: the handshake, each turn in segments of at most `mss` bytes, and the close. */
export function conversation(turns: Turn[], { mss = 1400, clientSeq = 1000, serverSeq = 5000, ...ports } = {}) {
  const next = { client: clientSeq, server: serverSeq };
  const segments: TestSegment[] = [];
  const send = (from, flags, payload = hex('')) => {
    const ack = segments.length === 0 ? undefined : next[from === 'client' ? 'server' : 'client'];
    segments.push({ from, seq: next[from], ack, flags, payload, time: START + segments.length, ...ports });
    next[from] += payload.length + flags.length;
  };
  send('client', 'S');
  send('server', 'S');
  send('client', '');
  for (const [from, content] of turns) {
    const bytes = Buffer.from(content);
    for (let at = 0; at < bytes.length; at += mss) send(from, '', bytes.subarray(at, at + mss));
  }
  send('client', 'F');
  send('server', 'F');
  send('client', '');
  return segments;
}
