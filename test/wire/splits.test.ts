import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../collector/model/limits.ts';
import { ConnectionReader } from '../../collector/wire/connection.ts';
import { GrpcSplitter } from '../../collector/wire/grpc.ts';
import { BodyCollector } from '../../collector/wire/body-collector.ts';
import { WireSink } from '../../collector/wire/sink.ts';
import { openCapture, START } from '../support/capture.ts';
import { TRANSCRIPTS } from './transcripts.ts';

const SEEDED = { seed: 20270102, numRuns: 40 };
const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 600 })), {
  minLength: 1,
  maxLength: 12,
});

function* pieces(bytes, lengths) {
  for (let offset = 0, index = 0; offset < bytes.length; index++)
    yield bytes.subarray(offset, (offset += lengths[index % lengths.length]));
}

function play(reader, turns, lengths) {
  for (const [side, bytes] of turns) for (const piece of pieces(bytes, lengths)) reader.push(side, piece, START);
  reader.closed('server', START);
  reader.closed('client', START);
}

/** Plays a transcript through a reader in the path, and returns what came out of it. */
function relay(turns, lengths, edits) {
  const events = [];
  const forwarded = { client: [], server: [] };
  const sink = new WireSink(DEFAULT_LIMITS, (event) => events.push(event));
  const connection = { id: 1, client: '127.0.0.1:1', upstream: 'http://agent', direction: 'inbound' };
  play(
    new ConnectionReader(connection, sink, { ...edits, write: (side, bytes) => forwarded[side].push(bytes) }),
    turns,
    lengths,
  );
  return {
    events,
    usedBytes: sink.usedBytes,
    client: Buffer.concat(forwarded.client),
    server: Buffer.concat(forwarded.server),
  };
}

const sentBy = (turns, side) => Buffer.concat(turns.flatMap(([from, bytes]) => (from === side ? [bytes] : [])));
const HOLD_EVERY_ANSWER = { answers: { wants: () => true, replace: () => undefined } };

describe.each(Object.entries(TRANSCRIPTS))('%s', (name, { turns, texts }) => {
  async function records(lengths) {
    const capture = openCapture();
    play(capture.connect(), turns, lengths);
    return capture.records();
  }

  test('is read rightly, and any split of its bytes gives the same records', async () => {
    const whole = await records([Infinity]);
    expect(whole.map(({ text }) => text)).toEqual(texts);
    expect(whole.filter(({ ended, unreadable }) => ended ?? unreadable)).toEqual([]);
    const same = async (lengths) => void expect(await records(lengths)).toEqual(whole);
    await fc.assert(fc.property(sizes, same), { ...SEEDED, numRuns: 12, examples: [[[1]]] });
  });

  test('is forwarded byte for byte, also while answers are held', async () => {
    await fc.assert(
      fc.property(sizes, fc.constantFrom({}, HOLD_EVERY_ANSWER), (lengths, edits) => {
        const relayed = relay(turns, lengths, edits);
        expect(relayed.client.equals(sentBy(turns, 'client'))).toBe(true);
        expect(relayed.server.equals(sentBy(turns, 'server'))).toBe(true);
      }),
      SEEDED,
    );
  });

  test('has its host changed the same way at any split', async () => {
    const whole = relay(turns, [Infinity], { host: 'agent.example' }).client;
    expect(whole.includes('agent.example')).toBe(true);
    if (name !== 'HTTP/2 from nghttp2') {
      expect(whole.toString('latin1')).toBe(
        sentBy(turns, 'client').toString('latin1').replaceAll('Host: tap', 'Host: agent.example'),
      );
    }
    await fc.assert(
      fc.property(sizes, (lengths) => relay(turns, lengths, { host: 'agent.example' }).client.equals(whole)),
      SEEDED,
    );
  });

  test('still passes whole when damaged, ends every exchange and gives the budget back', async () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(80), fc.nat()), fc.nat(255)), {
      minLength: 1,
      maxLength: 4,
    });
    await fc.assert(
      fc.property(damage, sizes, fc.constantFrom({}, HOLD_EVERY_ANSWER), (changes, lengths, edits) => {
        const damaged = turns.map(([side, bytes]) => [side, Buffer.from(bytes)]);
        for (const [turn, at, byte] of changes) {
          const [, bytes] = damaged[turn % damaged.length];
          bytes[at % bytes.length] = byte;
        }
        const { client, server, events, usedBytes } = relay(damaged, lengths, edits);
        const exchanges = (wanted) =>
          events.flatMap(({ kind, exchange }) => (kind === wanted ? [exchange] : [])).sort();
        expect(client.equals(sentBy(damaged, 'client')) && server.equals(sentBy(damaged, 'server'))).toBe(true);
        expect(exchanges('end')).toEqual(exchanges('request'));
        expect(usedBytes).toBe(0);
      }),
      { ...SEEDED, numRuns: 300 },
    );
  });
});

test('an answer pipelined behind a held one keeps its bytes in order', () => {
  const answers = Buffer.from('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}'.repeat(2));
  const turns = [
    ['client', Buffer.from('GET /card HTTP/1.1\r\n\r\nGET /other HTTP/1.1\r\n\r\n')],
    ['server', answers],
  ];
  const edits = { answers: { wants: ({ target }) => target === '/card', replace: () => undefined } };
  for (let length = 1; length < answers.length; length++)
    expect(String(relay(turns, [length], edits).server)).toBe(String(answers));
});

test('a head that cannot be framed passes once, with its host changed', () => {
  const request = 'POST / HTTP/1.1\r\nHost: tap\r\nContent-Length: many\r\n\r\nbody';
  for (const length of [1, 7, Infinity]) {
    const { client } = relay([['client', Buffer.from(request)]], [length], { host: 'agent.example' });
    expect(String(client)).toBe(request.replace('tap', 'agent.example'));
  }
});

test('gRPC messages come out whole at any split, and a cut one says so', async () => {
  const messages = fc.array(fc.tuple(fc.boolean(), fc.uint8Array({ maxLength: 700, size: 'max' })));
  await fc.assert(
    fc.property(messages, sizes, (sent, lengths) => {
      const framed = sent.map(([compressed, bytes]) =>
        Buffer.from([Number(compressed), 0, 0, bytes.length >> 8, bytes.length & 255, ...bytes]),
      );
      const seen = [];
      const splitter = new GrpcSplitter(new BodyCollector(new WireSink(DEFAULT_LIMITS, () => {})), (body, compressed) =>
        seen.push([compressed, body.cut ?? new Uint8Array(body.bytes)]),
      );
      for (const piece of pieces(Buffer.concat([...framed, Buffer.from([0, 255, 255, 255, 255, 1])]), lengths))
        splitter.push(piece);
      splitter.finish();
      expect(seen).toEqual([...sent, [false, 'closed']]);
    }),
    SEEDED,
  );
});
