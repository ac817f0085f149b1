import { clientChoosesId } from '../../model/intent.ts';

export type Version = '1.0' | '0.3' | '0.2' | '0.1' | 'informal';

export interface Operation {
  /** The 1.0 name, which is the record's `method` in every dialect. */
  name: string;
  /** What a successful answer holds: a task, message or update is `work`. */
  answer: 'work' | 'tasks' | 'config' | 'configs' | 'card' | 'nothing';
  /** Whether the request carries a message to the agent. */
  sends?: true;
  streams?: true;
  /** The JSON-RPC method of 0.2 and 0.3. */
  v03?: string;
  v01?: string;
  /** The gRPC method of 0.3, where it differs from `name`. */
  grpc03?: string;
}

export const OPERATIONS = {
  send: { name: 'SendMessage', answer: 'work', sends: true, v03: 'message/send', v01: 'tasks/send' },
  stream: {
    name: 'SendStreamingMessage',
    answer: 'work',
    sends: true,
    streams: true,
    v03: 'message/stream',
    v01: 'tasks/sendSubscribe',
  },
  get: { name: 'GetTask', answer: 'work', v03: 'tasks/get', v01: 'tasks/get' },
  list: { name: 'ListTasks', answer: 'tasks', v03: 'tasks/list' },
  cancel: { name: 'CancelTask', answer: 'work', v03: 'tasks/cancel', v01: 'tasks/cancel' },
  subscribe: {
    name: 'SubscribeToTask',
    answer: 'work',
    streams: true,
    v03: 'tasks/resubscribe',
    v01: 'tasks/resubscribe',
    grpc03: 'TaskSubscription',
  },
  createConfig: {
    name: 'CreateTaskPushNotificationConfig',
    answer: 'config',
    v03: 'tasks/pushNotificationConfig/set',
    v01: 'tasks/pushNotification/set',
  },
  getConfig: {
    name: 'GetTaskPushNotificationConfig',
    answer: 'config',
    v03: 'tasks/pushNotificationConfig/get',
    v01: 'tasks/pushNotification/get',
  },
  listConfigs: {
    name: 'ListTaskPushNotificationConfigs',
    answer: 'configs',
    v03: 'tasks/pushNotificationConfig/list',
    grpc03: 'ListTaskPushNotificationConfig',
  },
  deleteConfig: {
    name: 'DeleteTaskPushNotificationConfig',
    answer: 'nothing',
    v03: 'tasks/pushNotificationConfig/delete',
  },
  extendedCard: {
    name: 'GetExtendedAgentCard',
    answer: 'card',
    v03: 'agent/getAuthenticatedExtendedCard',
    grpc03: 'GetAgentCard',
  },
} satisfies Record<string, Operation>;

/** Calls that belong to A2A, though the specification gives them no method name. */
export const UNNAMED_OPERATIONS = {
  card: { name: 'GetAgentCard', answer: 'card' },
  push: { name: 'PushNotification', answer: 'nothing' },
  heartbeat: { name: 'Heartbeat', answer: 'work' },
  preflight: { name: 'Preflight', answer: 'nothing' },
  unknown: { name: 'Unknown', answer: 'nothing' },
} satisfies Record<string, Operation>;

const JSON_RPC_METHODS = new Map<string, { operation: Operation; version: Version }>();
for (const operation of Object.values<Operation>(OPERATIONS)) {
  // A name that 0.1 shares with 0.3 ends up as 0.3.
  if (operation.v01) JSON_RPC_METHODS.set(operation.v01, { operation, version: '0.1' });
  if (operation.v03) JSON_RPC_METHODS.set(operation.v03, { operation, version: '0.3' });
  JSON_RPC_METHODS.set(operation.name, { operation, version: '1.0' });
}

export function jsonRpcMethod(name: string): { operation: Operation; version: Version } | undefined {
  return JSON_RPC_METHODS.get(name);
}

/** The `Major.Minor` of a version as a header or a card states it. */
export function majorMinor(stated: unknown): string | undefined {
  return typeof stated === 'string' ? /^v?(\d+\.\d+)/.exec(stated)?.[1] : undefined;
}

/** In these the client names a new task, so a task id in a send does not mean a continuation. */
export function clientNamesTasks(version: Version): boolean {
  return clientChoosesId({ protocol: 'a2a', version });
}
