import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const WAIT_MS = 40_000;
const folders = [];
const children = new Set();

afterAll(async () => {
  await Promise.all([...children].map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A folder that is removed after the test file. */
export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'a2a-debugger-'));
  folders.push(folder);
  return folder;
}

/** Below the ports that the system gives out for port 0, and apart from those of other test files that run meanwhile. */
const OWN_PORTS = 1000;
const FIRST_PORT = 20_000 + OWN_PORTS * (Number(process.env.VITEST_POOL_ID ?? 0) % 12);
let portsTried = randomInt(OWN_PORTS);

/** A port that nothing listens on, or will by chance. Prefer port 0 and the `ready` line where that will do. */
export async function freePort() {
  const port = FIRST_PORT + (portsTried++ % OWN_PORTS);
  const server = createServer().listen(port, '127.0.0.1');
  if (!(await once(server, 'listening').catch(() => false))) return freePort();
  await once(server.close(), 'close');
  return port;
}

export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** Starts the built CLI. It is killed after the test file. */
export function spawnCli(args, { env, nodeArgs = [], wrapper = [], ...options } = {}) {
  const [program, ...rest] = [...wrapper, process.execPath, ...nodeArgs, CLI, ...args.map(String)];
  const child = spawn(program, rest, {
    env: { ...process.env, ...env },
    ...options,
  });
  children.add(child);
  child.on('exit', () => children.delete(child));
  return child;
}

/** Runs a command to its end. `lines` is stdout parsed as JSON lines. */
export async function run(args, { input, ...options } = {}) {
  const child = spawnCli(args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close');
  return {
    code,
    ...output,
    get lines() {
      return jsonLines(output.stdout);
    },
  };
}

/** Starts a long-running command and waits for its `ready` line. Any line that is not JSON fails the test. */
export async function start(args, options = {}) {
  const child = spawnCli(args, options);
  const lines = [];
  const changes = new EventEmitter().setMaxListeners(0);
  let closed = false;
  const exited = once(child, 'close').then(([code]) => {
    closed = true;
    changes.emit('change');
    return code;
  });
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on('line', (line) => {
      lines.push(JSON.parse(line));
      changes.emit('change');
    });
  }

  /** Resolves with the first `count` matching lines. */
  async function waitForAll(matches, count) {
    const signal = AbortSignal.timeout(WAIT_MS);
    const found = [];
    for (let next = 0; ;) {
      for (; next < lines.length && found.length < count; next++) if (matches(lines[next])) found.push(lines[next]);
      if (found.length === count) return found;
      if (closed || signal.aborted) {
        throw new Error(
          `Saw ${found.length} of ${count} lines for ${matches}. The last: ${JSON.stringify(lines.slice(-4))}`,
        );
      }
      await once(changes, 'change', { signal }).catch(() => {});
    }
  }
  const waitFor = async (matches) => (await waitForAll(matches, 1))[0];
  const stop = (signal = 'SIGTERM') => (child.kill(signal), exited);
  return { child, lines, waitFor, waitForAll, stop, exited, ready: await waitFor((line) => line.event === 'ready') };
}

/**
 * Starts a tap on free ports, one for each upstream (a port or a URL), with a new database and, unless `args` has
 * `--ui`, no dashboard. A printed record is already stored.
 */
export async function startTap(upstreams, args = [], options = {}) {
  const db = args.includes('--db') ? args[args.indexOf('--db') + 1] : join(tempFolder(), 'capture.db');
  const routes = upstreams.map((upstream) => `0=${typeof upstream === 'number' ? `127.0.0.1:${upstream}` : upstream}`);
  const tap = await start(
    ['tap', ...routes, '--db', db, ...(args.includes('--ui') ? [] : ['--no-ui']), ...args],
    options,
  );
  const urls = tap.ready.routes.map(({ listener }) => listener);
  const ports = urls.map((url) => Number(new URL(url).port));
  return { ...tap, db, urls, ports, url: urls[0], port: ports[0] };
}
