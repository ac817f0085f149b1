import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../collector/model/errors.ts';
import { DEFAULT_LIMITS } from '../../collector/model/limits.ts';
import { importPackets } from '../../collector/sources/packets/import.ts';
import { PacketReader } from '../../collector/sources/packets/packet-reader.ts';
import { WireSink } from '../../collector/wire/sink.ts';
import { conversation, LINKS, packetOf, pcapngOf, pcapOf, type TestSegment, type Turn } from './build-capture.ts';

const call = (name: string): Turn[] => [
  ['client', `POST / HTTP/1.1\r\nContent-Length: ${name.length + 1}\r\n\r\n${name}?`],
  ['server', `HTTP/1.1 200 OK\r\nContent-Length: ${name.length + 1}\r\n\r\n${name}!`],
];
const told = (...names: string[]) => names.flatMap((name) => [`${name}?`, `${name}!`, 'complete']);
const fileOf = (segments: TestSegment[]) => pcapOf(segments.map((segment) => packetOf(segment)));

async function read(file: Buffer, options = {}) {
  const [events, warnings] = [[], []];
  let error;
  try {
    const settings = { limits: DEFAULT_LIMITS, warn: (message) => warnings.push(message), ...options };
    for await (const batch of importPackets([file], settings)) events.push(...batch.events);
  } catch (thrown) {
    error = thrown;
  }
  const story = events.map((event) => event.body?.bytes.toString() ?? event.outcome ?? event.detail);
  return { events, story, warnings, error };
}

const layers = Object.keys(LINKS).flatMap((link) => [4, 6].map((ip) => ({ link, ip })));

test.each(layers)('a call is read from $link frames over IPv$ip', async ({ link, ip }) => {
  const packets = conversation(call('a'), { mss: 1 }).map((segment) => packetOf(segment, LINKS[link], ip));
  const { story, events, warnings } = await read(pcapngOf(packets, { linkType: LINKS[link].type }));
  expect({ story, warnings }).toEqual({ story: told('a'), warnings: [] });
  const [client, server] = ip === 4 ? ['10.0.0.1', '10.0.0.2'] : ['[fd00::1]', '[fd00::2]'];
  expect(events[0].connection).toMatchObject({ client: `${client}:41000`, upstream: `http://${server}:9000` });
  expect(events[0].connection.direction).toBe('inbound');
});

test('a connection that the capturing host opened to another is outbound', async () => {
  const link = LINKS['Linux cooked'];
  const packets = conversation(call('a')).map((segment) => {
    const packet = packetOf(segment, link);
    packet.bytes.write(segment.from === 'client' ? '00040001' : '00000001', 'hex');
    return packet;
  });
  for (const from of [0, 1, 3]) {
    const { events } = await read(pcapOf(packets.slice(from), { linkType: link.type }));
    expect(events[0].connection.direction).toBe('outbound');
  }
});

test.each([9000, 50051])('joining in mid-call picks up at the next request to port %i', async (serverPort) => {
  const segments = conversation([...call('first'.repeat(20)), ...call('b')], { mss: 50, serverPort });
  const next = segments.findLastIndex(({ payload }) => payload.includes('POST'));
  for (let from = 4; from <= next; from++) {
    const { story, warnings } = await read(fileOf(segments.slice(from)));
    expect(story).toEqual(told('b'));
    expect(warnings).toEqual([expect.stringContaining('older than the capture')]);
  }
});

test('joining an HTTP/2 connection says what cannot be known', async () => {
  const headersFrame = Buffer.from('000003010400000003' + '83bebf', 'hex');
  const { story } = await read(fileOf(conversation([['client', headersFrame]]).slice(3)));
  expect(story).toEqual([expect.stringContaining('methods, paths and metadata cannot be known')]);
});

