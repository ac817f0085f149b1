// An agent and a client built on release 0.3.14 of the official SDK, with the same faces as the demo's 1.3 ones.
import { randomUUID } from 'node:crypto';
import { AGENT_CARD_PATH } from 'a2a-sdk-v03';
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from 'a2a-sdk-v03/client';
import { GrpcTransportFactory } from 'a2a-sdk-v03/client/grpc';
import { DefaultRequestHandler, InMemoryTaskStore } from 'a2a-sdk-v03/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from 'a2a-sdk-v03/server/express';
import { A2AService, grpcService } from 'a2a-sdk-v03/server/grpc';
import express from 'express';
import { openAgentPorts } from '../../collector/demo/agent-ports.ts';
import { RunningTasks } from '../../collector/demo/behaviour.ts';
import { describeAgent, JSONRPC_PATH, REST_PATH } from '../../collector/demo/sdk-agent.ts';
import type { SdkAgent, SdkAgentOptions } from '../../collector/demo/sdk-agent.ts';
import type { Binding, ClientOptions, SdkClient, Seen, SendOptions } from '../../collector/demo/sdk-client.ts';
import { isActive } from '../../collector/model/states.ts';

const textOf = (parts = []) => parts.map((part) => part.text ?? '').join('');
const partsOf = (text) => [{ kind: 'text', text }];
const message = (role, text, ids) => ({ kind: 'message', messageId: randomUUID(), role, parts: partsOf(text), ...ids });

function statusUpdate(taskId, contextId, state, text?) {
  const status = {
    state,
    timestamp: new Date().toISOString(),
    message: text && message('agent', text, { taskId, contextId }),
  };
  return { kind: 'status-update', taskId, contextId, status, final: !isActive(state) };
}

function createExecutor(running: RunningTasks) {
  return {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      let announced = task !== undefined;
      let append = false;
      for await (const step of running.steps(taskId, { text: textOf(userMessage.parts), resumed: announced })) {
        if ('reply' in step) {
          bus.publish(message('agent', step.reply, { contextId }));
          break;
        }
        if (!announced) {
          bus.publish({ kind: 'task', id: taskId, contextId, status: { state: 'submitted' }, history: [userMessage] });
          announced = true;
        }
        if ('state' in step) {
          bus.publish(statusUpdate(taskId, contextId, step.state, step.text));
        } else {
          const artifact = { artifactId: 'answer', parts: partsOf(step.chunk) };
          bus.publish({ kind: 'artifact-update', taskId, contextId, artifact, append, lastChunk: step.last });
          append = true;
        }
      }
      bus.finished();
    },
    // This release cancels a task that is not running by itself.
    cancelTask: async (taskId) => void running.cancel(taskId),
  };
}

export async function startLegacyAgent(options: SdkAgentOptions): Promise<SdkAgent> {
  const app = express();
  const { grpc, ...ports } = await openAgentPorts(app, options.tls);
  const card = {
    ...describeAgent(options),
    protocolVersion: '0.3.0',
    url: ports.url + JSONRPC_PATH,
    preferredTransport: 'JSONRPC',
    additionalInterfaces: [
      { transport: 'JSONRPC', url: ports.url + JSONRPC_PATH },
      { transport: 'HTTP+JSON', url: ports.url + REST_PATH },
      { transport: 'GRPC', url: `localhost:${ports.grpcPort}` },
    ],
  };
  const running = new RunningTasks(options.behaviour);
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), createExecutor(running));
  const binding = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  app.use(`/${AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(JSONRPC_PATH, jsonRpcHandler(binding));
  app.use(REST_PATH, restHandler(binding));
  grpc.addService(A2AService, grpcService(binding));
  return { ...ports, close: () => (running.cancelAll(), ports.close()) };
}

const KINDS = { message: 'message', task: 'task', 'status-update': 'status', 'artifact-update': 'artifact' };

function seen({ kind, id, taskId, contextId, status, parts, artifact, artifacts }): Seen {
  return {
    kind: KINDS[kind],
    taskId: id ?? (taskId || undefined),
    contextId,
    text: textOf(parts ?? artifact?.parts ?? artifacts?.flatMap((each) => each.parts)),
    state: status?.state,
    statusText: status?.message && textOf(status.message.parts),
  };
}

async function* seenEvents(events) {
  for await (const event of events) yield seen(event);
}

function request(text: string, { returnImmediately, webhook, ...ids }: SendOptions = {}) {
  return {
    message: message('user', text, ids),
    configuration: { blocking: !returnImmediately, pushNotificationConfig: webhook },
  };
}

export async function connectLegacyClient(url: string, binding: Binding, options: ClientOptions): Promise<SdkClient> {
  const Transport = { jsonrpc: JsonRpcTransportFactory, rest: RestTransportFactory, grpc: GrpcTransportFactory }[
    binding
  ];
  const cardResolver = new DefaultAgentCardResolver(options);
  const client = await new ClientFactory({ transports: [new Transport(options)], cardResolver }).createFromUrl(url);
  const call = { serviceParameters: options.headers };
  return {
    send: async (text, sendOptions) => seen(await client.sendMessage(request(text, sendOptions), call)),
    stream: (text, sendOptions) => seenEvents(client.sendMessageStream(request(text, sendOptions), call)),
    subscribe: (id) => seenEvents(client.resubscribeTask({ id }, call)),
    get: async (id) => seen(await client.getTask({ id }, call)),
    cancel: async (id) => seen(await client.cancelTask({ id }, call)),
  };
}
