import { statSync } from 'node:fs';
import { codeOf, messageOf } from '../model/errors.ts';
import type { Severity } from '../model/record.ts';
import { loadKeyring } from './keyring-file.ts';
import { NO_KEYS, type Keyring } from './keyring.ts';

const CHECK_INTERVAL_MS = 200;

export interface WatchedKeyring {
  current(): Keyring;
  close(): void;
}

/**
 * Keeps a keyring up to date. It polls, since change events miss Kubernetes' swap of a symlinked folder, and `stat`
 * follows the link to a new inode. A bad first load throws; a bad reload is reported and leaves the old keys in use.
 */
export function watchKeyring(
  file: string | undefined,
  report: (level: Severity, message: string) => void,
): WatchedKeyring {
  if (file === undefined) return { current: () => NO_KEYS, close: () => undefined };
  const versions = new Map<string, string>();
  const load = (): Keyring => {
    versions.clear();
    return loadKeyring(file, (path) => versions.set(path, versionOf(path)));
  };
  let keyring = load();
  const timer = setInterval(() => {
    if (Array.from(versions).every(([path, version]) => versionOf(path) === version)) return;
    try {
      keyring = load();
      report('info', `Reloaded the keyring ${file}.`);
    } catch (error) {
      report('error', `${messageOf(error)} The keys loaded before stay in use.`);
    }
  }, CHECK_INTERVAL_MS).unref();
  return { current: () => keyring, close: () => clearInterval(timer) };
}

function versionOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch (error) {
    return codeOf(error) ?? '';
  }
}
