import type { NoticeEvent, WireEvent } from '../wire/events.ts';
import { headerValue, parseHead } from '../wire/head.ts';
import { ExchangeDecoder, type DecoderContext } from './exchange-decoder.ts';
import type { Masker } from './masking/masker.ts';

/** Wire events in, masked messages out. */
export class Decoder {
  readonly #context: DecoderContext;
  readonly #masker: Masker;
  /**
   * By exchange; `null` for a Kubernetes probe. Not a Map: the tables that a busy Map discards still point at its old
   * values, which then survive the young garbage collector at a fifth of the tap's CPU.
   */
  readonly #open: Record<number, ExchangeDecoder | null> = {};
  /** Answers and items of exchanges whose start was never seen, as after the decoding thread was restarted. */
  orphans = 0;

  constructor(context: DecoderContext, masker: Masker) {
    this.#context = context;
    this.#masker = masker;
  }

  accept(event: Exclude<WireEvent, NoticeEvent>): void {
    if (event.kind === 'request') {
      const head = parseHead(event.head);
      const probe = headerValue(head.headers, 'user-agent')?.startsWith('kube-probe/');
      this.#open[event.exchange] = probe
        ? null
        : new ExchangeDecoder(this.#context, this.#masker.forCall(), event, head);
      return;
    }
    const exchange = this.#open[event.exchange];
    if (event.kind === 'response') return exchange?.response(event);
    if (exchange === undefined) this.orphans += 1;
    if (event.kind === 'item') return exchange?.item(event);
    Reflect.deleteProperty(this.#open, event.exchange);
    exchange?.end(event);
  }
}
