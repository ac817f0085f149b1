import { matchesRecord, parseFilter, type Filter } from '../../filter/index.ts';
import type { Entry } from '../../model/batch.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { LineBuffer } from './line-buffer.ts';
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

  /** The lines of a batch in a buffer of their own, which can move to another thread. */
  formatBatch(entries: Entry[], jsons: string[]): { output: Uint8Array<ArrayBuffer>; count: number } {
    const { terminal, maxLineBytes, payloads } = this.#settings;
    const output = new LineBuffer(jsons.reduce((bytes, json) => bytes + Math.min(json.length, maxLineBytes) + 1, 0));
    entries.forEach(({ record }, index) => {
      if (!this.#isPrinted(record)) return;
      const json = jsons[index] ?? '';
      // JSON in ASCII has nothing left to escape, and encoding it tells that for free.
      const asItIs = !terminal && payloads && json.length + 1 < maxLineBytes && output.addIfAscii(json);
      if (!asItIs) output.add(this.#line(record, json));
    });
    return { output: output.bytes, count: output.lines };
  }

  /** Notes about the debugger itself pass any filter. */
  #isPrinted(record: TrafficRecord): boolean {
    return !this.#filter || record.type === 'log' || record.type === 'gap' || matchesRecord(this.#filter, record);
  }

  #line(record: TrafficRecord, json?: string): string {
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
