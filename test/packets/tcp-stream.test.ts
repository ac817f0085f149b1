import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { TcpStream } from '../../collector/sources/packets/tcp-stream.ts';
import { conversation, START, type TestSegment } from './build-capture.ts';

const LOST = '?';

/** Keeps a transcript with one `side:character` for each byte, so that the order across both sides is compared. */
function reassemble(segments: TestSegment[]) {
  const transcript: string[] = [];
  const add = (side, text) => transcript.push(...[...text].map((character) => `${side}:${character}`));
  const stream = new TcpStream({
    data: (side, bytes) => add(side, bytes.toString()),
    missed: (side, bytes) => add(side, LOST.repeat(bytes)),
    end: (side) => transcript.push(`${side} ends`),
    reset: (side) => transcript.push(`${side} resets`),
  });
  const accept = ({ from, flags = '', payload = Buffer.alloc(0), ...rest }: TestSegment) => {
    const [syn, fin, reset] = [...'SFR'].map((flag) => flags.includes(flag));
    stream.accept(from, { time: START, size: payload.length, ...rest, syn, fin, reset, payload });
  };
  segments.forEach(accept);
  return { transcript, stream, accept };
}

const turn = fc.tuple(fc.constantFrom('client', 'server'), fc.stringMatching(/^[a-z]{1,30}$/));
const sequenceNumber = fc.oneof(fc.nat(2 ** 32 - 1), fc.integer({ min: 2 ** 32 - 40, max: 2 ** 32 - 1 }));
const connection = fc.record({
  turns: fc.array(turn, { maxLength: 8 }),
  mss: fc.integer({ min: 1, max: 12 }),
  clientSeq: sequenceNumber,
  serverSeq: sequenceNumber,
});
const bytesOf = (turns) => turns.flatMap(([side, text]) => [...text].map((character) => `${side}:${character}`));

test('reordering, duplicates, overlapping retransmissions and wrap-around leave both sides in order', async () => {
  const shuffled = connection.chain(({ turns, ...options }) => {
    const [syn, synAck, ...rest] = conversation(turns, options);
    const resent = conversation(turns, { ...options, mss: options.mss + 3 });
    return fc
      .subarray(resent)
      .chain((extra) => fc.shuffledSubarray([...rest, ...extra], { minLength: rest.length + extra.length }))
      .map((order) => ({ turns, segments: [syn, synAck, ...order] }));
  });
  const property = fc.property(shuffled, ({ turns, segments }) => {
    const { transcript, stream } = reassemble(segments);
    expect(transcript).toEqual([...bytesOf(turns), 'client ends', 'server ends']);
    expect(stream.heldBytes).toBe(0);
  });
  await fc.assert(property, { seed: 2, numRuns: 400 });
});

test('lost segments are reported with their exact size and place, and all else is delivered', async () => {
  const property = fc.property(connection, fc.iterator(fc.nat(3)), ({ turns, ...options }, dice) => {
    const all = conversation(turns, options);
    const lost = new Set(all.filter(({ payload }) => payload.length > 0 && dice.next().value === 0));
    const { transcript, stream } = reassemble(all.filter((segment) => !lost.has(segment)));
    stream.expire(Infinity);

    const sent = bytesOf(all.map((each) => [each.from, `${each.payload}`.replace(/./g, lost.has(each) ? LOST : '$&')]));
    // Which of two neighbouring losses came first cannot be known.
    const settled = (entries) => entries.join().replace(/(\w+:\?,)+/g, (run) => `${run.split(',').sort()},`);
    expect(settled(transcript)).toBe(settled([...sent, 'client ends', 'server ends']));
  });
  await fc.assert(property, { seed: 3, numRuns: 400 });
});

test('segments with arbitrary numbers never wedge a stream', async () => {
  const segment = fc.record({
    from: fc.constantFrom('client', 'server'),
    seq: fc.nat(60),
    ack: fc.option(fc.nat(60), { nil: undefined }),
    flags: fc.constantFrom('', '', '', '', '', 'S', 'F', 'R'),
    payload: fc.nat(9).map((size) => Buffer.alloc(size, 'x')),
  });
  const property = fc.property(fc.array(segment, { maxLength: 40, size: 'max' }), (segments) => {
    const { stream } = reassemble(segments);
    stream.expire(Infinity);
    expect(stream.heldBytes).toBe(0);
  });
  await fc.assert(property, { seed: 4, numRuns: 1000 });
});

test('a hole waits long for its retransmission, but briefly once the peer has acknowledged it', () => {
  const [syn, synAck, , , second, answer] = conversation(
    [
      ['client', 'ab'],
      ['server', 'c'],
    ],
    { mss: 1 },
  );
  const { transcript, stream, accept } = reassemble([syn, synAck, second]);
  stream.expire(START + 10_000);
  expect(transcript).toEqual([]);
  accept(answer);
  stream.expire(START + 10_000);
  expect(transcript).toEqual(['client:?', 'client:b', 'server:c']);
});

test('the bytes that a short snapshot length cut off count as missed', () => {
  const { transcript } = reassemble([{ from: 'client', seq: 1, payload: Buffer.from('a'), size: 3 }]);
  expect(transcript).toEqual(['client:a', 'client:?', 'client:?']);
});

test('a keep-alive probe adds nothing, and a reset ends both sides', () => {
  const { transcript, stream } = reassemble([
    ...conversation([['client', 'a']]).slice(0, 4),
    { from: 'client', seq: 1001, ack: 5001, payload: Buffer.from('\0') },
    { from: 'server', seq: 5001, flags: 'R' },
  ]);
  expect(transcript).toEqual(['client:a', 'server resets']);
  expect(stream.closed).toBe(true);
});

test('a hole that never fills holds a bounded number of segments', () => {
  const [syn, synAck, , , ...rest] = conversation([['client', 'x'.repeat(5000)]], { mss: 1 }).slice(0, -3);
  const { transcript, stream } = reassemble([syn, synAck, ...rest]);
  expect(transcript).toHaveLength(5000);
  expect(stream.heldBytes).toBe(0);
});
