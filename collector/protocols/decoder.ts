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
  /** Answers and items of exchanges whose start was never seen, as after the decoding thread was restarted. */
  orphans = 0;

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
    if (event.kind === 'response') return exchange?.response(event);
    if (!exchange && !this.#probes.has(event.exchange)) this.orphans += 1;
    if (event.kind === 'item') return exchange?.item(event);
    if (!this.#open.delete(event.exchange)) this.#probes.delete(event.exchange);
    exchange?.end(event);
  }
}
