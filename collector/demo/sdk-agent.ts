import { AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import {
  DefaultPushNotificationSender,
  DefaultRequestHandler,
  InMemoryPushNotificationStore,
} from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import { A2AService, grpcService } from '@a2a-js/sdk/server/grpc';
import express from 'express';
import { type AgentPorts, type Certificates, openAgentPorts } from './agent-ports.ts';
import { type Behaviour, RunningTasks } from './behaviour.ts';
import { createExecutor, RecentTasks } from './sdk-executor.ts';

export const JSONRPC_PATH = '/a2a/jsonrpc';
export const REST_PATH = '/a2a/rest';

export interface SdkAgentOptions {
  name: string;
  description: string;
  behaviour: Behaviour;
  tls?: Certificates;
  /** Leaves gRPC out of the card, for an agent whose gRPC port no tap covers. */
  httpOnly?: boolean;
  /** Agents that refer to each other's tasks share a store, or the SDK complains that it cannot find them. */
  tasks?: RecentTasks;
}

export type SdkAgent = Omit<AgentPorts, 'grpc'>;

/** The fields of a card that read the same in protocol 0.3 and 1.0. */
export function describeAgent({ name, description }: SdkAgentOptions): object {
  return {
    name,
    description,
    version: '1.0.0',
    capabilities: { streaming: true, pushNotifications: true },
    defaultInputModes: ['text/plain'],
    defaultOutputModes: ['text/plain'],
    skills: [{ id: 'answer', name, description, tags: ['sample'] }],
  };
}

/** Serves a behaviour with the official SDK on loopback, over JSON-RPC, REST and gRPC. */
export async function startSdkAgent(options: SdkAgentOptions): Promise<SdkAgent> {
  const app = express();
  const { grpc, ...ports } = await openAgentPorts(app, options.tls);
  const card = AgentCard.fromJSON({
    ...describeAgent(options),
    supportedInterfaces: [
      { protocolBinding: 'JSONRPC', protocolVersion: '1.0', url: ports.url + JSONRPC_PATH },
      { protocolBinding: 'HTTP+JSON', protocolVersion: '1.0', url: ports.url + REST_PATH },
      ...(options.httpOnly
        ? []
        : [{ protocolBinding: 'GRPC', protocolVersion: '1.0', url: `localhost:${ports.grpcPort}` }]),
    ],
  });

  const running = new RunningTasks(options.behaviour);
  const tasks = options.tasks ?? new RecentTasks();
  const webhooks = new InMemoryPushNotificationStore();
  const sender = new DefaultPushNotificationSender(webhooks);
  const executor = createExecutor(running, tasks);
  const requestHandler = new DefaultRequestHandler(card, tasks, executor, undefined, webhooks, sender);
  const binding = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  app.use(`/${AGENT_CARD_PATH}`, agentCardHandler({ agentCardProvider: requestHandler }));
  app.use(JSONRPC_PATH, jsonRpcHandler(binding));
  app.use(REST_PATH, restHandler(binding));
  grpc.addService(A2AService, grpcService(binding));

  return {
    ...ports,
    close() {
      running.cancelAll();
      return ports.close();
    },
  };
}
