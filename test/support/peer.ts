import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { vi } from 'vitest';

// Debian's own interpreter is the one that sees Debian's python3-* packages.
const PYTHON = '/usr/bin/python3';
const PEER = fileURLToPath(new URL('../fixtures/envelope/peer.py', import.meta.url));

export const INVENTORY = 'agent://acme.example/inventory/v1';
export const ORDER = 'agent://acme.example/order/v2';
export const LAYOUTS = ['appended', 'detached', 'bound', 'announced', 'bare'];

export const peerRuns = () => spawnSync(PYTHON, [PEER, '--help']).status === 0;

const runPeer = (...args) => promisify(execFile)(PYTHON, [PEER, ...args]);

function flags(options) {
  return Object.entries(options)
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) => {
      if (value === true) return `--${name}`;
      return `--${name}=${typeof value === 'object' ? JSON.stringify(value) : value}`;
    });
}

async function freePorts() {
  const servers = [createServer(), createServer()];
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** Starts the independent Python agent with new keys, or with the keys of another peer's `dir`. */
export async function startPeer({ layout = 'appended', dir: sharedDir = undefined } = {}) {
  const dir = sharedDir ?? mkdtempSync(join(tmpdir(), 'peer-'));
  if (!sharedDir) await runPeer('keys', dir);
  const [httpPort, grpcPort] = await freePorts();
  const child = spawn(PYTHON, [PEER, 'serve', dir, ...flags({ http: httpPort, grpc: grpcPort, layout })], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  // It prints nothing when it is ready, and opens its HTTP port last.
  await vi.waitFor(() => once(connect(httpPort, '127.0.0.1').end(), 'connect'), { timeout: 30_000, interval: 25 });

  return {
    dir,
    sidecarKeys: join(dir, 'sidecar.yaml'),
    bothKeys: join(dir, 'both.yaml'),
    httpPort,
    grpcPort,
    /** What the agent did with its next request: executed, cached, dropped, refused or aborted. */
    nextOutcome: async () => JSON.parse((await lines.next()).value).outcome,
    /** Runs the caller once, with the options of `peer.py send`. Gives {intentId, status, response, control}. */
    send: async (options) => JSON.parse((await runPeer('send', dir, ...flags(options))).stdout),
    async close() {
      child.kill();
      await exited;
      if (!sharedDir) rmSync(dir, { recursive: true });
    },
  };
}
