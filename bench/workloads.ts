import { randomBytes, randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as SdkGrpc from '@a2a-js/sdk/server/grpc';
import { SendMessageResponse } from '@a2a-js/sdk';
import { Party } from '../collector/demo/envelope-party.ts';
import { generateAgent } from '../collector/keys/generate.ts';
import { loadKeyring } from '../collector/keys/keyring-file.ts';
import { grpcMethod } from '../collector/protocols/a2a/grpc.ts';
import { capabilityHash, signIdentity } from '../collector/protocols/envelope/identity.ts';
import { scratchFolder } from './harness.ts';

/** The bodies of one call. An answer of several pieces is a stream, with one write for each. */
export interface Call {
  request: Buffer;
  answer: Buffer[];
}

export interface Workload {
  transport: 'http' | 'sse' | 'grpc';
  path: string;
  headers: Record<string, string>;
  answerType: string;
  recordsPerCall: number;
  /** Every printed answer must have this in it, or it was not decoded. */
  proof: string;
  tapArguments: string[];
  /** No two calls share their ids or texts. */
  make(): Call;
}

export const EVENTS_PER_STREAM = 50;

const SDK_HEADERS = {
  connection: 'keep-alive',
  Authorization: `Bearer ${randomBytes(32).toString('base64url')}`,
  Accept: 'application/json',
  'accept-language': '*',
  'sec-fetch-mode': 'cors',
  'user-agent': 'node',
  'accept-encoding': 'gzip, deflate',
};
const COMPLETED = '"state":"completed"';

function pick<T>(items: readonly T[]): T {
  // Skewed like a language: a few words are common and most are rare.
  return items[Math.floor(items.length ** Math.random()) - 1] as T;
}

function vocabulary(size: number, firstLetter: number, letters: number, longest: number): string[] {
  const letter = (): string => String.fromCharCode(firstLetter + Math.floor(Math.random() * letters));
  return Array.from({ length: size }, () => Array.from({ length: 2 + Math.random() * (longest - 1) }, letter).join(''));
}

const LATIN = vocabulary(20_000, 0x61, 26, 9);
const CHINESE = vocabulary(20_000, 0x4e00, 3000, 3);

function words(count: number, from = LATIN, separator = ' '): string {
  return Array.from({ length: count }, () => pick(from)).join(separator);
}

const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

/** A send and the finished task that answers it, as the official SDK writes them. */
function exchange(): { params: { message: object }; result: { task: object } } {
  const ids = { taskId: randomUUID(), contextId: randomUUID() };
  const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: words(5) }] };
  const task = {
    id: ids.taskId,
    contextId: ids.contextId,
    status: { state: 'TASK_STATE_COMPLETED', timestamp: new Date().toISOString() },
    artifacts: [{ artifactId: 'answer', name: 'Answer', parts: [{ text: words(6) }] }],
    history: [{ ...message, ...ids }],
  };
  return { params: { message }, result: { task } };
}

const A2A = {
  path: '/rpc',
  answerType: 'application/json; charset=utf-8',
  recordsPerCall: 2,
  proof: COMPLETED,
  tapArguments: [],
};
const JSON_HEADERS = { ...SDK_HEADERS, 'Content-Type': 'application/json' };

export const jsonRpc: Workload = {
  ...A2A,
  transport: 'http',
  headers: { ...JSON_HEADERS, 'A2A-Version': '1.0' },
  make() {
    const { params, result } = exchange();
    return {
      request: json({ jsonrpc: '2.0', method: 'SendMessage', params, id: 1 }),
      answer: [json({ jsonrpc: '2.0', id: 1, result })],
    };
  },
};

/** The search index's worst case: Chinese text, in the 0.3 dialect, with a data part and five times the size. */
export const chinese: Workload = {
  ...A2A,
  transport: 'http',
  headers: JSON_HEADERS,
  make() {
    const id = randomUUID();
    const rows = Array.from({ length: 12 }, (_, index) => ({ index, name: words(2), price: Math.random() * 100 }));
    const message = {
      kind: 'message',
      messageId: randomUUID(),
      role: 'user',
      parts: [{ kind: 'text', text: words(40, CHINESE, '') }],
    };
    const parts = [
      { kind: 'text', text: words(120, CHINESE, '') },
      { kind: 'data', data: { rows } },
    ];
    const result = {
      kind: 'task',
      id: randomUUID(),
      contextId: randomUUID(),
      status: { state: 'completed' },
      artifacts: [{ artifactId: 'a', parts }],
      history: [message],
    };
    return {
      request: json({ jsonrpc: '2.0', id, method: 'message/send', params: { message } }),
      answer: [json({ jsonrpc: '2.0', id, result })],
    };
  },
};

