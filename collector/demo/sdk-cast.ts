import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Step, Turn } from './behaviour.ts';
import { type Cast, pick } from './cast.ts';
import { startSdkAgent } from './sdk-agent.ts';
import { BINDINGS, connectSdkClient, type SdkClient, type Seen } from './sdk-client.ts';

const CITIES = ['Lisbon', 'Zürich', '上海', 'São Paulo', 'Nairobi', 'Montréal', 'Osaka'];
const CARRIERS = ['Northwind Air', 'Harbour Line', 'Overland Rail'];
const UNSERVED_CITY = 'McMurdo Station';

async function* quoteShipping({ text, resumed, signal }: Turn): AsyncGenerator<Step> {
  const city = resumed ? text : / to (.+)/.exec(text)?.[1];
  yield { state: 'working', text: 'Asking the carriers.' };
  await sleep(randomInt(80, 600), undefined, { signal });
  if (city === undefined) {
    yield { state: 'input-required', text: 'Which city does the parcel go to?' };
  } else if (city === UNSERVED_CITY) {
    yield { state: 'failed', text: `No carrier serves ${city}.` };
  } else {
    const price = (9 + city.length * 2.35).toFixed(2);
    yield { chunk: `${pick(CARRIERS)} delivers to ${city} in ${randomInt(2, 9)} days for €${price}.`, last: true };
    yield { state: 'completed' };
  }
}

async function* writeReport({ text, signal }: Turn): AsyncGenerator<Step> {
  if (text.endsWith('?')) {
    yield { reply: 'I summarise sales for any city where we have a warehouse.' };
    return;
  }
  yield { state: 'working', text: 'Reading the order history.' };
  const report =
    `${text.replace('Summarise sales in ', '')} took ${randomInt(200, 900)} orders this week, ` +
    `up ${randomInt(2, 19)}% on the last. ${pick(CARRIERS)} carried most of them, and ${randomInt(2, 9)} came back.`;
  const chunks = report.match(/(\S+\s*){1,5}/g) ?? [];
  for (const [index, chunk] of chunks.entries()) {
    await sleep(randomInt(200, 700), undefined, { signal });
    yield { chunk, last: index === chunks.length - 1 };
  }
  yield { state: 'completed' };
}

/** A client on each binding, picked at random for each call. Its bearer token shows how credentials are masked. */
async function connect(port: number): Promise<() => SdkClient> {
  const headers = { authorization: `Bearer ${randomBytes(24).toString('base64url')}` };
  const clients = BINDINGS.map((binding) => connectSdkClient(`http://127.0.0.1:${port}`, binding, { headers }));
  const connected = await Promise.all(clients);
  return () => pick(connected);
}

async function answerQuestion(client: SdkClient): Promise<void> {
  const { taskId, contextId } = await client.send(`Quote shipping for ${randomInt(1, 30)} kg`);
  await sleep(randomInt(1500, 4000));
  await client.send(pick(CITIES), { taskId, contextId });
}

async function poll(client: SdkClient, text: string): Promise<void> {
  let task = await client.send(text, { returnImmediately: true });
  while (task.taskId !== undefined && (task.state === 'submitted' || task.state === 'working')) {
    await sleep(1500);
    task = await client.get(task.taskId);
  }
}

async function follow(client: SdkClient, text: string, cancelAt?: Seen['kind']): Promise<void> {
  for await (const { kind, taskId } of client.stream(text)) {
    if (kind === cancelAt && taskId !== undefined) await client.cancel(taskId);
  }
}

/** Two agents of the official SDK, which between them stream, ask for input, fail and are canceled. */
export async function startSdkCast(): Promise<Cast> {
  const [shipping, reports] = await Promise.all([
    startSdkAgent({ name: 'Shipping agent', description: 'Quotes the price of a parcel.', behaviour: quoteShipping }),
    startSdkAgent({ name: 'Report agent', description: 'Summarises sales by city.', behaviour: writeReport }),
  ]);
  const quote = (city: string): string => `Quote shipping for ${randomInt(1, 30)} kg to ${city}`;
  const summary = (): string => `Summarise sales in ${pick(CITIES)}`;
  return {
    routes: [shipping, reports].flatMap(({ port, grpcPort }) => [{ port }, { port: grpcPort }]),
    async scenes(tapped) {
      const [shipper, reporter] = await Promise.all([connect(tapped(shipping.port)), connect(tapped(reports.port))]);
      return [
        { weight: 14, play: () => follow(reporter(), summary()) },
        { weight: 8, play: () => answerQuestion(shipper()) },
        { weight: 2, play: () => shipper().send(quote(UNSERVED_CITY)) },
        { weight: 14, play: () => shipper().send(quote(pick(CITIES))) },
        { weight: 3, play: () => follow(reporter(), summary(), 'artifact') },
        { weight: 4, play: () => poll(reporter(), summary()) },
        { weight: 4, play: () => reporter().send('What can you report on?') },
        // The fault of a caller that kept a task id across the agent's restart.
        {
          weight: 1,
          play: () =>
            shipper()
              .send(pick(CITIES), { taskId: randomUUID() })
              .catch(() => undefined),
        },
      ];
    },
    async close() {
      await Promise.all([shipping.close(), reports.close()]);
    },
  };
}
