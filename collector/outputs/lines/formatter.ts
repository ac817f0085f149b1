import { matchesRecord, parseFilter, type Filter } from '../../filter/index.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { fitLine } from './shorten.ts';
import { formatTerminalLine, type Terminal } from './terminal.ts';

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

  /** `json` is the record as the store serialised it. Notes about the debugger itself pass any filter. */
  format(record: TrafficRecord, json?: string): string | undefined {
    const { terminal, maxLineBytes, payloads } = this.#settings;
    const isNote = record.type === 'log' || record.type === 'gap';
    if (this.#filter && !isNote && !matchesRecord(this.#filter, record)) return undefined;
    const shown = payloads ? record : { ...record, payload: undefined, text: undefined, diff: undefined };
    if (terminal) return formatTerminalLine(shown, terminal);
    return fitLine(shown, (payloads && json) || JSON.stringify(shown), maxLineBytes);
  }
}
