import type { KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import type * as Yaml from 'yaml';
import { codeOf, messageOf, UserError } from '../model/errors.ts';
import { isObject, type JsonObject } from '../model/json.ts';
import { Keyring, NO_KEYS, type AgentKeys } from './keyring.ts';
import { readPem, type KeyKind } from './pem.ts';

const SHARED_KEY = /^[0-9a-f]{64}$/i;
/** A key pasted where a name belongs must not be quoted in an error. */
const LOOKS_LIKE_A_KEY = /^(?:[0-9a-f]{32,}|[\w+/-]{43}=?|M[\w+/\s-]{56,}={0,2})$/i;
const READ_FAULTS: Record<string, string> = {
  ENOENT: 'does not exist',
  EACCES: 'is not readable by this user (in a pod, set fsGroup or defaultMode)',
  EISDIR: 'is a folder, not a file',
};

/** Reads a keyring and its key files. `onRead` hears of each file just before it is read. */
export function loadKeyring(file: string | undefined, onRead?: (path: string) => void): Keyring {
  if (file === undefined) return NO_KEYS;
  const read = (path: string): string => {
    onRead?.(path);
    try {
      return new TextDecoder().decode(readFileSync(path));
    } catch (error) {
      throw new Error(READ_FAULTS[codeOf(error) ?? ''] ?? `cannot be read (${codeOf(error)})`, { cause: error });
    }
  };
  let text: string;
  try {
    text = read(file);
  } catch (error) {
    throw new UserError(`The keyring ${file} ${messageOf(error)}. Check --keys, or make one with "keys generate".`);
  }
  try {
    const root = mapping(parseKeyringDocument(text).toJS(), 'the file', ['agents', 'sharedKeys']);
    const agents = Object.entries(mapping(root.agents, 'agents')).map(([id, entry]): [string, AgentKeys] => [
      id.trim(),
      readAgent(id, entry, (name) => resolve(dirname(file), name), read),
    ]);
    const sharedKeys = list(root.sharedKeys, 'sharedKeys').map(readSharedKey);
    // A file that is being rewritten is empty for a moment, and must not replace good keys.
    if (agents.length + sharedKeys.length === 0)
      throw new Error('it has no agents and no sharedKeys. See keys.example.');
    return new Keyring(new Map(agents), sharedKeys);
  } catch (error) {
    throw new UserError(`Keyring ${file}: ${messageOf(error)}`, { cause: error });
  }
}

export function parseKeyringDocument(text: string): Yaml.Document {
  // Loaded here, since a tap without a keyring should not wait for it.
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
  // Text that was pasted from a web page has no-break spaces.
  const plain = text.replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
  const lineCounter = new yaml.LineCounter();
  // The failsafe schema keeps a key of digits a string. Pretty errors would quote the line, and with it a key.
  const document = yaml.parseDocument(plain, { schema: 'failsafe', prettyErrors: false, lineCounter, merge: true });
  const [error] = document.errors;
  if (error) {
    const { line, col } = lineCounter.linePos(error.pos[0]);
    const cause = error.message.replace(/: .*/s, '');
    throw new Error(`line ${line}, column ${col} is not valid YAML (${cause}). Compare it with keys.example.`);
  }
  return document;
}

function isBlank(value: unknown): boolean {
  return value === undefined || value === null || value === '' || value === 'null' || value === '~';
}

function quotable(text: string): string {
  return LOOKS_LIKE_A_KEY.test(text) ? '(a value that looks like a key)' : text;
}

function mapping(value: unknown, what: string, names?: readonly string[]): JsonObject {
  if (isBlank(value)) return {};
  if (!isObject(value)) throw new Error(`${what} must be a mapping of "name: value" lines, as in keys.example.`);
  const stray = names && Object.keys(value).find((name) => !names.includes(name));
  if (stray !== undefined) {
    throw new Error(
      `${what} has the unknown field ${quotable(stray)}. Use ${names?.join(', ')}, and check the indentation.`,
    );
  }
  return value;
}

function list(value: unknown, what: string): string[] {
  if (isBlank(value)) return [];
  const items: unknown[] = typeof value === 'string' ? value.split(',') : Array.isArray(value) ? value : [value];
  return items.map((item) => {
    if (typeof item !== 'string') throw new Error(`${what} must be a list of strings, such as [first, second].`);
    return item.trim();
  });
}

function readSharedKey(text: string, index: number): Buffer {
  if (SHARED_KEY.test(text)) return Buffer.from(text, 'hex');
  throw new Error(`entry ${index + 1} of sharedKeys must be 64 hex digits. It has ${text.length} characters.`);
}

function readAgent(
  id: string,
  value: unknown,
  locate: (name: string) => string,
  read: (path: string) => string,
): AgentKeys {
  const entry = mapping(value, `agent ${quotable(id)}`, ['exchangeKey', 'signingKey', 'capabilities']);
  const readKey = (kind: KeyKind): KeyObject | undefined => {
    if (isBlank(entry[kind])) return undefined;
    const subject = `the ${kind} of agent ${id}`;
    if (typeof entry[kind] !== 'string') throw new Error(`${subject} must be the name of a PEM file.`);
    const given = entry[kind].trim();
    if (given.includes('-----')) return explained(subject, () => readPem(given, kind));
    const named = `${subject}, ${LOOKS_LIKE_A_KEY.test(given) ? quotable(given) : locate(given)},`;
    const text = explained(named, () => read(locate(given)), '. Name a PEM file, relative to the keyring.');
    return explained(named, () => readPem(text, kind));
  };
  return {
    exchangeKey: readKey('exchangeKey'),
    signingKey: readKey('signingKey'),
    capabilities: isBlank(entry.capabilities) ? undefined : list(entry.capabilities, `the capabilities of agent ${id}`),
  };
}

function explained<Result>(subject: string, step: () => Result, fix = ''): Result {
  try {
    return step();
  } catch (error) {
    throw new Error(`${subject} ${messageOf(error)}${fix}`, { cause: error });
  }
}