test('whatever is lost, the loss is reported and no answer is given to the wrong request', async () => {
  const segments = conversation(['a', 'b', 'c', 'd', 'e'].flatMap(call), { mss: 30 });
  const losses = fc.subarray(segments.slice(3, -3), { minLength: 1, maxLength: 6 });
  const property = fc.property(losses, async (lost) => {
    const { events } = await read(fileOf(segments.filter((segment) => !lost.includes(segment))));
    expect(events.some(({ notice }) => notice === 'missed')).toBe(true);
    for (const answer of events.filter(({ kind, body }) => kind === 'response' && !body.cut)) {
      const request = events.find(({ exchange }) => exchange === answer.exchange);
      expect(`${request.body.bytes}`).toBe(`${answer.body.bytes}`.replace('!', '?'));
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});

test('a retransmission after the close is no second call, but a new connection on the same ports is', async () => {
  const first = conversation(call('a'));
  const unclosed = conversation(call('b'), { clientSeq: 7 }).slice(0, -3);
  const { story } = await read(fileOf([...first, first[3], ...unclosed, ...conversation(call('c'), { clientSeq: 9 })]));
  expect(story).toEqual(told('a', 'b', 'c'));
});

test('only the named server ports are read', async () => {
  const others = [{ serverPort: 9001 }, { serverPort: 9001, clientPort: 9000 }].flatMap((ports) =>
    conversation(call('other'), ports),
  );
  const { story, warnings } = await read(fileOf([...others, ...conversation(call('a'))]), { ports: [9000] });
  expect({ story, warnings }).toEqual({ story: told('a'), warnings: [] });
});

test('a short snapshot length, an unknown link type and a cut-off file each get one warning', async () => {
  const segments = conversation(call('a'.repeat(99)));
  const snapped = await read(pcapOf(segments.map((segment) => packetOf(segment, LINKS.ethernet, 4, 128))));
  expect(snapped.warnings).toEqual([expect.stringContaining('-s 0')]);
  expect(snapped.events[0].body.cut).toBe('closed');
  const wireless = await read(pcapOf([packetOf(segments[0]), packetOf(segments[1])], { linkType: 105 }));
  expect(wireless.warnings).toEqual([expect.stringContaining('unknown link type')]);
  const cut = await read(fileOf(segments).subarray(0, -5));
  expect(cut).toMatchObject({
    story: told('a'.repeat(99)),
    warnings: [expect.stringContaining('stops in the middle')],
  });
});

test('damage is reported after all that came before it, open calls included', async () => {
  const intact = fileOf(conversation([...call('a'), ...call('b')]).slice(0, 6));
  const { story, error } = await read(Buffer.concat([intact, Buffer.alloc(16, 0xff)]));
  expect(story).toEqual([...told('a'), 'b?', 'capture-ended']);
  expect(error).toBeInstanceOf(UserError);
});

test('a mutated capture is read or refused with a message, and every call that starts also ends', async () => {
  const segments = conversation([...call('a'), ...call('b')], { mss: 25 });
  const files = layers.flatMap(({ link, ip }) => {
    const packets = segments.map((segment) => packetOf(segment, LINKS[link], ip));
    return [pcapOf, pcapngOf].map((write) => write(packets, { linkType: LINKS[link].type, nano: true }));
  });
  const mutations = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(255)), { minLength: 1, maxLength: 12 });
  const property = fc.property(fc.constantFrom(...files), mutations, async (original, changes) => {
    const file = Buffer.from(original);
    for (const [at, byte] of changes) file[at % file.length] = byte;
    const { events, error } = await read(file);
    if (error) expect(error).toBeInstanceOf(UserError);
    const exchanges = (kind) => events.flatMap((event) => (event.kind === kind ? [event.exchange] : [])).sort();
    expect(exchanges('end')).toEqual(exchanges('request'));
    for (const { time } of events) expect(new Date(time).getUTCFullYear()).toBeLessThan(10_000);
  });
  await fc.assert(property, { seed: 6, numRuns: 600 });
});

test('segments that wait behind holes stay within the budget, and are released in the end', () => {
  const sink = new WireSink({ ...DEFAULT_LIMITS, budgetBytes: 400_000 }, () => {});
  const reader = new PacketReader(sink, { warn: () => {} });
  reader.push(pcapOf([]));
  let most = 0;
  for (let clientPort = 1; clientPort <= 50; clientPort++) {
    const segments = conversation([['client', 'x'.repeat(20_000)]], { clientPort }).toSpliced(3, 1);
    reader.push(fileOf(segments.slice(0, -3)).subarray(24));
    most = Math.max(most, sink.usedBytes);
  }
  reader.finish();
  expect(most).toBeGreaterThan(50_000);
  expect(most).toBeLessThanOrEqual(100_000);
  expect(sink.usedBytes).toBe(0);
});
