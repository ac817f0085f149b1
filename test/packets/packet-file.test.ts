import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../collector/model/errors.ts';
import { isPacketCapture, PacketFile } from '../../collector/sources/packets/packet-file.ts';
import { pcapngOf, pcapOf, START } from './build-capture.ts';

const packets = fc.array(
  fc
    .tuple(fc.nat(1e6), fc.uint8Array({ maxLength: 90 }), fc.nat(5))
    .map(([time, bytes, cut]) => ({ time: START + time, bytes: Buffer.from(bytes), size: bytes.length + cut })),
);
const format = fc.record({ write: fc.constantFrom(pcapOf, pcapngOf), bigEndian: fc.boolean(), nano: fc.boolean() });

function read(bytes: Buffer, pieceSize = bytes.length) {
  const found = [];
  const file = new PacketFile((packet) => found.push({ ...packet, time: Math.round(packet.time) }));
  for (let at = 0; at < bytes.length; at += pieceSize) file.push(bytes.subarray(at, at + pieceSize));
  return { found, cutShort: file.cutShort };
}

test('either format, byte order and resolution gives the same packets, however the input is split', async () => {
  const property = fc.property(packets, format, fc.integer({ min: 1, max: 200 }), (written, options, pieceSize) => {
    const file = options.write(written, { ...options, linkType: 276 });
    expect(isPacketCapture(file)).toBe(true);
    const found = written.map((packet) => ({ ...packet, linkType: 276 }));
    expect(read(file, pieceSize)).toEqual({ found, cutShort: false });
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('pcapng files that were joined with cat are read as sections, each in its own byte order', () => {
  const packet = { time: START, bytes: Buffer.from('abc'), size: 3 };
  const joined = Buffer.concat([pcapngOf([packet]), pcapngOf([packet], { bigEndian: true, linkType: 113 })]);
  expect(read(joined).found.map(({ linkType }) => linkType)).toEqual([1, 113]);
});

test.each([pcapOf, pcapngOf])('a file that stops in a packet keeps those before it and says so (%#)', (write) => {
  const packet = { time: START, bytes: Buffer.alloc(40), size: 40 };
  const file = write([packet, packet]);
  for (let end = write([packet]).length + 1; end < file.length; end++) {
    expect(read(file.subarray(0, end))).toMatchObject({ found: [packet], cutShort: true });
  }
});

test('a huge length is refused before anything is allocated for it', () => {
  const file = pcapOf([{ time: START, bytes: Buffer.alloc(4), size: 4 }]);
  file.writeUInt32LE(0xfffffff0, 32);
  expect(() => read(file)).toThrow(/damaged: a packet claims to be 4294967280 bytes long/);
});

test('other files are not taken for captures', () => {
  expect(['', '{}', '{"log":{}}', '\n\r\r'].filter((text) => isPacketCapture(Buffer.from(text)))).toEqual([]);
  expect(() => read(Buffer.from('tcpdump: listening on any'))).toThrow(UserError);
});
