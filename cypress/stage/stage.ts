/** The real collector in front of real agents, for both browser drivers. A journey makes things happen by cues. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { startChainCast } from '../../collector/demo/chain-cast.ts';
import { startEnvelopeAgent } from '../../collector/demo/envelope-agent.ts';
import { EnvelopeCaller } from '../../collector/demo/envelope-caller.ts';
import { Party } from '../../collector/demo/envelope-party.ts';
import { connectSdkClient } from '../../collector/demo/sdk-client.ts';
import { generateAgent } from '../../collector/keys/generate.ts';
import { loadKeyring } from '../../collector/keys/keyring-file.ts';
import type { Cue } from '../journeys/driver.ts';
import { forwardPort } from './port-forward.ts';
import { startWriter } from './writer.ts';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const ORDER = 'agent://acme.example/order/v2';
const INVENTORY = 'agent://acme.example/inventory/v1';
const LAYOUT = { tag: 'both', bound: false } as const;

export interface Stage {
  /** The dashboard's URL with its token. */
  link: string;
  /** The tap in front of the A2A agent. */
  agentUrl: string;
  cue: (name: Cue, text: string) => Promise<unknown>;
  close: () => Promise<void>;
}

export async function startStage(): Promise<Stage> {
  const folder = mkdtempSync(join(tmpdir(), 'a2a-debugger-'));
  const [db, keys] = [join(folder, 'capture.db'), join(folder, 'keys.yaml')];
  for (const id of [ORDER, INVENTORY]) generateAgent(keys, id, ['read_stock']);
  const keyring = loadKeyring(keys);
  let recountMs = 1;
  const inventory = await startEnvelopeAgent(new Party(INVENTORY, keyring, LAYOUT), {
    stages: Array.from({ length: 20 }, (_, shelf) => `shelf_${shelf}`),
    stageMs: ({ sku }) => (sku === 'RECOUNT' ? recountMs : 1),
    answer: ({ sku }) => ({ sku, stock: 42, warehouse: '上海' }),
  });
  const [writer, chain] = await Promise.all([startWriter(), startChainCast()]);

  const ports = [writer.port, inventory.port, inventory.grpcPort, ...chain.routes.map(({ port }) => port)];
  const routes = ports.map((port) => `0=127.0.0.1:${port}`);
  const options = ['--db', db, '--keys', keys, '--ui', '0', '--source', 'stage-pod', '--filter', 'type:log'];
  const tap = spawn(process.execPath, [CLI, 'tap', ...routes, ...options], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [line] = (await once(createInterface(tap.stdout), 'line')) as [string];
  const listeners = (JSON.parse(line) as { routes?: { listener: string }[] }).routes;
  if (!listeners) throw new Error(`The tap did not start: ${line}`);
  const tapped = (port: number): number => Number(new URL(listeners[ports.indexOf(port)]?.listener ?? '').port);

  const link = new URL(execFileSync(process.execPath, [CLI, 'url', '--db', db], { encoding: 'utf8' }));
  const forward = await forwardPort(Number(link.port));
  link.port = String(forward.port);

  const agentUrl = `http://127.0.0.1:${tapped(writer.port)}`;
  const client = await connectSdkClient(agentUrl, 'jsonrpc');
  const receiver = { id: INVENTORY, port: tapped(inventory.port), grpcPort: tapped(inventory.grpcPort) };
  const caller = new EnvelopeCaller(new Party(ORDER, keyring, LAYOUT), 'protobuf', receiver);
  const [, failingOrder] = await chain.scenes(tapped);

  async function drain(events: AsyncIterator<unknown>): Promise<void> {
    while (!(await events.next()).done);
  }

  const cues: Record<Cue, (text: string) => unknown> = {
    send: (text) => client.send(text),
    sendWithId: (id) => client.send('found by its id', { messageId: id }),
    sendInContext: (text) => client.send(text, { contextId: 'trip-planning' }),
    beginStream: (text) => void drain(client.stream(text)).catch(() => undefined),
    release: writer.release,
    changeAnswer: writer.signWith,
    sendEnvelope: (sku) => caller.send({ payload: { sku, note: 'rush' } }),
    sendExpiredEnvelope: (sku) => caller.send({ payload: { sku }, fault: 'slow-clock' }),
    slowDownRecounts: () => (recountMs = 1000),
    failOrder: () => failingOrder?.play(),
    cutLink: () => forward.setUp(false),
    mendLink: () => forward.setUp(true),
  };

  return {
    link: link.href,
    agentUrl,
    cue: (name, text) => Promise.resolve(cues[name](text)),
    async close() {
      forward.close();
      caller.close();
      tap.kill('SIGINT');
      await Promise.all([once(tap, 'exit'), writer.close(), inventory.close(), chain.close()]);
      rmSync(folder, { recursive: true });
    },
  };
}
