import type { Command } from 'commander';
import { coverageOf, describeCoverage } from '../../keys/coverage.ts';
import { generateAgent } from '../../keys/generate.ts';
import { loadKeyring } from '../../keys/keyring-file.ts';
import { UsageError } from '../../model/errors.ts';
import { keysOption, list } from '../options.ts';
import { writeLines } from '../stdout.ts';

const DEFAULT_KEYRING = 'keys.yaml';
const DEBUGGER_AGENT = 'agent://a2a-debugger.local/debugger/v1';

const EXAMPLES = `
Examples:
  a2a-debugger keys check --keys keys.yaml
  a2a-debugger keys generate --keys keys.yaml
  a2a-debugger keys generate agent://acme.example/debugger/v1 --capabilities place_order,cancel_order`;

export function define(command: Command): void {
  command.addHelpText('after', EXAMPLES);
  command
    .command('generate')
    .description("make an agent's key pairs, and add the agent to a keyring")
    .argument('[agent]', "the agent's id", DEBUGGER_AGENT)
    .addOption(keysOption().default(DEFAULT_KEYRING))
    .option('--capabilities <names>', "what the agent's identity claims", list)
    .addHelpText('after', EXAMPLES)
    .action(generate);
  command
    .command('check')
    .description('say which pairs of agents can be read and verified; exit 1 if none can be read')
    .argument('[file]', 'the keyring, in place of --keys')
    .addOption(keysOption().default(DEFAULT_KEYRING))
    .option('--json', 'print one JSON object')
    .addHelpText('after', EXAMPLES)
    .action(check);
}

async function generate(
  agent: string,
  { keys, capabilities }: { keys: string; capabilities?: string[] },
): Promise<void> {
  if (!/^[a-z][\w+.-]*:\S+$/i.test(agent)) {
    throw new UsageError(
      `"${agent}" is not an agent's id, which is a URI like ${DEBUGGER_AGENT}. Name the keyring with --keys.`,
    );
  }
  const { privateFiles, publicFiles } = generateAgent(keys, agent, capabilities);
  await writeLines([
    `Added ${agent} to ${keys}.`,
    `Keep these private: ${privateFiles.join(', ')}`,
    `Give these to the agents that should trust it: ${publicFiles.join(', ')}`,
    `Then: a2a-debugger replay INTENT_ID --keys ${keys} --as ${agent}`,
  ]);
}

async function check(file: string | undefined, { keys, json }: { keys: string; json?: boolean }): Promise<void> {
  const coverage = coverageOf(loadKeyring(file ?? keys));

  if (coverage.sharedKeys === 0 && !coverage.pairs.some(({ readable }) => readable)) process.exitCode = 1;
  await writeLines(json ? [JSON.stringify(coverage)] : describeCoverage(coverage));
}
