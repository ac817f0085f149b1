import type { Command } from 'commander';
import { assemble } from '../../intents/assemble.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { printable } from '../../model/printable.ts';
import { formatIntentLine } from '../../outputs/lines/intent-line.ts';
import { terminalOf } from '../../outputs/lines/terminal.ts';
import { parsed } from '../../outputs/store/reader.ts';
import { addListOptions, filterOf, listed, openReader, type ListOptions } from '../reading.ts';
import { writeOut } from '../stdout.ts';

const EXAMPLES = `
Examples:
  a2a-debugger intents --last 20
  a2a-debugger intents 'state:failed from:*order* duration:>2s'
  a2a-debugger intents 'since:15m has:findings' | jq '{intentId, findings}'

docs/filters.md lists the fields.`;

export function define(command: Command): void {
  addListOptions(command, 'intents').addHelpText('after', EXAMPLES).action(intents);
}

async function intents(parts: string[], options: ListOptions): Promise<void> {
  const filter = filterOf(parts, options);
  const terminal = options.json ? undefined : terminalOf(process.stdout);
  const reader = await openReader(options);

  function* linesOf(found: Iterable<IntentSummary>): Generator<string> {
    for (const intent of found) {
      const { text } = assemble(parsed(reader.recordsOf(intent.intentKey)));
      yield `${terminal ? formatIntentLine(intent, text, terminal) : printable(JSON.stringify({ ...intent, text }))}\n`;
    }
  }

  await writeOut(
    linesOf(
      listed(
        (range) => reader.eachIntent(range),
        (it) => it.intentKey,
        { filter },
        options.last,
      ),
    ),
  );
  reader.close();
}
