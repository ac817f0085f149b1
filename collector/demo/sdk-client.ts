import { randomUUID } from 'node:crypto';
import { type Message, SendMessageRequest, type StreamResponse, type Task, taskStateToJSON } from '@a2a-js/sdk';
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { GrpcTransportFactory } from '@a2a-js/sdk/client/grpc';
import type { ChannelCredentials } from '@grpc/grpc-js';
import type { State } from '../model/states.ts';
import { textOfParts } from './sdk-executor.ts';

export const BINDINGS = ['jsonrpc', 'rest', 'grpc'] as const;
export type Binding = (typeof BINDINGS)[number];

/** One answer or stream event, as the client saw it. */
export interface Seen {
  kind: 'message' | 'task' | 'status' | 'artifact';
  taskId?: string;
  contextId?: string;
  state?: State;
  /** The text of a message, of a chunk, or of a task's artifacts. */
  text: string;
  /** The text that came with the state, such as the agent's question. */
  statusText?: string;
}

export interface SendOptions {
  messageId?: string;
  taskId?: string;
  contextId?: string;
  referenceTaskIds?: string[];
  returnImmediately?: boolean;
  webhook?: { url: string; token?: string };
}

export interface SdkClient {
  send(text: string, options?: SendOptions): Promise<Seen>;
  stream(text: string, options?: SendOptions): AsyncGenerator<Seen>;
  subscribe(taskId: string): AsyncGenerator<Seen>;
  get(taskId: string): Promise<Seen>;
  cancel(taskId: string): Promise<Seen>;
}

export interface ClientOptions {
  headers?: Record<string, string>;
  fetchImpl?: typeof fetch;
  grpcChannelCredentials?: ChannelCredentials;
}

/** Reads the Agent Card at `url` and calls the address that it gives for the binding, as any SDK client does. */
export async function connectSdkClient(url: string, binding: Binding, options: ClientOptions = {}): Promise<SdkClient> {
  const Transport = { jsonrpc: JsonRpcTransportFactory, rest: RestTransportFactory, grpc: GrpcTransportFactory }[
    binding
  ];
  const cardResolver = new DefaultAgentCardResolver(options);
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- the SDK declares its plain options as classes
  const client = await new ClientFactory({ transports: [new Transport(options)], cardResolver }).createFromUrl(url);
  const call = { serviceParameters: options.headers };
  return {
    send: async (text, sendOptions) => seenResult(await client.sendMessage(request(text, sendOptions), call)),
    stream: (text, sendOptions) => seenEvents(client.sendMessageStream(request(text, sendOptions), call)),
    subscribe: (id) => seenEvents(client.resubscribeTask({ id, tenant: '' }, call)),
    get: async (id) => seenResult(await client.getTask({ id, tenant: '' }, call)),
    cancel: async (id) => seenResult(await client.cancelTask({ id, tenant: '', metadata: undefined }, call)),
  };
}

function request(text: string, { returnImmediately, webhook, ...ids }: SendOptions = {}): SendMessageRequest {
  return SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...ids },
    configuration: { returnImmediately, taskPushNotificationConfig: webhook },
  });
}

function seenResult(result: Message | Task): Seen {
  const { contextId } = result;
  if ('messageId' in result) return { kind: 'message', contextId, text: textOfParts(result.parts) };
  const text = textOfParts(result.artifacts.flatMap(({ parts }) => parts));
  return { kind: 'task', taskId: result.id, contextId, text, ...seenStatus(result.status) };
}

function seenStatus(status: Task['status']): Pick<Seen, 'state' | 'statusText'> {
  const name = status && taskStateToJSON(status.state).replace('TASK_STATE_', '');
  return {
    state: name?.toLowerCase().replace('_', '-') as State | undefined,
    statusText: status?.message && textOfParts(status.message.parts),
  };
}

async function* seenEvents(events: AsyncIterable<StreamResponse>): AsyncGenerator<Seen> {
  for await (const { payload } of events) {
    if (payload?.$case === 'statusUpdate') {
      const { taskId, contextId, status } = payload.value;
      yield { kind: 'status', taskId, contextId, text: '', ...seenStatus(status) };
    } else if (payload?.$case === 'artifactUpdate') {
      const { taskId, contextId, artifact } = payload.value;
      yield { kind: 'artifact', taskId, contextId, text: textOfParts(artifact?.parts) };
    } else if (payload) {
      yield seenResult(payload.value);
    }
  }
}
