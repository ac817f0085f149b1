import { messageOf, UserError } from '../../model/errors.ts';
import { isObject } from '../../model/json.ts';
import type { Limits } from '../../model/limits.ts';
import { formatSize } from '../../model/units.ts';
import { parseJson } from '../../protocols/content.ts';
import type { WireEvent } from '../../wire/events.ts';
import { validate } from '../export/parse-line.ts';
import { HAR_ENTRY } from './entry.ts';
import { eventsOf } from './events.ts';

/** It is one JSON value, and a JavaScript string ends a little above this. */
const MAX_HAR_BYTES = 500 * 1024 * 1024;
/** Chrome's `_initiator` nests once for each asynchronous caller. */
const MAX_HAR_DEPTH = 2000;

export interface HarOptions {
  limits: Limits;
  /** Told of each entry that was skipped. */
  damaged(message: string): void;
}

/** The events of all entries, in the order in which they happened. */
export async function readHar(input: AsyncIterable<Buffer>, options: HarOptions): Promise<WireEvent[]> {
  const entries = entriesOf(await textOf(input));
  const events = entries.flatMap((entry, index) => {
    try {
      return eventsOf(validate(HAR_ENTRY, entry), index + 1, options.limits);
    } catch (error) {
      options.damaged(`Entry ${index + 1} was skipped: ${messageOf(error)}.`);
      return [];
    }
  });
  return events.sort((left, right) => left.time - right.time);
}

async function textOf(input: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of input) {
    if ((length += chunk.length) > MAX_HAR_BYTES) {
      throw new UserError(`The HAR file is larger than ${formatSize(MAX_HAR_BYTES)}. Save fewer requests in it.`);
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function entriesOf(text: string): unknown[] {
  let har: unknown;
  try {
    har = parseJson(text, MAX_HAR_DEPTH);
  } catch (error) {
    const position = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? text.length);
    const line = text.slice(0, position).split('\n').length;
    throw new UserError(`The HAR file is not valid JSON at line ${line}, so nothing was imported. Save it again.`);
  }
  if (isObject(har) && isObject(har.log) && Array.isArray(har.log.entries)) return har.log.entries;
  throw new UserError('The HAR file has no list "log.entries", so nothing was imported. Save it again.');
}
