import { createWriteStream, fstatSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import type { Entry } from '../../model/batch.ts';
import type { Lines } from '../../model/lines.ts';
import { createGap, createLog, type Report } from '../../model/notes.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { LineFormatter, type LineSettings } from './formatter.ts';

const MAX_WAITING_BYTES = 8 * 1024 * 1024;
/** At shutdown, a reader that takes nothing for this long is given up on. */
const STALLED_MS = 1000;

/** Stdout for the long-running commands. It never blocks: what a stalled reader has no room for is counted and dropped. */
export class Printer {
  readonly settings: LineSettings;
  readonly #formatter: LineFormatter;
  readonly #source: string | undefined;
  readonly #stream = openStdout();
  /** Settles when the reader has gone. */
  readonly closed = new Promise((resolve) => this.#stream.once('error', resolve));
  #broken = false;
  #unreported = 0;

  constructor(settings: LineSettings, source: string | undefined) {
    this.settings = settings;
    this.#formatter = new LineFormatter(settings);
    this.#source = source;
    this.#stream.on('error', () => (this.#broken = true));
    this.#stream.on('drain', () => this.#reportDropped());
  }

  readonly report: Report = (level, event, message, details) => {
    this.#note(createLog(Date.now(), level, event, message, details));
  };

  print(record: TrafficRecord, json?: string): void {
    const line = this.#formatter.format(record, json);
    if (line !== undefined) this.write(Buffer.from(`${line}\n`), 1);
  }

  printBatch(entries: Entry[], jsons: Lines): void {
    const { bytes, count } = this.#formatter.formatBatch(entries, jsons);
    if (count > 0) this.write(bytes, count);
  }

  /** Records that another writer has serialised. */
  printJson(lines: string[]): void {
    for (const json of lines) this.print(JSON.parse(json) as TrafficRecord, json);
  }

  /** Whole lines that are already formatted. */
  write(bytes: Uint8Array, lines: number, onWritten?: () => void): void {
    if (this.#broken || this.#stream.writableLength > MAX_WAITING_BYTES) {
      this.#unreported += lines;
    } else {
      this.#reportDropped();
      this.#stream.write(bytes, onWritten);
    }
  }

  /** Waits while the reader keeps taking lines. */
  async flush(): Promise<void> {
    let progress = { at: Date.now(), left: Infinity };
    while (!this.#broken && this.#stream.writableLength > 0 && Date.now() - progress.at < STALLED_MS) {
      // Unlike writableLength, this falls during one large write.
      const left = handleOf(this.#stream)?.writeQueueSize ?? this.#stream.writableLength;
      if (left !== progress.left) progress = { at: Date.now(), left };
      await setTimeout(10);
    }
  }

  /** Notes are printed only, so they have no id. */
  #note(record: TrafficRecord): void {
    this.print(Object.assign(record, { id: undefined, source: this.#source }));
  }

  #reportDropped(): void {
    const dropped = this.#unreported;
    if (dropped === 0) return;
    this.#unreported = 0;
    const message = `${dropped} lines were not printed, as stdout was not being read. "query" has the records.`;
    this.#note(createGap(Date.now(), 'stdout-stalled', dropped, message));
  }
}

interface StreamHandle {
  writeQueueSize: number;
  setBlocking(blocking: boolean): void;
}

function handleOf(stream: Writable): StreamHandle | undefined {
  return (stream as { _handle?: StreamHandle })._handle;
}

/** Node writes to files and terminals synchronously, which would let a slow disk or Ctrl-S stop the relay. */
function openStdout(): Writable {
  if (fstatSync(1).isFile()) return createWriteStream('', { fd: 1, autoClose: false });
  handleOf(process.stdout)?.setBlocking(false);
  return process.stdout;
}
