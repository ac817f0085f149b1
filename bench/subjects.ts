import { spawnSync, type ChildProcess } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { CLI, countLines, freePort, scratchFolder, spawnPinned, stop, waitForPort } from './harness.ts';
import type { Workload } from './workloads.ts';

const MOCKTTP = 'mockttp@4.7.0';
const PEERS_FOLDER = fileURLToPath(new URL('.peers', import.meta.url));
const CATCH_UP_MS = 60_000;

export interface Proxy {
  child: ChildProcess;
  port: number;
  /** Where it writes. */
  folder: string;
}

export type StartProxy = (upstream: number) => Promise<Proxy>;

async function startProxy(program: string, argumentsFor: (port: number, folder: string) => string[]): Promise<Proxy> {
  const [port, folder] = [await freePort(), scratchFolder()];
  const child = spawnPinned(program, argumentsFor(port, folder), {
    stdio: ['ignore', 'ignore', 'inherit'],
    cwd: PEERS_FOLDER,
  });
  await waitForPort(port);
  return { child, port, folder };
}

const startNginx: StartProxy = (upstream) =>
  startProxy('nginx', (port, folder) => {
    const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
    writeFileSync(
      join(folder, 'nginx.conf'),
      `daemon off; master_process off; pid nginx.pid; events {}
      http {
        access_log off; keepalive_requests 100000000; ${temporary.join(' ')}
        upstream agent { server 127.0.0.1:${upstream}; keepalive 64; keepalive_requests 100000000; }
        server { listen 127.0.0.1:${port}; location / { proxy_pass http://agent; proxy_http_version 1.1; proxy_set_header Connection ""; } }
      }`,
    );
    return ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'];
  });

const startMitmdump: StartProxy = (upstream) =>
  startProxy('mitmdump', (port, folder) => {
    const mode = `reverse:http://127.0.0.1:${upstream}@127.0.0.1:${port}`;
    return ['--mode', mode, '-w', join(folder, 'flows'), '--set', `confdir=${folder}`];
  });

const startMockttp: StartProxy = (upstream) =>
  startProxy(process.execPath, (port) => [
    '--input-type=commonjs',
    '--eval',
    `const server = require('mockttp').getLocal();
    server.forAnyRequest().always().thenForwardTo('http://127.0.0.1:${upstream}');
    server.on('request', (request) => request.body.getText());
    server.on('response', (response) => response.body.getText());
    server.start(${port});`,
  ]);

/** The proxies to compare with. One that is not installed is left out, with a note. */
export function findPeers(): Partial<Record<'nginx' | 'mitmdump' | 'mockttp', StartProxy>> {
  const hasMockttp = (): boolean => existsSync(join(PEERS_FOLDER, 'node_modules/mockttp'));
  // Not a development dependency, since only the benchmark needs its many packages.
  if (!hasMockttp()) spawnSync('npm', ['install', '--prefix', PEERS_FOLDER, '--ignore-scripts', MOCKTTP]);
  const ifFound = (name: string, found: boolean, start: StartProxy): StartProxy | undefined => {
    if (!found) console.error(`SKIPPED: the comparison with ${name}, which is not installed.`);
    return found ? start : undefined;
  };
  return {
    nginx: ifFound('nginx', spawnSync('nginx', ['-v']).status === 0, startNginx),
    mitmdump: ifFound('mitmdump', spawnSync('mitmdump', ['--version']).status === 0, startMitmdump),
    mockttp: ifFound('mockttp', hasMockttp(), startMockttp),
  };
}

/** The tap with everything on: store, findings, JSON lines, dashboard and metrics. */
export class TapUnderTest implements Proxy {
  readonly child: ChildProcess;
  readonly port: number;
  readonly folder = scratchFolder();
  readonly db = join(this.folder, 'capture.db');
  readonly #workload: Workload;
  /** Records printed; the `ready` line is not one. */
  printed = -1;
  readyAfterMs = NaN;

  static async start(upstream: number, workload: Workload): Promise<TapUnderTest> {
    const tap = new TapUnderTest(await freePort(), upstream, workload);
    await tap.caughtUp(0);
    return tap;
  }

  private constructor(port: number, upstream: number, workload: Workload) {
    const started = performance.now();
    const command = [
      CLI,
      'tap',
      `${port}=127.0.0.1:${upstream}`,
      '--db',
      this.db,
      '--ui',
      '0',
      '--health',
      '127.0.0.1:0',
    ];
    this.port = port;
    this.#workload = workload;
    this.child = spawnPinned(process.execPath, [...command, ...workload.tapArguments], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    this.child.stdout?.once('data', () => (this.readyAfterMs = performance.now() - started));
    this.child.stdout?.on('data', (chunk: Buffer) => (this.printed += countLines(chunk)));
  }

  async caughtUp(records: number): Promise<void> {
    for (const started = Date.now(); this.printed < records;) {
      await setTimeout(1);
      if (Date.now() - started > CATCH_UP_MS) throw new Error(`The tap printed ${this.printed} of ${records} records.`);
    }
  }

  /** Stops the tap, and fails unless every call was decoded and stored, with no gap and no finding. */
  async verify(calls: number): Promise<void> {
    await stop(this.child);
    const database = new Database(this.db, { readonly: true });
    const found = database
      .prepare(
        `SELECT max(id) AS last, count(*) AS kept, total(instr(line, ?) > 0) AS decoded,
          max(iif(instr(line, '"findings":[]') = 0 OR instr(line, '"type":"gap"') > 0, line, NULL)) AS fault FROM records`,
      )
      .get(this.#workload.proof) as { last: number; kept: number; decoded: number; fault: string | null };
    database.close();
    const { recordsPerCall } = this.#workload;
    // Retention may have dropped the oldest of a long run.
    const sound =
      found.last === calls * recordsPerCall && found.decoded >= Math.floor(found.kept / recordsPerCall) && !found.fault;
    if (!sound) throw new Error(`After ${calls} calls the store has ${JSON.stringify(found)}.`);
  }
}
