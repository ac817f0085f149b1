import { ConnectionReader } from '../../wire/connection.ts';
import type { Side } from '../../wire/events.ts';
import { startsHttp1Message } from '../../wire/http1-framer.ts';
import type { WireSink } from '../../wire/sink.ts';
import { type Endpoint, formatEndpoint, type Segment } from './segment.ts';
import { TcpStream } from './tcp-stream.ts';

/** Which end sent a segment, where the segment itself shows it. */
export function evidentSide({ syn, ack, payload }: Segment): Side | undefined {
  if (syn) return ack === undefined ? 'client' : 'server';
  return (['client', 'server'] as const).find((side) => startsHttp1Message(side, payload));
}

/** One captured TCP connection, reassembled into the reader that the tap also uses. */
export class Flow {
  readonly stream: TcpStream;
  readonly #reader: ConnectionReader;
  readonly #client: Endpoint;
  /** The client's first sequence number, if the handshake was captured. */
  readonly #initialSeq: number | undefined;
  /** Nothing has yet shown which end is the server. */
  guessed = false;

  /** `sender` is the end that sent `first`. */
  constructor(first: Segment, sender: Side, sink: WireSink) {
    const [client, server] =
      sender === 'client' ? [first.source, first.destination] : [first.destination, first.source];
    const reader = new ConnectionReader(
      {
        id: sink.nextId(),
        client: formatEndpoint(client),
        upstream: `http://${formatEndpoint(server)}`,
        direction: (sender === 'client' ? first.heading === 'out' : first.heading === 'in') ? 'outbound' : 'inbound',
      },
      sink,
    );
    this.stream = new TcpStream({
      data: (side, bytes, time) => reader.push(side, bytes, time),
      missed: (side, bytes, time) => reader.missed(side, bytes, time),
      end: (side, time) => reader.closed(side, time),
      reset: (side, time) => reader.closed(side, time, 'ECONNRESET'),
    });
    this.#reader = reader;
    this.#client = client;
    if (first.syn) this.#initialSeq = first.ack === undefined ? first.seq : (first.ack - 1) >>> 0;
    else reader.missed(sender, undefined, first.time);
  }

  senderOf({ source }: Segment): Side {
    return source.port === this.#client.port && source.address === this.#client.address ? 'client' : 'server';
  }

  /** Whether this segment opens a new connection between the same two ports. */
  isReplacedBy({ syn, ack, seq }: Segment): boolean {
    return syn && ack === undefined && seq !== this.#initialSeq;
  }

  /** Reads what is still held, and ends the calls that are still open. */
  finish(time: number): void {
    this.stream.expire(Infinity);
    this.#reader.finish('capture-ended', time);
  }
}
