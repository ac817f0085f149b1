import { Option, type Command } from 'commander';
import { createLog } from '../../model/notes.ts';
import { UserError } from '../../model/errors.ts';
import { printable } from '../../model/printable.ts';
import { formatTerminalLine, terminalOf } from '../../outputs/lines/terminal.ts';
import { importFile, type Imported } from '../../pipeline/import.ts';
import { KNOWN_FORMATS, openInput } from '../../sources/import-input.ts';
import { parsePorts } from '../../sources/packets/ports.ts';
import { addCaptureOptions, captureSettings, option, type CaptureOptions } from '../options.ts';
import { outliveReader, writeOut } from '../stdout.ts';

const MAX_PROBLEMS_SHOWN = 20;
const LAST_BYTES_MS = 500;

const EXAMPLES = `
Examples:
  a2a-debugger import bug.jsonl --db bug.db && a2a-debugger view --db bug.db
  a2a-debugger import session.har
  kubectl logs POD -c a2a-debugger | a2a-debugger import -
  tcpdump -i lo -U -w - port 9000 | a2a-debugger import - --keys keys.yaml

The exit code is 1 when part of the input was damaged. The rest is imported.`;

interface ImportOptions extends CaptureOptions {
  port?: number[];
  print?: boolean;
  again?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<file>', `${KNOWN_FORMATS}, plain or gzipped; - reads stdin`)
    .option('--print', 'print the records as they are stored (default: for packets on stdin)')
    .option('--no-print', 'print only the summary')
    .addOption(
      new Option('--port <ports>', "of a packet capture, read only these servers' ports").argParser(parsePorts),
    )
    .option('--again', 'decode a HAR file or packet capture that was imported before')
    .addOption(option('--json', 'print JSON lines on a terminal too'));
  addCaptureOptions(command).addHelpText('after', EXAMPLES).action(runImport);
}

/** Ctrl-C is how a live pipe ends. It reaches the program before the pipe too, which gets a moment to finish. */
function endOnSignal(): AbortSignal {
  const end = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => setTimeout(() => end.abort(), LAST_BYTES_MS).unref());
  return end.signal;
}

async function runImport(file: string, options: ImportOptions, command: Command): Promise<void> {
  const terminal = options.json ? undefined : terminalOf(process.stdout);
  const settings = captureSettings(options);
  // The default cap would drop part of a large import, or of what a tap with a higher cap has stored.
  if (command.getOptionValueSource('maxDb') === 'default') settings.retention.maxBytes = Infinity;
  const warn = (message: string): void => void process.stderr.write(`${printable(message)}\n`);
  const problems: string[] = [];
  const counts = { records: 0, intents: 0, damaged: 0 };

  const input = await openInput(file, file === '-' ? endOnSignal() : undefined);
  const { print = file === '-' && input.format === 'packets' } = options;

  // A reader that has left, such as `head`, must not cut the import of a file short.
  if (file !== '-') outliveReader();
  let result: Imported;
  try {
    result = await importFile(input, {
      file,
      settings,
      ports: options.port,
      again: options.again ?? false,
      warn,
      damaged: (message) => ++counts.damaged <= MAX_PROBLEMS_SHOWN && problems.push(message),
      async stored(entries, lines) {
        counts.records += entries.length;
        counts.intents += entries.filter(({ record }) => record.intentKey === record.id).length;
        if (!print) return;
        const shown = terminal
          ? entries.map(({ record }) => formatTerminalLine(record, terminal))
          : lines.texts().map(printable);
        await writeOut(shown.map((line) => `${line}\n`));
      },
    });
  } catch (error) {
    if (counts.records > 0) warn(`${counts.records} records were imported before this:`);
    throw error;
  }

  if (counts.damaged > 0 && counts.records + result.duplicates === 0 && !result.known) {
    throw new UserError(`Nothing was imported. ${problems[0] ?? ''} The input must be ${KNOWN_FORMATS}.`);
  }
  problems.forEach(warn);
  if (counts.damaged > problems.length) warn(`${counts.damaged - problems.length} more were skipped.`);
  if (counts.damaged > 0) process.exitCode = 1;
  const message = result.known
    ? `This file is already in ${options.db}. Use --again to import it once more.`
    : `Imported into ${options.db}. New records: ${counts.records}. New intents: ${counts.intents}.` +
      (result.duplicates > 0 ? ` Records that were there already: ${result.duplicates}.` : '');
  const note = createLog(Date.now(), 'info', 'imported', message, { ...counts, ...result });
  await writeOut([`${printable(terminal ? message : JSON.stringify(note))}\n`]);
}
