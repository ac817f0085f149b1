import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { parseFilter } from '../../filter/index.ts';
import { exportCapture } from '../export/export.ts';
import type { StoreReader } from '../store/reader.ts';
import { filterOf, oneOf, type Parameters, wholeNumber } from './parameters.ts';

/** An export as a stream. It is made piece by piece as the browser takes it, between the turns of the live feeds. */
export function downloadOf(reader: StoreReader, parameters: Parameters): ReadableStream {
  const intent = wholeNumber(parameters, 'intent');
  const pieces = exportCapture(
    reader,
    intent === undefined ? filterOf(parameters) : parseFilter(`key:${intent}`),
    oneOf(parameters, 'format', ['jsonl', 'har']),
    oneOf(parameters, 'list', ['intents', 'exchanges']),
  );
  async function* paced(): AsyncGenerator<Buffer> {
    for (const piece of pieces) {
      if (piece !== '') yield Buffer.from(piece);
      await setImmediate();
    }
  }
  return Readable.toWeb(Readable.from(paced(), { objectMode: false })) as ReadableStream;
}
