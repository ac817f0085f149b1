import { NO_BODY, type Body, type WireEvent } from '../wire/events.ts';

/** Roughly what an event's own fields weigh. */
const EVENT_BYTES = 64;

/**
 * Wire events on their way to another thread. Cloning one flat array and moving one buffer costs a fraction of cloning
 * an object and a buffer for each event.
 */
export interface EventBatch {
  fields: unknown[];
  bodies: ArrayBuffer;
}

export class EventPacker {
  #fields: unknown[] = [];
  #bodies: Buffer[] = [];
  #bodyBytes = 0;

  /** Returns the bytes that the event takes up while it waits. */
  add(event: WireEvent): number {
    const fields = this.#fields;
    if (event.kind === 'notice' || (event.kind === 'end' && (event.outcome !== 'complete' || event.dropped))) {
      fields.push(event);
      return 4 * EVENT_BYTES;
    }
    fields.push(KINDS.indexOf(event.kind), event.exchange, event.time);
    if (event.kind === 'end') {
      fields.push(event.trailers);
      return EVENT_BYTES + (event.trailers?.length ?? 0);
    }
    const { bytes, size, cut } = event.body;
    fields.push(bytes.length, size, cut);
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
    const batch = { fields: this.#fields, bodies: bodies.buffer };
    this.#fields = [];
    this.#bodies = [];
    this.#bodyBytes = 0;
    return batch;
  }
}

const KINDS = ['request', 'response', 'item', 'end'] as const;

/** Reads the fields back in the order that `add` wrote them. */
export function unpackEvents({ fields, bodies }: EventBatch, accept: (event: WireEvent) => void): void {
  let index = 0;
  let offset = 0;
  const next = (): never => fields[index++] as never;
  const nextBody = (): Body => {
    const length: number = next();
    offset += length;
    return {
      bytes: length === 0 ? NO_BODY.bytes : Buffer.from(bodies, offset - length, length),
      size: next(),
      cut: next(),
    };
  };
  while (index < fields.length) {
    const first = fields[index++] as number | WireEvent;
    if (typeof first !== 'number') {
      accept(first);
      continue;
    }
    const kind = KINDS[first];
    const exchange: number = next();
    const time: number = next();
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
