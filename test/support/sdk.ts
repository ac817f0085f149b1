// Real agents and clients of the official SDK, releases 1.3 and 0.3, on JSON-RPC, REST and gRPC.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { credentials } from '@grpc/grpc-js';
import { Agent, fetch } from 'undici';
import type { Certificates } from '../../collector/demo/agent-ports.ts';
import type { Behaviour, Step, Turn } from '../../collector/demo/behaviour.ts';
import { type SdkAgent, startSdkAgent } from '../../collector/demo/sdk-agent.ts';
import { type Binding, BINDINGS, connectSdkClient, type SdkClient } from '../../collector/demo/sdk-client.ts';
import { connectLegacyClient, startLegacyAgent } from './sdk-v03.ts';

export const SDKS = ['1.3', '0.3'] as const;
export type Sdk = (typeof SDKS)[number];
export const SDK_BINDINGS = SDKS.flatMap((sdk) => BINDINGS.map((binding) => ({ sdk, binding })));
export { BINDINGS, type Binding, type SdkClient };

export const QUESTION = 'Which city?';
export const FAILURE = 'The supplier is out of stock.';

export interface TestAgent extends SdkAgent {
  /** Makes the answer from the whole text of a message. Assign to it to change the agent. */
  answer: (text: string) => string;
  /** The text of each message so far. */
  received: string[];
  /** Lets the `slow` tasks that are waiting now complete. */
  release(): void;
}

/**
 * The first word of a message picks the behaviour:
 * `reply` answers with a message and no task; `stream` sends the answer word by word; `ask` asks QUESTION and
 * completes on the next message; `fail` fails with FAILURE; `slow` works until it is canceled or released.
 * Anything else completes with one artifact.
 */
export async function startAgent(
  options: { sdk?: Sdk; name?: string; tls?: Certificates; behaviour?: Behaviour } = {},
): Promise<TestAgent> {
  const waiting: (() => void)[] = [];

  async function* behaviour({ text, resumed, signal }: Turn): AsyncGenerator<Step> {
    agent.received.push(text);
    const verb = resumed ? '' : text.split(' ')[0];
    if (verb === 'reply') return yield { reply: agent.answer(text) };
    const released = verb === 'slow' && new Promise<void>((resolve) => waiting.push((signal.onabort = resolve)));
    yield { state: 'working' };
    if (verb === 'ask') return yield { state: 'input-required', text: QUESTION };
    if (verb === 'fail') return yield { state: 'failed', text: FAILURE };
    await released;
    const chunks = verb === 'stream' ? agent.answer(text).split(/(?<= )/) : [agent.answer(text)];
    for (const [index, chunk] of chunks.entries()) yield { chunk, last: index === chunks.length - 1 };
    yield { state: 'completed' };
  }

  const start = options.sdk === '0.3' ? startLegacyAgent : startSdkAgent;
  const agent: TestAgent = {
    ...(await start({ name: 'Test agent', description: 'Does what the first word says.', behaviour, ...options })),
    answer: (text) => `echo: ${text}`,
    received: [],
    release: () => waiting.splice(0).forEach((resolve) => resolve()),
  };
  return agent;
}

/** The client is given only `url`, and finds the binding's address in the card that is served there. */
export function connect(
  url: string,
  options: { sdk?: Sdk; binding?: Binding; headers?: Record<string, string>; tls?: Certificates } = {},
): Promise<SdkClient> {
  const { sdk, binding = 'jsonrpc', headers, tls } = options;
  const dispatcher = new Agent({ connect: tls });
  return (sdk === '0.3' ? connectLegacyClient : connectSdkClient)(url, binding, {
    headers,
    fetchImpl: (input, init) => fetch(input, { ...init, dispatcher }),
    grpcChannelCredentials: tls && credentials.createSsl(tls.ca, tls.key, tls.cert),
  });
}

export async function collect<T>(events: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const event of events) all.push(event);
  return all;
}

/** Receives push notifications. `completed` resolves once one says that its task has completed. */
export async function startWebhook() {
  const received = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    received.push({ headers: request.headers, body });
    response.end();
    if (/completed/i.test((body.statusUpdate ?? body).status?.state)) server.emit('completed');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const close = () => void server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${port}/hook`, port, received, completed: once(server, 'completed'), close };
}
