import type { Side } from '../../wire/events.ts';
import type { Segment } from './segment.ts';

/** Bytes that the peer has acknowledged will not be sent again; only a capture that reorders can still bring them. */
const ACKNOWLEDGED_WAIT_MS = 1000;
const RETRANSMISSION_WAIT_MS = 30_000;
const MAX_HELD_PIECES = 4096;
/** What a held piece costs beyond its payload. */
const PIECE_BYTES = 256;

export interface StreamSink {
  data(side: Side, bytes: Buffer, time: number): void;
  missed(side: Side, bytes: number, time: number): void;
  end(side: Side, time: number): void;
  reset(side: Side, time: number): void;
}

/** A segment, placed by positions that do not wrap as sequence numbers do. */
interface Piece {
  start: number;
  /** How far its sender had read the other side. */
  after: number;
  segment: Segment;
}

class Half {
  readonly side: Side;
  /** The position of the next byte to deliver. */
  next = 0;
  acknowledged = 0;
  ended = false;
  /** In order of `start`. */
  readonly held: Piece[] = [];
  #origin?: number;

  constructor(side: Side) {
    this.side = side;
  }

  /** The first sequence number asked about becomes position 0; later ones land within 2 GiB of `next`. */
  position(seq: number): number {
    this.#origin ??= seq;
    return this.next + ((seq - this.#origin - this.next) | 0);
  }
}

/**
 * Puts the segments of one TCP connection back in order. A segment also waits for the bytes that it acknowledges,
 * so an answer never overtakes its request, and a loss is reported before whatever followed from the lost bytes.
 */
export class TcpStream {
  heldBytes = 0;
  readonly #sink: StreamSink;
  readonly #client = new Half('client');
  readonly #server = new Half('server');
  #time = 0;

  constructor(sink: StreamSink) {
    this.#sink = sink;
  }

  get closed(): boolean {
    return this.#client.ended && this.#server.ended;
  }

  accept(side: Side, segment: Segment): void {
    const half = side === 'client' ? this.#client : this.#server;
    const peer = this.#peerOf(half);
    const start = half.position(segment.seq + Number(segment.syn));
    const after = segment.ack === undefined ? 0 : peer.position(segment.ack);
    const piece = { start, after, segment };
    peer.acknowledged = Math.max(peer.acknowledged, after);

    if (this.#isReady(half, piece)) this.#deliver(half, piece);
    else this.#hold(half, piece);
    this.#drain();
    while (half.held.length > MAX_HELD_PIECES) this.#skipOneLoss();
  }

  /** Gives up on the bytes that have been awaited for too long; on all of them if `now` is infinite. */
  expire(now: number): void {
    while (this.heldBytes > 0 && now >= Math.min(this.#deadline(this.#client), this.#deadline(this.#server))) {
      this.#skipOneLoss();
    }
  }

  #peerOf(half: Half): Half {
    return half === this.#client ? this.#server : this.#client;
  }

  #isReady(half: Half, piece: Piece): boolean {
    return (half.ended || piece.start <= half.next) && !this.#awaitsPeer(half, piece);
  }

  #awaitsPeer(half: Half, piece: Piece): boolean {
    const peer = this.#peerOf(half);
    return !peer.ended && piece.after > peer.next;
  }

  #deadline(half: Half): number {
    const [first] = half.held;
    if (!first) return Infinity;
    const awaited = first.start > half.next ? half : this.#peerOf(half);
    return first.segment.time + (awaited.acknowledged > awaited.next ? ACKNOWLEDGED_WAIT_MS : RETRANSMISSION_WAIT_MS);
  }

  #hold(half: Half, piece: Piece): void {
    // A view would keep the whole chunk of the file alive.
    piece.segment = { ...piece.segment, payload: Buffer.from(piece.segment.payload) };
    const before = half.held.findLastIndex(({ start, after }) => (start - piece.start || after - piece.after) <= 0);
    half.held.splice(before + 1, 0, piece);
    this.heldBytes += PIECE_BYTES + piece.segment.payload.length;
  }

  #drain(): void {
    while (this.#release(this.#client) || this.#release(this.#server));
  }

  #release(half: Half): boolean {
    const [first] = half.held;
    if (!first || !this.#isReady(half, first)) return false;
    half.held.shift();
    this.heldBytes -= PIECE_BYTES + first.segment.payload.length;
    this.#deliver(half, first);
    return true;
  }

  #deliver(half: Half, { start, segment }: Piece): void {
    if (this.closed) return;
    this.#time = Math.max(this.#time, segment.time);
    if (segment.reset) {
      this.#client.ended = this.#server.ended = true;
      this.#sink.reset(half.side, this.#time);
    }
    if (half.ended) return;

    if (start + segment.payload.length > half.next) {
      const fresh = segment.payload.subarray(half.next - start);
      half.next += fresh.length;
      this.#sink.data(half.side, fresh, this.#time);
    }
    this.#skipTo(half, start + segment.size);
    if (segment.fin) {
      half.ended = true;
      this.#sink.end(half.side, this.#time);
    }
  }

  #skipTo(half: Half, position: number): void {
    if (position <= half.next) return;
    this.#sink.missed(half.side, position - half.next, this.#time);
    half.next = position;
  }

  /** Steps over the earliest hole: that before a piece which waits for nothing that is itself held. */
  #skipOneLoss(): void {
    const waiting = [this.#client, this.#server].flatMap((half) => {
      const [piece] = half.held;
      return piece ? [{ half, piece, peer: this.#peerOf(half) }] : [];
    });
    const earliest = waiting.find(({ piece, peer }) => piece.after <= (peer.held[0]?.start ?? Infinity));
    // Two pieces that each acknowledge the other come only from a damaged capture.
    if (!earliest) for (const { piece } of waiting) piece.after = 0;
    else {
      const { half, piece, peer } = earliest;
      this.#time = Math.max(this.#time, piece.segment.time);
      if (!peer.ended) this.#skipTo(peer, piece.after);
      if (!half.ended) this.#skipTo(half, piece.start);
    }
    this.#drain();
  }
}
