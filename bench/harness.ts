import { spawn, spawnSync, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

/** What is measured runs on one core; the benchmark itself, with its callers and agents, on another. */
const SUBJECT_CORE = '0';
const DRIVER_CORE = '1';
const CLOCK_TICKS_PER_SECOND = 100;
const PORT_WAIT_MS = 30_000;

/** One line of the results. `met` is absent where there is no target. */
export interface Result {
  measure: string;
  value: string;
  target?: string;
  met?: boolean;
}

/** Each file of the benchmark exports one of these as `run`. */
export type Suite = (report: (result: Result) => void) => Promise<void>;

const children = new Set<ChildProcess>();
const scratch = mkdtempSync(join(tmpdir(), 'a2a-debugger-bench-'));

process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true });
});
process.on('SIGINT', () => process.exit(130));

/** A new folder that is removed when the benchmark ends. */
export function scratchFolder(): string {
  return mkdtempSync(join(scratch, 'run-'));
}

export function pinDriver(): void {
  spawnSync('taskset', ['--all-tasks', '--pid', '--cpu-list', DRIVER_CORE, String(process.pid)]);
}

/** Starts a program on the measured core. It is killed when the benchmark ends. */
export function spawnPinned(program: string, args: string[], options: SpawnOptions = {}): ChildProcess {
  const child = spawn('taskset', ['--cpu-list', SUBJECT_CORE, program, ...args], options);
  children.add(child);
  child.on('exit', () => children.delete(child));
  return child;
}

export async function stop(child: ChildProcess, signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
  if (child.kill(signal)) await once(child, 'exit');
}

/** Runs a command of the CLI to its end on the measured core, reading all that it prints. */
export async function timeCommand(args: string[]): Promise<{ ms: number; lines: number; code: number | null }> {
  const started = performance.now();
  const child = spawnPinned(process.execPath, [CLI, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  let lines = 0;
  child.stdout?.on('data', (chunk: Buffer) => (lines += countLines(chunk)));
  const [code] = (await once(child, 'close')) as [number | null];
  return { ms: performance.now() - started, lines, code };
}

export function countLines(chunk: Buffer): number {
  let lines = 0;
  for (let at = chunk.indexOf(0x0a); at !== -1; at = chunk.indexOf(0x0a, at + 1)) lines++;
  return lines;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function waitForPort(port: number): Promise<void> {
  for (const started = Date.now(); Date.now() - started < PORT_WAIT_MS;) {
    const socket = connect(port, '127.0.0.1');
    const open = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (open) return;
    await setTimeout(20);
  }
  throw new Error(`Nothing came to listen on port ${port}.`);
}

/** The resident memory of a process in MB, now or at its peak. */
export function memoryMb({ pid }: ChildProcess, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  const kib = new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid ?? 0}/status`, 'utf8'))?.[1];
  return (Number(kib) * 1024) / 1e6;
}

/** The CPU time that a process has used, over all its threads. */
export function cpuMs({ pid }: ChildProcess): number {
  const fields =
    readFileSync(`/proc/${pid ?? 0}/stat`, 'utf8')
      .split(') ')[1]
      ?.split(' ') ?? [];
  return ((Number(fields[11]) + Number(fields[12])) * 1000) / CLOCK_TICKS_PER_SECOND;
}

export function percentile(values: readonly number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? NaN;
}

export function atMost(measure: string, value: number, limit: number, unit: string): Result {
  return { measure, value: `${Number(value.toPrecision(3))} ${unit}`, target: `${limit} ${unit}`, met: value <= limit };
}
