import { type ByteOrder, byteOrderOf, damaged, type EmitBlock, type FormatReader, MAX_PACKET_BYTES } from './packet.ts';

const MICROSECOND_MAGIC = 0xa1b2c3d4;
const NANOSECOND_MAGIC = 0xa1b23c4d;
const RECORD_HEADER_BYTES = 16;

export function pcapByteOrder(magic: Buffer): ByteOrder | undefined {
  return byteOrderOf(magic, MICROSECOND_MAGIC, NANOSECOND_MAGIC);
}

/** Reads the classic format of tcpdump, from just after its magic number. */
export function* readPcap(magic: Buffer, order: ByteOrder, emit: EmitBlock): FormatReader {
  const unitsPerMs = order.uint32(magic, 0) === NANOSECOND_MAGIC ? 1e6 : 1e3;
  // The upper bits of the field describe checksums.
  const linkType = order.uint32(yield 20, 16) & 0xffff;
  emit();
  for (;;) {
    const header = yield RECORD_HEADER_BYTES;
    const time = order.uint32(header, 0) * 1000 + order.uint32(header, 4) / unitsPerMs;
    const captured = order.uint32(header, 8);
    if (captured > MAX_PACKET_BYTES) throw damaged(`a packet claims to be ${captured} bytes long`);
    emit({ time, linkType, bytes: yield captured, size: order.uint32(header, 12) });
  }
}
