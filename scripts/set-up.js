// Installs and builds what is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const OUTPUT_FOLDERS = new Set(['.next', 'out']);

function npm(...args) {
  // Its output goes to stderr, so that stdout stays the demo's JSON lines.
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: '1' };
  const { status } = spawnSync('npm', args, { stdio: ['ignore', 2, 2], env, shell: process.platform === 'win32' });
  if (status !== 0) process.exit(status ?? 1);
}

function lastChange(path) {
  if (!existsSync(path)) return 0;
  if (!statSync(path).isDirectory()) return statSync(path).mtimeMs;
  const sources = readdirSync(path).filter((name) => !OUTPUT_FOLDERS.has(name) && !name.endsWith('.tsbuildinfo'));
  return Math.max(0, ...sources.map((name) => lastChange(join(path, name))));
}

function isStale(output, ...sources) {
  return sources.some((source) => lastChange(source) > lastChange(output));
}

// Installing builds both halves too.
if (isStale('node_modules/.package-lock.json', 'package-lock.json')) npm('ci');
if (isStale('dist/.tsbuildinfo', 'collector')) npm('run', 'build:collector');
if (isStale('dashboard/out/index.html', 'dashboard', 'collector')) npm('run', 'build:dashboard');
