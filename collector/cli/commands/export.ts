import { createWriteStream } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { Option, type Command } from 'commander';
import { codeOf, UsageError, UserError } from '../../model/errors.ts';
import { exportCapture, type ExportFormat } from '../../outputs/export/export.ts';
import { StoreReader } from '../../outputs/store/reader.ts';
import { addFilterArgument, filterOf, type FilterOptions } from '../reading.ts';
import { writeOut } from '../stdout.ts';

const EXAMPLES = `
Examples:
  a2a-debugger export inv-req-9a8b7c6d > bug.jsonl
  a2a-debugger export 'state:failed since:1h' -o failures.har
  kubectl exec POD -c a2a-debugger -- a2a-debugger export | a2a-debugger import -

Each matching intent is exported whole. Payloads are in clear; credentials are masked.`;

interface ExportOptions extends FilterOptions {
  output?: string;
  format?: ExportFormat;
}

export function define(command: Command): void {
  addFilterArgument(command)
    .option('-o, --output <file>', 'write to this file instead of stdout')
    .addOption(new Option('--format <format>', 'default: har for a .har file, else jsonl').choices(['jsonl', 'har']))
    .addHelpText('after', EXAMPLES)
    .action(exportRecords);
}

async function exportRecords(parts: string[], options: ExportOptions): Promise<void> {
  const { db, output = '-', format = /\.har$/i.test(output) ? 'har' : 'jsonl' } = options;
  const filter = filterOf(parts, options);
  const reader = new StoreReader(db);

  function* pieces(): Generator<string> {
    const records = yield* exportCapture(reader, filter, format);
    if (records === 0) process.stderr.write('Nothing matches, so the export is empty.\n');
  }

  await (output === '-' ? writeOut(pieces()) : save(pieces(), output, db));
  reader.close();
}

/** A file is replaced only by a whole export. Like the database, it holds payloads, so only its owner may read it. */
async function save(pieces: Iterable<string>, file: string, db: string): Promise<void> {
  const [existing, database] = await Promise.all([stat(file).catch(() => undefined), stat(db)]);
  if (existing?.ino === database.ino && existing.dev === database.dev) {
    throw new UsageError(`${file} is the database itself. Name another file with --output.`);
  }
  const draft = existing && !existing.isFile() ? file : `${file}.${process.pid}.partial`;
  try {
    await pipeline(pieces, createWriteStream(draft, { mode: 0o600 }));
    if (draft !== file) await rename(draft, file);
  } catch (error) {
    if (draft !== file) await rm(draft, { force: true });
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot write ${file} (${codeOf(error) ?? ''}). Check its folder and the free space there.`);
  }
}
