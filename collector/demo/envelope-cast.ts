import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import { generateAgent } from '../keys/generate.ts';
import { loadKeyring } from '../keys/keyring-file.ts';
import type { AgentPorts } from './agent-ports.ts';
import { type Cast, pick } from './cast.ts';
import { startEnvelopeAgent, type Work } from './envelope-agent.ts';
import { EnvelopeCaller, type Fault } from './envelope-caller.ts';
import { Party } from './envelope-party.ts';

const ORDER = 'agent://acme.example/order/v2';
const INVENTORY = 'agent://acme.example/inventory/v1';
const SHIPPING = 'agent://acme.example/shipping/v1';
const CAPABILITIES = {
  [ORDER]: ['place_order', 'cancel_order'],
  [INVENTORY]: ['read_stock', 'update_price'],
  [SHIPPING]: ['quote_shipping'],
};
const STOCK: Record<string, number> = { 'ABC-123': 42, 'KTL-220': 7, 'LMP-031': 0, 'DSK-900': 118 };
const CITIES = ['New York', 'São Paulo', '上海', 'Zürich'];
const FAULTS: Fault[] = ['slow-clock', 'low-trust', 'capability-case', 'stale-key'];

const inventoryWork: Work = {
  stages: ['querying_db', 'formatting_response'],
  stageMs: ({ recount }) => (recount ? 2500 : randomInt(5, 40)),
  answer: ({ sku, warehouse }) => ({ sku, warehouse, stock: STOCK[String(sku)] ?? 0, unit: 'pcs' }),
};

const shippingWork: Work = {
  stages: ['finding_routes', 'asking_carriers', 'pricing'],
  stageMs: () => randomInt(40, 200),
  answer: ({ destination, weightKg }) => ({ destination, price: 6 + 2.5 * Number(weightKg), currency: 'EUR' }),
};

/** An order agent that calls an inventory agent and a shipping agent, each with its own reading of the protocol. */
export async function startEnvelopeCast(folder: string): Promise<Cast> {
  const keys = join(folder, 'keys.yaml');
  for (const [id, capabilities] of Object.entries(CAPABILITIES)) generateAgent(keys, id, capabilities);
  const keyring = loadKeyring(keys);
  const plain = { tag: 'both', bound: false } as const;
  const bound = { tag: 'detached', bound: true } as const;
  const inventory = await startEnvelopeAgent(new Party(INVENTORY, keyring, plain), inventoryWork);
  const shipping = await startEnvelopeAgent(new Party(SHIPPING, keyring, bound), shippingWork);
  const callers: EnvelopeCaller[] = [];

  return {
    keys,
    routes: [inventory, shipping].flatMap(({ port, grpcPort }) => [{ port }, { port: grpcPort }]),
    scenes(tapped) {
      const at = (id: string, { port, grpcPort }: AgentPorts) => ({
        id,
        port: tapped(port),
        grpcPort: tapped(grpcPort),
      });
      const toInventory = new EnvelopeCaller(new Party(ORDER, keyring, plain), 'protobuf', at(INVENTORY, inventory));
      const toShipping = new EnvelopeCaller(new Party(ORDER, keyring, bound), 'json', at(SHIPPING, shipping));
      callers.push(toInventory, toShipping);
      const lookUp = () => ({ sku: pick(Object.keys(STOCK)), warehouse: pick(CITIES) });
      const parcel = () => ({ destination: pick(CITIES), weightKg: randomInt(1, 30) });
      return [
        { weight: 19, play: () => toInventory.send({ payload: lookUp() }) },
        { weight: 11, play: () => toShipping.send({ payload: parcel() }) },
        { weight: 2, play: () => toShipping.send({ payload: parcel(), interrupt: 'pause' }) },
        { weight: 2, play: () => toInventory.send({ payload: { ...lookUp(), recount: true } }) },
        { weight: 2, play: () => toInventory.send({ payload: { ...lookUp(), recount: true }, interrupt: 'abort' }) },
        ...FAULTS.map((fault) => ({ weight: 1, play: () => toInventory.send({ payload: lookUp(), fault }) })),
      ];
    },
    async close() {
      for (const caller of callers) caller.close();
      await Promise.all([inventory.close(), shipping.close()]);
    },
  };
}
