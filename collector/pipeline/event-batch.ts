import { NO_BODY, type Body, type WireEvent } from '../wire/events.ts';

/** Roughly what an event's own fields weigh. */
const EVENT_BYTES = 64;

/**
 * Wire events on their way to another thread. Cloning two flat arrays and moving one buffer costs a fraction of cloning
 * an object and a buffer for each event.
 */
export interface EventBatch {
  numbers: Float64Array;
  /** The fields that are not numbers. */
  fields: unknown[];
  bodies: ArrayBuffer;
}

export class EventPacker {
  #numbers: number[] = [];
  #fields: unknown[] = [];
  #bodies: Buffer[] = [];
  #bodyBytes = 0;

  /** Returns the bytes that the event takes up while it waits. */
  add(event: WireEvent): number {
    const numbers = this.#numbers;
    const fields = this.#fields;
    if (event.kind === 'notice' || (event.kind === 'end' && (event.outcome !== 'complete' || event.dropped))) {
      numbers.push(WHOLE_EVENT);
      fields.push(event);
      return 4 * EVENT_BYTES;
    }
    numbers.push(KINDS.indexOf(event.kind), event.exchange, event.time);
    if (event.kind === 'end') {
      fields.push(event.trailers);
      return EVENT_BYTES + (event.trailers?.length ?? 0);
    }
    const { bytes, size, cut } = event.body;
    numbers.push(bytes.length, size);
    fields.push(cut);
    if (bytes.length > 0) this.#bodies.push(bytes);
    this.#bodyBytes += bytes.length;
    if (event.kind === 'item') {
      fields.push(event.side === 'client', event.compressed);
      return EVENT_BYTES + bytes.length;
    }
    fields.push(event.head, event.changed);
    if (event.kind === 'request') fields.push(event.connection);
    return EVENT_BYTES + bytes.length + event.head.length;
  }

  take(): EventBatch {
    const bodies = Buffer.allocUnsafeSlow(this.#bodyBytes);
    let offset = 0;
    for (const bytes of this.#bodies) {
      bodies.set(bytes, offset);
      offset += bytes.length;
    }
    const batch = { numbers: new Float64Array(this.#numbers), fields: this.#fields, bodies: bodies.buffer };
    this.#numbers = [];
    this.#fields = [];
    this.#bodies = [];
    this.#bodyBytes = 0;
    return batch;
  }
}

const KINDS = ['request', 'response', 'item', 'end'] as const;
/** In place of a kind: the next field is the event itself. */
const WHOLE_EVENT = -1;

/** Reads the fields back in the order that `add` wrote them. */
export function unpackEvents({ numbers, fields, bodies }: EventBatch, accept: (event: WireEvent) => void): void {
  let numberIndex = 0;
  let index = 0;
  let offset = 0;
  const nextNumber = (): number => numbers[numberIndex++] as number;
  const next = (): never => fields[index++] as never;
  const nextBody = (): Body => {
    const length = nextNumber();
    offset += length;
    return {
      bytes: length === 0 ? NO_BODY.bytes : Buffer.from(bodies, offset - length, length),
      size: nextNumber(),
      cut: next(),
    };
  };
  while (numberIndex < numbers.length) {
    const first = nextNumber();
    if (first === WHOLE_EVENT) {
      accept(next());
      continue;
    }
    const kind = KINDS[first];
    const exchange = nextNumber();
    const time = nextNumber();
    if (kind === 'request')
      accept({ kind, exchange, time, body: nextBody(), head: next(), changed: next(), connection: next() });
    else if (kind === 'response') accept({ kind, exchange, time, body: nextBody(), head: next(), changed: next() });
    else if (kind === 'item')
      accept({
        kind,
        exchange,
        time,
        body: nextBody(),
        side: (next() as boolean) ? 'client' : 'server',
        compressed: next(),
      });
    else accept({ kind: 'end', exchange, time, outcome: 'complete', trailers: next() });
  }
}
