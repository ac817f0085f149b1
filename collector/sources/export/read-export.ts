import { crc32 } from 'node:zlib';
import { messageOf, UserError } from '../../model/errors.ts';
import type { Limits } from '../../model/limits.ts';
import { TRANSFER_VERSION, type Parcel, type Transferred } from '../../model/transfer.ts';
import { formatSize } from '../../model/units.ts';
import type { Masker } from '../../protocols/masking/masker.ts';
import { JsonLineSplitter, type JsonLine } from './json-lines.ts';
import { parseLine, type Line } from './parse-line.ts';

/** A line holds a body as its payload, as its text and as base64, and escapes can double the first two. */
const BODIES_PER_LINE = 8;

export interface ExportOptions {
  limits: Limits;
  masker: Masker;
  /** Told of each part of the input that was skipped or is missing. */
  damaged(message: string): void;
}

/** Reads an export, or the JSON lines that `tap` or `query` printed. It yields once for each chunk of input. */
export async function* readExport(input: AsyncIterable<Buffer>, options: ExportOptions): AsyncGenerator<Parcel[]> {
  const maxLineBytes = options.limits.bodyBytes * BODIES_PER_LINE;
  const reader = new ExportReader(options, maxLineBytes);
  const splitter = new JsonLineSplitter(maxLineBytes);
  for await (const chunk of input) {
    for (const line of splitter.push(chunk)) reader.read(line);
    yield reader.take();
  }
  for (const line of splitter.finish()) reader.read(line);
  reader.expectNoOpenExport();
  yield reader.take();
}

class ExportReader {
  readonly #options: ExportOptions;
  readonly #maxLineBytes: number;
  #parcels: Parcel[] = [];
  #lineNumber = 0;
  /** From a header to its end line. */
  #export: { origin: number; records: number; skipped: number } | undefined;

  constructor(options: ExportOptions, maxLineBytes: number) {
    this.#options = options;
    this.#maxLineBytes = maxLineBytes;
  }

  read({ number, text }: JsonLine): void {
    this.#lineNumber = number;
    let line: Line;
    try {
      if (text === undefined) throw new Error(`longer than ${formatSize(this.#maxLineBytes)}; raise --max-body`);
      line = parseLine(text, this.#options.limits.jsonDepth);
    } catch (error) {
      if (this.#export) this.#export.skipped += 1;
      this.#options.damaged(`Line ${this.#lineNumber} was skipped: ${messageOf(error)}.`);
      return;
    }
    if (line.kind === 'header') this.#begin(line.version, line.origin);
    else if (line.kind === 'end') this.#end(line.records);
    else if (line.kind !== 'note') this.#add(line);
  }

  take(): Parcel[] {
    return this.#parcels.splice(0);
  }

  expectNoOpenExport(): void {
    if (this.#export) this.#options.damaged(`The export breaks off at line ${this.#lineNumber}, before its end line.`);
  }

  #begin(version: number, origin: number): void {
    if (version > TRANSFER_VERSION) {
      throw new UserError(
        `The export at line ${this.#lineNumber} has version ${version}, and this a2a-debugger reads only up to ` +
          `${TRANSFER_VERSION}. Upgrade a2a-debugger.`,
      );
    }
    this.expectNoOpenExport();
    this.#export = { origin, records: 0, skipped: 0 };
  }

  #end(records: number): void {
    const missing = this.#export ? records - this.#export.records - this.#export.skipped : 0;
    if (missing > 0)
      this.#options.damaged(
        `The export that ends at line ${this.#lineNumber} lacks ${missing} of its ${records} records.`,
      );
    this.#export = undefined;
  }

  #add(item: Transferred): void {
    if (item.kind === 'record' && this.#export) this.#export.records += 1;
    mask(item, this.#options.masker);
    // Printed lines name no database, but each source writes one.
    const origin = this.#export?.origin ?? crc32(sourceOf(item) ?? '');
    const last = this.#parcels.at(-1);
    if (last?.origin === origin) last.items.push(item);
    else this.#parcels.push({ origin, items: [item] });
  }
}

function sourceOf(item: Transferred): string | undefined {
  return item.kind === 'merge' ? undefined : (item.kind === 'record' ? item.record : item.intent).source;
}

/** The file may have been edited, and `--redact` may name more than its capture did. */
function mask(item: Transferred, masker: Masker): void {
  const call = masker.forCall();
  if (item.kind === 'intent') item.intent.preview &&= call.text(item.intent.preview);
  if (item.kind !== 'record') return;
  const { record, raw } = item;
  const { http, text } = record;
  if (http) {
    http.path &&= call.target(http.path);
    http.headers = call.headers(http.headers);
    http.trailers &&= call.headers(http.trailers);
  }
  const holder = { value: record.payload };
  const inPayload = call.json(holder);
  record.payload = holder.value;
  record.text &&= call.text(record.text);
  if (raw && (inPayload || record.text !== text)) {
    record.masked = true;
    item.raw = undefined;
  }
}
