import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The full path of the first of these programs that is on PATH. */
export function findProgram(...names) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** For `describe.skipIf(missing(found, 'tcpdump'))`: skips loudly, but fails where CI is set. */
export function missing(found, what) {
  if (found) return false;
  if (process.env.CI) throw new Error(`${what} is missing, and CI may not skip the tests that need it.`);
  process.stderr.write(`\nSKIPPED: tests that need ${what}, which is missing.\n`);
  return true;
}
