import { Option, type Command } from 'commander';
import { parseFilter, type Filter } from '../filter/index.ts';
import { StoreReader, type Query } from '../outputs/store/reader.ts';
import { dbOption, keysOption, list, option, type DbOptions } from './options.ts';

export interface FilterOptions extends DbOptions {
  filter?: string;
}

export interface ReadingOptions extends FilterOptions {
  keys?: string;
  redact?: string[];
  json?: boolean;
}

export interface ListOptions extends ReadingOptions {
  last?: number;
}

/** For the commands that read a database through a filter. `filterOf` joins its parts. */
export function addFilterArgument(command: Command): Command {
  // Without this, `-from:x` would be read as the option -f.
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (args) => parseOptions(args.map((arg) => (/^-(?!-|n?\d+$)../.test(arg) ? ` ${arg}` : arg)));
  return (
    command
      .argument('[filter...]', 'such as state:failed duration:>2s "free text"; put it in single quotes')
      .addOption(dbOption())
      // A sidecar's A2A_DEBUGGER_FILTER says what its tap prints, and must not hide records from a query in that pod.
      .addOption(new Option('--filter <filter>', 'the same as the argument').hideHelp())
  );
}

export function filterOf(parts: string[], { filter }: FilterOptions): Filter {
  return parseFilter(
    [...parts, filter ?? '']
      .map((part) => part.trim())
      .join(' ')
      .trim(),
  );
}

export function addListOptions(command: Command, items: string): Command {
  const amount = (text: string): number => {
    if (!/^\d+$/.test(text.trim())) throw new Error('Give a whole number.');
    return Number(text);
  };
  return addReadingOptions(command).addOption(option('-n, --last <count>', `only the newest so many ${items}`, amount));
}

/** `openReader` reads them. */
export function addReadingOptions(command: Command): Command {
  return addFilterArgument(command)
    .addOption(keysOption())
    .addOption(option('--redact <names>', 'further JSON fields to mask in what --keys decrypts', list))
    .addOption(option('--json', 'print JSON lines on a terminal too'));
}

export async function openReader({ db, keys, redact = [] }: ReadingOptions): Promise<StoreReader> {
  if (keys === undefined) return new StoreReader(db);
  const [{ loadKeyring }, { DecryptingReader }] = await Promise.all([
    import('../keys/keyring-file.ts'),
    import('../outputs/store/decrypting-reader.ts'),
  ]);
  const keyring = loadKeyring(keys);
  return new DecryptingReader(db, () => keyring, redact);
}

/** The matches oldest first: all of them, or the last so many. */
export function listed<Item>(
  each: (query: Query) => Iterable<Item>,
  positionOf: (item: Item) => number,
  query: Query,
  last: number | undefined,
): Iterable<Item> {
  if (last === 0) return [];
  let after = 0;
  let seen = 0;
  for (const item of last === undefined ? [] : each({ ...query, order: 'newest' })) {
    after = positionOf(item) - 1;
    if (++seen === last) break;
  }
  return last !== undefined && seen === 0 ? [] : each({ ...query, order: 'oldest', after });
}
