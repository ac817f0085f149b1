import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseDuration } from '../../model/units.ts';
import { DEFAULT_TIMEOUT_MS } from '../../replay/replayer.ts';
import { addCaptureOptions, addOptions, count, option, upstreamTlsOptions } from '../options.ts';
import { replay } from '../replay-run.ts';

const EXAMPLES = `
Examples:
  a2a-debugger replay inv-req-9a8b7c6d --keys keys.yaml
  a2a-debugger replay inv-req-9a8b7c6d --keys keys.yaml --set payload.sku=XYZ --dry-run
  a2a-debugger replay TASK_ID --to localhost:9001 -H "Authorization: Bearer $TOKEN"
  a2a-debugger replay --filter state:completed --concurrency 4 --junit replay.xml --yes

The exit code is 0 when every answer is the same as the original's, and 1 when not.`;

/** The value is read later, since Commander's errors quote it and it may be a credential. */
function repeated(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text, previous?: string[]) => [...(previous ?? []), text]);
}

function rate(text: string): number {
  const perSecond = Number(text.replace(/\/s$/, ''));
  if (perSecond > 0) return perSecond;
  throw new InvalidArgumentError('Give a number of replays per second, above 0.');
}

export function define(command: Command): void {
  command.argument('[intent]', "an intent's id");
  // What is sent, and where, is never taken from the environment: a sidecar's variables are meant for its tap.
  addOptions(command, 'What to send', [
    new Option('--filter <filter>', 'replay every matching intent, oldest first'),
    new Option('--to <url>', "the agent to send to (default: the original's upstream)"),
    new Option('--control-to <url>', "the gRPC address of that agent's control channel"),
    repeated('--set <path=value>', 'change the payload, as in payload.sku=XYZ or text=Hello'),
    repeated('--unset <path>', 'remove a field from the payload'),
    repeated('-H, --header <line>', 'add or replace a header; without a value, remove it'),
    repeated('--query <name=value>', 'add or replace a query parameter'),
    new Option('--as <agent>', "send an envelope under another of the keyring's identities").conflicts('sameId'),
    new Option('--same-id', "renew only an envelope's expiry and nonce"),
    new Option('--exact', 'send the captured bytes').conflicts(['set', 'unset', 'as', 'sameId']),
    new Option('--dry-run', 'show what would go out, and send nothing'),
    option('--read-only', 'refuse to send'),
  ]);
  addOptions(command, 'Running and comparing', [
    repeated('--ignore <path>', 'leave a path out of the diff; * is one step and ** any number'),
    option('--timeout <duration>', 'give up on one replay after this', parseDuration).default(DEFAULT_TIMEOUT_MS, '5m'),
    new Option('--rate <per-second>', 'start at most this many replays a second').argParser(rate),
    option('--concurrency <count>', 'replays under way at once', count).default(1),
    new Option('--junit <file>', 'write a JUnit report'),
    new Option('-y, --yes', 'do not ask before replaying a filter, or to an imported address'),
    option('--json', 'print JSON lines on a terminal too'),
  ]);
  addOptions(command, 'TLS', upstreamTlsOptions());
  addCaptureOptions(command).addHelpText('after', EXAMPLES).action(replay);
}
