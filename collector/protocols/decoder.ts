import type { NoticeEvent, WireEvent } from '../wire/events.ts';
import { headerValue, parseHead } from '../wire/head.ts';
import { ExchangeDecoder, type DecoderContext } from './exchange-decoder.ts';
import type { Masker } from './masking/masker.ts';

/** Wire events in, masked messages out. */
export class Decoder {
  readonly #context: DecoderContext;
  readonly #masker: Masker;
  readonly #open = new Map<number, ExchangeDecoder>();
  readonly #probes = new Set<number>();
  /** Items of exchanges whose start was never seen, as after the decoding thread was restarted. */
  orphanedItems = 0;

  constructor(context: DecoderContext, masker: Masker) {
    this.#context = context;
    this.#masker = masker;
  }

  accept(event: Exclude<WireEvent, NoticeEvent>): void {
    if (event.kind === 'request') {
      const head = parseHead(event.head);
      if (headerValue(head.headers, 'user-agent')?.startsWith('kube-probe/')) this.#probes.add(event.exchange);
      else this.#open.set(event.exchange, new ExchangeDecoder(this.#context, this.#masker.forCall(), event, head));
      return;
    }
    const exchange = this.#open.get(event.exchange);
    if (event.kind === 'response') exchange?.response(event);
    else if (event.kind === 'item') {
      if (exchange) exchange.item(event);
      else if (!this.#probes.has(event.exchange)) this.orphanedItems += 1;
    } else {
      if (!this.#open.delete(event.exchange)) this.#probes.delete(event.exchange);
      exchange?.end(event);
    }
  }
}
