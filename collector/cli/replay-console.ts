import { createInterface } from 'node:readline/promises';
import { createLog } from '../model/notes.ts';
import { UsageError, UserError } from '../model/errors.ts';
import type { IntentSummary } from '../model/intent.ts';
import { printable } from '../model/printable.ts';
import { type TrafficRecord } from '../model/record.ts';
import { terminalOf, type Terminal } from '../outputs/lines/terminal.ts';
import type { ShownCall } from '../replay/preview.ts';
import { callLines, describeSummary, progressBar, verdictLines, type Summary } from '../replay/report.ts';
import { outliveReader } from './stdout.ts';

const CLEAR_LINE = '\r\x1b[K';

interface Confirmation {
  to: URL | undefined;
  /** An address comes from an imported intent. */
  fromImport: boolean;
  yes: boolean;
}

/** What `replay` prints. Stdout has one result per intent; notes, progress and the summary go to stderr. */
export class ReplayConsole {
  readonly #terminal: Terminal | undefined;
  /** Set for a bulk replay. */
  readonly #total: number | undefined;
  readonly #said = new Set<string>();
  #done = 0;
  #notSame = 0;
  #showsProgress = false;

  constructor(json: boolean, total: number | undefined) {
    this.#terminal = json ? undefined : terminalOf(process.stdout);
    this.#total = total;
    // A reader that has left, such as `head`, must not cut replays off halfway.
    outliveReader();
  }

  async confirm(intents: readonly IntentSummary[], { to, fromImport, yes }: Confirmation): Promise<void> {
    // As a URL is read, so that http://trusted@elsewhere shows where it leads.
    const targets = new Set(intents.map(({ upstream = '' }) => (to ?? URL.parse(upstream))?.origin ?? 'no address'));
    const count = `${intents.length} ${intents.length === 1 ? 'intent' : 'intents'}`;
    const what = `${count} to ${[...targets].join(', ')}${fromImport ? ', as named by traffic that was captured elsewhere' : ''}`;
    if (yes) this.#log('replaying', `Replaying ${what}.`, { count: intents.length });
    else if (!process.stdin.isTTY) {
      const choices = fromImport ? 'Name the agent with --to, or add' : 'Add';
      throw new UsageError(`This would replay ${what}, and the agents would really act. ${choices} --yes to go on.`);
    } else {
      const prompt = createInterface({ input: process.stdin, output: process.stderr });
      const question = printable(`Replay ${what}? The agents will really act. [y/N] `);
      const answer = await prompt.question(question).catch(() => '');
      prompt.close();
      if (!/^\s*y(es)?\s*$/i.test(answer)) throw new UserError('Nothing was sent.');
    }
    this.#showsProgress = process.stderr.isTTY && this.#total !== undefined;
    this.#write(process.stderr, []);
  }

  /** Each is said once, however many intents it applies to. */
  notes(texts: Iterable<string>): void {
    for (const text of texts) {
      if (!this.#said.has(text)) this.#log('note', text);
      this.#said.add(text);
    }
  }

  dryRun(of: string, calls: ShownCall[]): void {
    const terminal = this.#terminal;
    const lines = terminal
      ? calls.flatMap((call) => callLines(call, terminal))
      : [printable(JSON.stringify({ type: 'replay', of, dryRun: true, calls }))];
    this.#write(process.stdout, lines);
  }

  verdict(record: TrafficRecord): void {
    this.#done += 1;
    if (!record.same) this.#notSame += 1;
    this.#write(
      process.stdout,
      this.#terminal ? verdictLines(record, this.#terminal) : [printable(JSON.stringify(record))],
    );
    // Whoever pipes stdout away still needs to see why nothing was sent.
    if (!this.#terminal && record.error && this.#total === undefined)
      this.#log('failed', record.error.message, { level: 'error' });
  }

  summary(summary: Summary): void {
    if (this.#total === undefined) return;
    if (this.#showsProgress) process.stderr.write(CLEAR_LINE);
    this.#showsProgress = false;
    this.#log('summary', describeSummary(summary), summary);
  }

  #log(event: string, message: string, details: object = {}): void {
    const record = createLog(Date.now(), 'info', event, message, details);
    this.#write(process.stderr, [printable(process.stderr.isTTY ? message : JSON.stringify(record))]);
  }

  #write(stream: NodeJS.WriteStream, lines: readonly string[]): void {
    if (this.#showsProgress) process.stderr.write(CLEAR_LINE);
    stream.write(lines.map((line) => `${line}\n`).join(''));
    if (this.#showsProgress) process.stderr.write(progressBar(this.#done, this.#total ?? 1, this.#notSame));
  }
}