/** Never profiled or tuned for: REST, accented prose, a file, a trace id in the metadata and six times the size. */
export const untuned: Workload = {
  ...jsonRpc,
  path: '/rest/message:send',
  make() {
    const prose = (count: number): string => `“${words(count).replaceAll('ea', 'é')}” — ${words(count)}.`;
    const file = {
      raw: randomBytes(1500).toString('base64'),
      filename: `${words(1)}.pdf`,
      mediaType: 'application/pdf',
    };
    const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: prose(30) }, file] };
    const metadata = { traceparent: `00-${randomBytes(16).toString('hex')}-${randomBytes(8).toString('hex')}-01` };
    const task = {
      ...exchange().result.task,
      artifacts: [{ artifactId: 'a', parts: [{ text: prose(120) }] }],
      history: undefined,
    };
    return { request: json({ message, metadata }), answer: [json({ task })] };
  },
};

/** A send with a file part of this many characters. */
export function withFile(length: number): Workload {
  return {
    ...jsonRpc,
    make() {
      const { params, result } = exchange();
      const message = { ...params.message, parts: [{ raw: randomBytes(0.75 * length).toString('base64') }] };
      return {
        request: json({ jsonrpc: '2.0', method: 'SendMessage', params: { message }, id: 1 }),
        answer: [json({ jsonrpc: '2.0', id: 1, result })],
      };
    },
  };
}

export const stream: Workload = {
  ...jsonRpc,
  transport: 'sse',
  answerType: 'text/event-stream',
  recordsPerCall: EVENTS_PER_STREAM + 2,
  make() {
    const ids = { taskId: randomUUID(), contextId: randomUUID() };
    const chunk = (_: unknown, index: number): object => ({
      artifactUpdate: {
        ...ids,
        artifact: { artifactId: 'answer', parts: [{ text: `${words(3)} ` }] },
        append: index > 0,
      },
    });
    const results = [
      { task: { id: ids.taskId, contextId: ids.contextId, status: { state: 'TASK_STATE_WORKING' } } },
      ...Array.from({ length: EVENTS_PER_STREAM - 2 }, chunk),
      { statusUpdate: { ...ids, status: { state: 'TASK_STATE_COMPLETED' } } },
    ];
    return {
      request: json({ jsonrpc: '2.0', method: 'SendStreamingMessage', params: exchange().params, id: 1 }),
      answer: results.map((result) => Buffer.from(`data: ${JSON.stringify({ jsonrpc: '2.0', id: 1, result })}\n\n`)),
    };
  },
};

export function grpc(): Workload {
  const { sendMessage } = (createRequire(import.meta.url)('@a2a-js/sdk/server/grpc') as typeof SdkGrpc).A2AService;
  const method = grpcMethod(sendMessage.path);
  if (!method) throw new Error(`${sendMessage.path} is not known.`);
  return {
    ...A2A,
    transport: 'grpc',
    path: sendMessage.path,
    headers: {
      authorization: SDK_HEADERS.Authorization,
      'a2a-version': '1.0',
      'grpc-accept-encoding': 'identity,deflate,gzip',
      'accept-encoding': 'identity',
      'user-agent': 'grpc-node-js/1.14.7',
      'content-type': 'application/grpc',
      te: 'trailers',
    },
    answerType: 'application/grpc+proto',
    make() {
      const { params, result } = exchange();
      return {
        request: method.encodeRequest(params),
        answer: [sendMessage.responseSerialize(SendMessageResponse.fromJSON(result))],
      };
    },
  };
}

export function envelope(): Workload {
  const keys = join(scratchFolder(), 'keys.yaml');
  const [order, inventory] = ['agent://acme.example/order/v2', 'agent://acme.example/inventory/v1'];
  for (const id of [order, inventory]) generateAgent(keys, id, ['read_stock']);
  const party = (id: string): Party => new Party(id, loadKeyring(keys), { tag: 'both', bound: false });
  const [caller, agent] = [party(order), party(inventory)];
  const issuedAt = Math.floor(Date.now() / 1000) * 1000 - 1000;
  const claims = {
    agentId: order,
    capabilityHash: capabilityHash(['read_stock']),
    trustLevel: 85,
    issuedAt,
    expiresAt: issuedAt + 3_600_000,
  };
  const identity = signIdentity({ ...claims, form: 'protobuf', signature: Buffer.alloc(0) }, caller.signingKey);
  /** About 2 kB as JSON. */
  const payload = (): object => ({
    order: randomUUID(),
    note: words(40),
    lines: Array.from({ length: 20 }, () => ({
      sku: pick(LATIN),
      quantity: 1 + Math.floor(Math.random() * 99),
      description: words(5),
    })),
  });
  return {
    transport: 'http',
    path: '/a2a/v1/intent',
    headers: { 'X-A2A-Identity': identity, 'Content-Type': 'application/x-protobuf' },
    answerType: 'application/x-protobuf',
    recordsPerCall: 2,
    proof: '"signature":"valid"',
    tapArguments: ['--keys', keys],
    make() {
      const id = `inv-req-${randomUUID()}`;
      return { request: caller.seal(id, inventory, payload()), answer: [agent.seal(id, order, payload())] };
    },
  };
}
