import type { ByteOrder, EmitBlock, FormatReader, Packet } from './packet.ts';
import { byteOrderOf, damaged, MAX_PACKET_BYTES } from './packet.ts';

/** Reads the same in both byte orders. */
const SECTION_BLOCK = 0x0a0d0d0a;
const INTERFACE_BLOCK = 1;
const SIMPLE_PACKET_BLOCK = 3;
const ENHANCED_PACKET_BLOCK = 6;
const BYTE_ORDER_MAGIC = 0x1a2b3c4d;
const RESOLUTION_OPTION = 9;
const OFFSET_OPTION = 14;
const MAX_INTERFACES = 65_536;
/** The last millisecond of the year 9999. */
const MAX_TIME = 253_402_300_799_999;

/** The fixed fields of each kind of block, in bytes. */
const MIN_BODY_BYTES: Record<number, number> = {
  [INTERFACE_BLOCK]: 8,
  [SIMPLE_PACKET_BLOCK]: 4,
  [ENHANCED_PACKET_BLOCK]: 20,
};

interface CaptureInterface {
  linkType: number;
  snapLength: number;
  unitsPerSecond: number;
  offsetSeconds: number;
}

export function isPcapng(magic: Buffer): boolean {
  return magic.readUInt32BE(0) === SECTION_BLOCK;
}

/** Reads the format of Wireshark, from just after its first four bytes. Each section has its own byte order. */
export function* readPcapng(emit: EmitBlock): FormatReader {
  let time = 0;
  for (;;) {
    const start = yield 8;
    const order = byteOrderOf(start.subarray(4), BYTE_ORDER_MAGIC);
    if (!order) throw damaged('a section does not give its byte order');
    yield* readBody(order, order.uint32(start, 0), 12, 12);
    emit();

    const interfaces: CaptureInterface[] = [];
    for (let type = order.uint32(yield 4, 0); type !== SECTION_BLOCK; type = order.uint32(yield 4, 0)) {
      const body = yield* readBody(order, order.uint32(yield 4, 0), 8, MIN_BODY_BYTES[type] ?? 0);
      let packet: Packet | undefined;
      if (type === INTERFACE_BLOCK && interfaces.length < MAX_INTERFACES) interfaces.push(readInterface(order, body));
      else if (type === ENHANCED_PACKET_BLOCK) packet = readEnhancedPacket(order, body, interfaces);
      else if (type === SIMPLE_PACKET_BLOCK) packet = readSimplePacket(order, body, interfaces, time);
      time = packet?.time ?? time;
      emit(packet);
    }
  }
}

/** The rest of a block of which `consumed` bytes have been read, without the copy of its length that ends it. */
function* readBody(order: ByteOrder, length: number, consumed: number, min: number): Generator<number, Buffer, Buffer> {
  const size = length - consumed - 4;
  if (size < min || size > MAX_PACKET_BYTES) throw damaged(`a block claims to be ${length} bytes long`);
  const rest = yield size + 4;
  if (order.uint32(rest, size) !== length) throw damaged('the two lengths of a block differ');
  return rest.subarray(0, size);
}

function readInterface(order: ByteOrder, body: Buffer): CaptureInterface {
  const [linkType, snapLength] = [order.uint16(body, 0), order.uint32(body, 4) || Infinity];
  const described = { linkType, snapLength, unitsPerSecond: 1e6, offsetSeconds: 0 };
  for (let at = 8; at + 4 <= body.length;) {
    const code = order.uint16(body, at);
    const value = body.subarray(at + 4, at + 4 + order.uint16(body, at + 2));
    if (code === RESOLUTION_OPTION && value.length === 1) {
      const resolution = value.readUInt8(0);
      described.unitsPerSecond = (resolution & 0x80 ? 2 : 10) ** (resolution & 0x7f);
    } else if (code === OFFSET_OPTION && value.length === 8) {
      described.offsetSeconds = order.int64(value, 0);
    }
    at += 4 + Math.ceil(value.length / 4) * 4;
  }
  return described;
}

function readEnhancedPacket(order: ByteOrder, body: Buffer, interfaces: CaptureInterface[]): Packet {
  const { linkType, unitsPerSecond, offsetSeconds } = interfaceAt(interfaces, order.uint32(body, 0));
  const units = order.uint32(body, 4) * 2 ** 32 + order.uint32(body, 8);
  const time = units / (unitsPerSecond / 1000) + offsetSeconds * 1000;
  if (time < 0 || time > MAX_TIME) throw damaged('a packet has an impossible time');
  return { time, linkType, bytes: body.subarray(20, 20 + order.uint32(body, 12)), size: order.uint32(body, 16) };
}

/** This kind of block has no time of its own. */
function readSimplePacket(order: ByteOrder, body: Buffer, interfaces: CaptureInterface[], time: number): Packet {
  const { linkType, snapLength } = interfaceAt(interfaces, 0);
  const size = order.uint32(body, 0);
  return { time, linkType, bytes: body.subarray(4, 4 + Math.min(size, snapLength)), size };
}

function interfaceAt(interfaces: CaptureInterface[], index: number): CaptureInterface {
  const found = interfaces[index];
  if (!found) throw damaged(`a packet names interface ${index}, which the file does not describe`);
  return found;
}
