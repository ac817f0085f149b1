import type { Limits } from '../../model/limits.ts';
import type { WireEvent } from '../../wire/events.ts';
import { WireSink } from '../../wire/sink.ts';
import { type PacketOptions, PacketReader } from './packet-reader.ts';

export { isPacketCapture } from './packet-file.ts';

/**
 * Reads a pcap or pcapng stream. It yields after each chunk, so that a live pipe shows calls as they are made, with
 * the time on the capture's clock. If the input is damaged, all that came before is yielded first.
 */
export async function* importPackets(
  input: AsyncIterable<Buffer>,
  options: PacketOptions & { limits: Limits },
): AsyncGenerator<{ events: WireEvent[]; time: number }> {
  const events: WireEvent[] = [];
  const sink = new WireSink(options.limits, (event) => events.push(event));
  const reader = new PacketReader(sink, options);
  try {
    for await (const chunk of input) {
      reader.push(chunk);
      yield { events: events.splice(0), time: reader.time };
    }
    reader.checkEnd();
  } finally {
    reader.finish();
    const { shedExchanges, shedItems } = sink;
    if (shedExchanges + shedItems > 0) {
      options.warn(
        `${shedExchanges} calls and ${shedItems} stream events were dropped, as too much was under way at once. ` +
          'Import again with a larger --budget.',
      );
    }
    yield { events, time: reader.time };
  }
}
