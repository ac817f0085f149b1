import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash, randomBytes, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Behaviour } from './behaviour.ts';
import type { Cast } from './cast.ts';
import { connectTools, startToolServer, UNKNOWN_SKU } from './chain-tools.ts';
import { startSdkAgent } from './sdk-agent.ts';
import { connectSdkClient } from './sdk-client.ts';
import { RecentTasks } from './sdk-executor.ts';

interface Outcome {
  text: string;
  failed: boolean;
}

/** Does the next hop's part of an order, for the caller's own task if it has one. */
type Delegate = (order: string, taskId?: string) => Promise<Outcome>;

const currentOrder = new AsyncLocalStorage<string>();

/** Stands in for OpenTelemetry instrumentation: every call made for one order carries the same trace id. */
const tracedFetch: typeof fetch = (input, init) => {
  const order = currentOrder.getStore();
  if (order === undefined) return fetch(input, init);
  const traceId = createHash('sha256').update(order).digest('hex').slice(0, 32);
  const headers = new Headers(init?.headers);
  headers.set('traceparent', `00-${traceId}-${randomBytes(8).toString('hex')}-01`);
  return fetch(input, { ...init, headers });
};

async function connectAgent(url: string, binding: 'jsonrpc' | 'rest'): Promise<Delegate> {
  const client = await connectSdkClient(url, binding, { fetchImpl: tracedFetch });
  return async (order, taskId) => {
    const referenceTaskIds = taskId === undefined ? undefined : [taskId];
    const { state, text, statusText } = await currentOrder.run(order, () => client.send(order, { referenceTaskIds }));
    return { text: statusText ?? text, failed: state !== 'completed' };
  };
}

async function connectStock(url: string): Promise<Delegate> {
  const reserve = await connectTools(url, tracedFetch);
  return async (order) => {
    const { content, isError = false } = await currentOrder.run(order, () => reserve(order.split(' ').at(-1) ?? ''));
    return { text: content[0].text, failed: isError };
  };
}

/** An order goes from agent to agent and ends in an MCP tool call. A failure there comes back through all three. */
export async function startChainCast(): Promise<Cast> {
  // An agent listens before the tap does, and learns where the next hop is afterwards.
  const delegates: Delegate[] = [];
  const passOn = (hop: number, success: string, failure: string): Behaviour =>
    async function* ({ taskId, text, signal }) {
      yield { state: 'working' };
      await sleep(randomInt(20, 120), undefined, { signal });
      const outcome = await delegates[hop]?.(text, taskId);
      await sleep(randomInt(10, 60), undefined, { signal });
      if (!outcome || outcome.failed) {
        yield { state: 'failed', text: `${failure} ${outcome?.text ?? ''}` };
      } else {
        yield { chunk: `${success} ${outcome.text}`, last: true };
        yield { state: 'completed' };
      }
    };
  const tasks = new RecentTasks();
  const agent = (name: string, description: string, behaviour: Behaviour): ReturnType<typeof startSdkAgent> =>
    startSdkAgent({ name, description, behaviour, httpOnly: true, tasks });
  const servers = await Promise.all([
    agent('Checkout agent', 'Takes an order.', passOn(0, 'Order confirmed.', 'Order refused.')),
    agent('Fulfilment agent', 'Plans a delivery.', passOn(1, 'Ships tomorrow.', 'Cannot ship.')),
    agent('Warehouse agent', 'Picks the goods.', passOn(2, 'Picked.', 'Nothing to pick.')),
    startToolServer(),
  ]);
  const [checkout, fulfilment, warehouse, tools] = servers;

  return {
    routes: servers.map(({ port }) => ({ port, direction: port === tools.port ? 'outbound' : 'inbound' })),
    async scenes(tapped) {
      const url = ({ port }: { port: number }): string => `http://127.0.0.1:${tapped(port)}`;
      const [order, ...hops] = await Promise.all([
        connectAgent(url(checkout), 'jsonrpc'),
        connectAgent(url(fulfilment), 'rest'),
        connectAgent(url(warehouse), 'jsonrpc'),
        connectStock(url(tools)),
      ]);
      delegates.push(...hops);
      const buy = (sku: string): Promise<Outcome> => order(`Order ${randomInt(1e7, 1e8)}: one of ${sku}`);
      return [
        { weight: 6, play: () => buy(`ABC-${randomInt(100, 999)}`) },
        { weight: 2, play: () => buy(UNKNOWN_SKU) },
      ];
    },
    async close() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}
