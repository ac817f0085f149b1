import { matchesRecord, parseFilter, type Filter } from '../../filter/index.ts';
import type { Entry } from '../../model/batch.ts';
import { Lines } from '../../model/lines.ts';
import { isPrintableJson } from '../../model/printable.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { fitLine } from './shorten.ts';
import { formatTerminalLine, type Terminal } from './terminal.ts';

const WITHHELD = '(withheld by --no-payloads)';

/** Plain data, so that it can cross to a thread. */
export interface LineSettings {
  /** Absent for JSON lines. */
  terminal?: Terminal;
  filter?: string;
  maxLineBytes: number;
  payloads: boolean;
}

/** Decides which records are printed, and as what. */
export class LineFormatter {
  readonly #settings: LineSettings;
  readonly #filter: Filter | undefined;

  /** Throws a `UsageError` for a bad filter. */
  constructor(settings: LineSettings) {
    this.#settings = settings;
    this.#filter = settings.filter === undefined ? undefined : parseFilter(settings.filter);
  }

  /** `json` is the record as the store serialised it. */
  format(record: TrafficRecord, json?: string): string | undefined {
    return this.#isPrinted(record) ? this.#line(record, json) : undefined;
  }

  /** `jsons` are the records as the store serialised them, and are usually printed as they are. */
  formatBatch(entries: Entry[], jsons: Lines): Lines {
    const { terminal, maxLineBytes, payloads } = this.#settings;
    const isWhole = (_: Entry, index: number): boolean =>
      !terminal && payloads && jsons.sizeOf(index) + 1 < maxLineBytes;
    const { bytes } = jsons;
    // Lines that wait for a stalled stdout keep their whole buffer alive.
    const isSnug = 2 * bytes.length >= bytes.buffer.byteLength;
    if (isSnug && !this.#filter && entries.every(isWhole) && isPrintableJson(bytes)) return jsons;
    const output = new Lines(0);
    entries.forEach((entry, index) => {
      if (!this.#isPrinted(entry.record)) return;
      const json = jsons.bytesOf(index);
      if (isWhole(entry, index) && isPrintableJson(json)) output.addBytes(json);
      else output.add(this.#line(entry.record, json));
    });
    return output;
  }

  /** Notes about the debugger itself pass any filter. */
  #isPrinted(record: TrafficRecord): boolean {
    return !this.#filter || record.type === 'log' || record.type === 'gap' || matchesRecord(this.#filter, record);
  }

  #line(record: TrafficRecord, json?: string | Buffer): string {
    const { terminal, maxLineBytes, payloads } = this.#settings;
    const shown = payloads ? record : withoutContent(record);
    if (terminal) return formatTerminalLine(shown, terminal);
    return fitLine(shown, (payloads && json) || JSON.stringify(shown), maxLineBytes);
  }
}

/** Errors and findings can quote a body, so their messages go too. Their codes and hints stay. */
function withoutContent(record: TrafficRecord): TrafficRecord {
  return {
    ...record,
    payload: undefined,
    text: undefined,
    diff: undefined,
    error: record.error && { ...record.error, message: WITHHELD },
    findings: record.findings.map((finding) => ({ ...finding, message: WITHHELD })),
  };
}
