import type { Command } from 'commander';
import { parseFilter, type Filter } from '../../filter/index.ts';
import { ruleNamed } from '../../intents/rules/index.ts';
import { isAtLeast, Problems, type Problem } from '../../intents/rules/problems.ts';
import { printable } from '../../model/printable.ts';
import { SEVERITIES, type Severity, type TrafficRecord } from '../../model/record.ts';
import { paint, terminalOf, type Terminal } from '../../outputs/lines/terminal.ts';
import type { StoreReader } from '../../outputs/store/reader.ts';
import { list, option } from '../options.ts';
import { addReadingOptions, filterOf, openReader, type ReadingOptions } from '../reading.ts';
import { writeOut } from '../stdout.ts';

const COLOURS = { error: 'red', warning: 'yellow', info: 'gray' } as const;

interface CheckOptions extends ReadingOptions {
  failOn: Severity | 'never';
  ignore?: string[];
}

export function define(command: Command): void {
  addReadingOptions(command)
    .addOption(
      option('--fail-on <severity>', 'exit 1 on a finding of this severity or worse')
        .choices([...SEVERITIES.toReversed(), 'never'])
        .default('error'),
    )
    .addOption(option('--ignore <codes>', 'leave out these findings', list))

    .addHelpText(
      'after',
      `
A fault that repeats at one agent is one problem, with a count.

Examples:
  a2a-debugger check
  a2a-debugger check --db capture.db --fail-on warning --ignore task-failed
  a2a-debugger check 'to:*inventory* since:1h' | jq -r .message`,
    )
    .action(check);
}

async function check(parts: string[], options: CheckOptions): Promise<void> {
  const { failOn, ignore = [] } = options;
  const filter = filterOf(parts, options);
  const ignored = new Set(ignore.map((code) => ruleNamed(code).code));
  const terminal = options.json ? undefined : terminalOf(process.stdout);
  const reader = await openReader(options);
  const problems = findProblems(reader, filter, ignored);
  const summary = summarise(problems, reader, filter);
  // A tap that saw nothing must not pass a gate.
  const empty = reader.lastId() === 0;
  reader.close();
  if (failOn !== 'never' && (empty || problems.some(({ severity }) => isAtLeast(severity, failOn))))
    process.exitCode = 1;
  await writeOut(
    problems.map((problem) => `${terminal ? draw(problem, terminal) : printable(JSON.stringify(problem))}\n`),
  );
  process.stderr.write(`${summary}\n`);
}

function findProblems(reader: StoreReader, filter: Filter, ignored: Set<string>): Problem[] {
  const problems = new Problems();
  // Deciding for an intent can take all of its records, and a long stream can have a finding on each.
  const selected = new Map<number, boolean>();
  for (const stored of reader.eachRecord({ filter: parseFilter('has:findings'), order: 'oldest' })) {
    const { record } = stored;
    const intent = record.intentKey === undefined ? undefined : reader.intent(record.intentKey);
    if (intent && !selected.has(intent.intentKey)) selected.set(intent.intentKey, reader.matches(filter, intent));
    if (!(intent && selected.get(intent.intentKey)) && !stored.matches(filter)) continue;
    for (const finding of record.findings) {
      if (!ignored.has(finding.code)) problems.add(record, finding, intent?.to ?? calledBy(record));
    }
  }
  return problems.list();
}

function calledBy({ type, side, from, to }: TrafficRecord): string | undefined {
  return type === 'response' || side === 'server' ? from : to;
}

function draw({ severity, code, to, count, message, hint, intentIds }: Problem, terminal: Terminal): string {
  const where = `${count === 1 ? 'once' : `${count} times`}${to === undefined ? '' : ` at ${to}`}`;
  return [
    `${paint(terminal, COLOURS[severity], `${severity} ${code}`)} ${paint(terminal, 'gray', where)}`,
    `  ${printable(message)}`,
    `  ${paint(terminal, 'gray', hint)}`,
    ...(intentIds.length > 0 ? [`  ${paint(terminal, 'cyan', intentIds.join(' '))}`] : []),
    '',
  ].join('\n');
}

/** A gate that passes on no traffic, or on part of it, must say so. */
function summarise(problems: Problem[], reader: StoreReader, filter: Filter): string {
  const exists = (matching: Filter): boolean => reader.records({ filter: matching, limit: 1 }).items.length > 0;
  if (problems.length === 0 && !exists(filter) && reader.intents({ filter, limit: 1 }).items.length === 0) {
    return reader.lastId() === 0
      ? 'Nothing was checked: the capture is empty.'
      : 'Nothing was checked: nothing matches.';
  }
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const { length } = problems.filter((problem) => problem.severity === severity);
    return length === 0 ? [] : `${length} ${severity}${length === 1 || severity === 'info' ? '' : 's'}`;
  });
  const gaps = exists(parseFilter('type:gap')) ? ' The capture has gaps, so some traffic was not checked.' : '';
  return `${counts.length === 0 ? 'No findings' : `Problems: ${counts.join(', ')}`}.${gaps}`;
}
