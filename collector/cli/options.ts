import { hostname } from 'node:os';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseAddress, type Address } from '../model/address.ts';
import { messageOf } from '../model/errors.ts';
import { DEFAULT_LIMITS, DEFAULT_RETENTION } from '../model/limits.ts';
import { formatSize, parseDuration, parseSize } from '../model/units.ts';
import type { CaptureSettings } from '../pipeline/settings.ts';

export const DEFAULT_DB = 'a2a-debugger.db';
const DEFAULT_MAX_LINE = 16 * 1024;
const SHORTEST_LINE = 1024;
const SMALLEST_DB = 1024 * 1024;
/** SQLite's JSON functions stop at 1,000 levels, and a record adds a few to its payload's. */
const DEEPEST_JSON = 900;

/** An option that an `A2A_DEBUGGER_*` variable sets too: `--max-body` by `A2A_DEBUGGER_MAX_BODY`. */
export function option<T>(flags: string, description: string, parse?: (text: string, previous: T) => T): Option {
  const made = new Option(flags, description);
  made.env(`A2A_DEBUGGER_${made.name().toUpperCase().replaceAll('-', '_')}`);
  if (!parse) return made;
  return made.argParser((text, previous: T) => {
    try {
      return parse(text, previous);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });
}

/** For an option that can be repeated, or given as a comma-separated list. */
export function list(text: string, previous: string[] = []): string[] {
  return [...previous, ...text.split(',').map((item) => item.trim())].filter(Boolean);
}

export function count(text: string): number {
  if (!/^\s*[1-9]\d*\s*$/.test(text)) throw new Error('Give a whole number above 0.');
  return Number(text);
}

function depth(text: string): number {
  if (count(text) > DEEPEST_JSON) throw new Error(`The store takes at most ${DEEPEST_JSON} levels.`);
  return count(text);
}

function sizeOption(flags: string, description: string, bytes: number, smallest = 1): Option {
  const parse = (text: string): number => {
    if (parseSize(text) < smallest) throw new Error(`The smallest size is ${formatSize(smallest)}.`);
    return parseSize(text);
  };
  return option(flags, description, parse).default(bytes, formatSize(bytes).replace(' ', ''));
}

export function addOptions(command: Command, group: string, options: Option[]): Command {
  for (const added of options) command.addOption(added.helpGroup(`${group}:`));
  return command;
}

export interface DbOptions {
  db: string;
}

export function dbOption(): Option {
  return option('--db <file>', 'the SQLite database').default(DEFAULT_DB);
}

export function keysOption(): Option {
  return option('--keys <file>', 'the keyring, to decrypt and verify envelopes');
}

export interface UpstreamTlsOptions {
  upstreamCa?: string;
  upstreamCert?: string;
  upstreamKey?: string;
  insecure?: boolean;
}

export function upstreamTlsOptions(): Option[] {
  return [
    option('--upstream-ca <file>', 'verify https:// upstreams against this CA'),
    option('--upstream-cert <file>', 'the client certificate for https:// upstreams'),
    option('--upstream-key <file>', 'its key'),
    option('--insecure', "do not verify upstreams' certificates"),
  ];
}

export interface CaptureOptions extends DbOptions, UpstreamTlsOptions {
  keys?: string;
  proto?: string;
  redact?: string[];
  source?: string;
  threshold?: string[];
  cardKeys?: string;
  maxDb: number;
  maxAge?: number;
  maxBody: number;
  maxHeaders: number;
  maxDepth: number;
  maxIntents: number;
  budget: number;
}

/** For every command that decodes traffic into the database. `captureSettings` reads them. */
export function addCaptureOptions(command: Command): Command {
  addOptions(command, 'Capture', [
    dbOption(),
    keysOption(),
    option('--proto <file>', "your team's own schema of the envelope protocol"),
    option('--redact <names>', 'further headers, query parameters and JSON fields to mask', list),
    option('--source <name>', 'the name put on each record (default: $POD_NAME)'),
    option('--threshold <name=value>', 'change a threshold of a finding; "explain" lists them', list),
    option('--card-keys <file>', 'public keys to check the signatures of Agent Cards against'),
  ]);
  return addOptions(command, 'Limits', [
    sizeOption(
      '--max-db <size>',
      'drop the oldest intents when the database passes this',
      DEFAULT_RETENTION.maxBytes,
      SMALLEST_DB,
    ),
    option('--max-age <duration>', 'drop intents older than this, such as 24h', parseDuration),
    sizeOption('--max-body <size>', 'keep only the start of a larger body', DEFAULT_LIMITS.bodyBytes),
    sizeOption('--max-headers <size>', 'do not decode a message with larger headers', DEFAULT_LIMITS.headerBytes),
    option('--max-depth <levels>', 'do not decode JSON that nests deeper', depth).default(DEFAULT_LIMITS.jsonDepth),
    option('--max-intents <count>', 'intents followed in memory', count).default(DEFAULT_LIMITS.openIntents),
    sizeOption('--budget <size>', 'memory for traffic that is not yet stored', DEFAULT_LIMITS.budgetBytes),
  ]);
}

export function captureSettings(options: CaptureOptions, routes: CaptureSettings['routes'] = []): CaptureSettings {
  const thresholds = (options.threshold ?? []).map((pair) => {
    const [name = '', value = ''] = pair.split('=');
    return [name.trim(), value.trim()] as const;
  });
  return {
    db: options.db,
    retention: { maxBytes: options.maxDb, maxAgeMs: options.maxAge },
    limits: {
      bodyBytes: options.maxBody,
      headerBytes: options.maxHeaders,
      jsonDepth: options.maxDepth,
      budgetBytes: options.budget,
      openIntents: options.maxIntents,
    },
    source: sourceName(options),
    keys: options.keys,
    proto: options.proto,
    redact: options.redact ?? [],
    thresholds: Object.fromEntries(thresholds),
    cardKeys: options.cardKeys,
    upstreamTls: {
      cert: options.upstreamCert,
      key: options.upstreamKey,
      ca: options.upstreamCa,
      insecure: options.insecure,
    },
    routes,
  };
}

/** A hub tells its sidecars apart by name, so with `--redis` there always is one. */
export function sourceName({ source, redis }: { source?: string; redis?: string }): string | undefined {
  return source ?? (process.env.POD_NAME || (redis === undefined ? undefined : hostname()));
}

export interface LineOptions {
  filter?: string;
  maxLine?: number;
  payloads?: boolean;
  json?: boolean;
  source?: string;
}

/** For the long-running commands that print records. */
export function addLineOptions(command: Command): Command {
  return addOptions(command, 'Printing', [
    option('--filter <filter>', 'print only matching records; all are stored'),
    option('--no-payloads', 'keep payloads and texts off stdout'),
    option('--json', 'print JSON lines on a terminal too'),
    sizeOption('--max-line <size>', 'shorten JSON lines to stay under this', DEFAULT_MAX_LINE, SHORTEST_LINE),
  ]);
}

export function maxLineBytes({ maxLine }: LineOptions): number {
  return maxLine ?? DEFAULT_MAX_LINE;
}

export interface UiOptions {
  ui: Address | false;
  uiHost?: string[];
  readOnly?: boolean;
  allowReplayTo?: string[];
}

export function addUiOptions(command: Command, { optional = true } = {}): Command {
  const address = option('--ui <[host:]port>', 'where the dashboard listens', (text) => parseAddress(text));
  return addOptions(command, 'Dashboard', [
    address.default(parseAddress('4040'), '127.0.0.1:4040'),
    ...(optional ? [option('--no-ui', 'serve no dashboard')] : []),
    option('--ui-host <names>', "further host names that the dashboard answers to, such as a Service's", list),
    option(
      '--allow-replay-to <urls>',
      "further targets that the dashboard may replay to, besides the tap's upstreams",
      list,
    ),
    option('--read-only', 'let the dashboard send nothing'),
  ]);
}

export interface HealthOptions {
  health?: Address;
}

export function healthOption(): Option {
  // The kubelet connects to the pod's address, so a bare port listens on all of them.
  const parse = (text: string): Address => parseAddress(text, '');
  return option(
    '--health <[host:]port>',
    'serve /healthz, /readyz and /metrics; a bare port listens on every address',
    parse,
  );
}
