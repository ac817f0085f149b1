import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { printable } from '../../model/printable.ts';
import { formatTerminalLine, terminalOf, type Terminal } from '../../outputs/lines/terminal.ts';
import type { Query, StoredRecord, StoreReader } from '../../outputs/store/reader.ts';
import { addListOptions, filterOf, listed, openReader, type ListOptions } from '../reading.ts';
import { writeOut } from '../stdout.ts';

const POLL_MS = 100;

const EXAMPLES = `
Examples:
  a2a-debugger query inv-req-9a8b7c6d
  a2a-debugger query 'type:response duration:>2s -method:GetTask' | jq .
  a2a-debugger query --whole 'state:failed payload.sku:ABC-123'
  a2a-debugger query --follow --last 0 has:findings
  a2a-debugger query --keys keys.yaml '"out of stock"'

docs/filters.md lists the fields.`;

interface QueryOptions extends ListOptions {
  follow?: boolean;
  whole?: boolean;
}

export function define(command: Command): void {
  addListOptions(command, 'records')
    .option('-f, --follow', 'go on printing records as they are stored')
    .addOption(command.createOption('--whole', 'match intents, and print all their records').conflicts('follow'))
    .addHelpText('after', EXAMPLES)
    .action(query);
}

async function query(parts: string[], options: QueryOptions): Promise<void> {
  const filter = filterOf(parts, options);
  const terminal = options.json ? undefined : terminalOf(process.stdout);
  let reader = await openReader(options);
  let cursor = reader.lastId();
  const stored = { filter, before: cursor + 1 };
  const records = options.whole
    ? ofIntents(reader, stored, options.last)
    : listed(
        (range) => reader.eachRecord(range),
        ({ id }) => id,
        stored,
        options.last,
      );
  await writeOut(linesOf(records, terminal));

  while (options.follow) {
    await setTimeout(POLL_MS);
    if (reader.database.replaced()) {
      const successor = await openReader(options).catch(() => undefined);
      if (!successor) continue;
      reader.close();
      [reader, cursor] = [successor, 0];
    }
    const after = cursor;
    cursor = reader.lastId();
    await writeOut(linesOf(reader.eachRecord({ filter, order: 'oldest', after, before: cursor + 1 }), terminal));
  }
  reader.close();
}

function* ofIntents(reader: StoreReader, query: Query, last: number | undefined): Generator<StoredRecord> {
  for (const { intentKey } of listed(
    (range) => reader.eachIntent(range),
    (it) => it.intentKey,
    query,
    last,
  )) {
    yield* reader.recordsOf(intentKey);
  }
}

function* linesOf(records: Iterable<StoredRecord>, terminal: Terminal | undefined): Generator<string> {
  for (const stored of records)
    yield `${terminal ? formatTerminalLine(stored.record, terminal) : printable(stored.line)}\n`;
}
