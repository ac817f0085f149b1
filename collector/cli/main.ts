#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { printable } from '../model/printable.ts';
import { createRecord } from '../model/record.ts';
import { describeFailure } from './failure.ts';

const COMMANDS: Record<string, string> = {
  demo: 'run sample agents behind a real tap, with the dashboard',
  tap: "relay an agent's traffic, and decode, store and print it",
  sniff: 'watch ports with tcpdump, without being in the path',
  query: 'print stored records',
  intents: 'print one line per stored intent',
  check: "print a capture's findings, and fail on them",
  explain: 'explain a finding',
  view: 'open the dashboard on a stored capture',
  url: "print the running dashboard's URL with its token",
  replay: 'send captured intents again, and compare the answers',
  import: 'read an export, a HAR file or a packet capture',
  export: 'write records as JSON lines or HAR',
  keys: 'generate or check a keyring',
  hub: "gather many sidecars' records from Redis",
};
/** Their stderr joins their stdout in a pod's log, so off a terminal it must be JSON too. */
const LONG_RUNNING = new Set(['demo', 'tap', 'sniff', 'view', 'hub']);

const EXAMPLES = `
Examples:
  a2a-debugger demo
  a2a-debugger tap 8080=localhost:9000 --keys keys.yaml | jq .
  a2a-debugger intents 'state:failed duration:>2s'
  a2a-debugger replay inv-req-9a8b7c6d --set payload.sku=XYZ

"a2a-debugger COMMAND --help" lists a command's options.`;

const [first = '', second = ''] = process.argv.slice(2);
const chosen = first === 'help' ? second : first;

function printError(message: string): void {
  const record = { ...createRecord('log', Date.now()), id: undefined, level: 'error', event: 'failed', message };
  const asJson = LONG_RUNNING.has(chosen) && !process.stderr.isTTY;
  const lines = asJson ? [JSON.stringify(record)] : message.split('\n');
  process.stderr.write(`${lines.map(printable).join('\n')}\n`);
}

/** Commander takes any set variable as given, even an empty one, or a switch set to "false". */
function dropUnsetVariables({ options, commands }: Command): void {
  for (const { envVar, required, optional } of options) {
    const off = required || optional ? /^\s*$/ : /^\s*(?:0|false|no|off)?\s*$/i;
    if (envVar !== undefined && off.test(process.env[envVar] ?? 'unset')) Reflect.deleteProperty(process.env, envVar);
  }
  commands.forEach(dropUnsetVariables);
}

async function main(): Promise<void> {
  const manifest = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as Record<
    string,
    string
  >;
  const program = new Command('a2a-debugger')
    .description(manifest.description ?? '')
    .version(manifest.version ?? '')
    .addHelpText('after', EXAMPLES)
    .configureOutput({ outputError: (text) => printError(text.trim()) })
    .exitOverride();
  program.on('beforeAllHelp', () => process.stdout.on('error', () => process.exit()));
  for (const [name, summary] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(summary);
    // Loading only the command that runs keeps the start quick.
    if (name === chosen)
      ((await import(`./commands/${name}.js`)) as { define(command: Command): void }).define(command);
  }
  dropUnsetVariables(program);
  await program.parseAsync();
}

try {
  await main();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    const { message, exitCode } = describeFailure(error);
    printError(message);
    process.exitCode = exitCode;
  }
}
