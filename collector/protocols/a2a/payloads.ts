import { asString, isObject, type JsonObject } from '../../model/json.ts';
import { toCard } from './card.ts';
import { toStateName } from './enums.ts';
import type { Operation } from './operations.ts';
import { listOf, rearranged, same, shape, withoutUndefined, type Translate } from './respell.ts';
import { PROTO_03_WORK, WORK, type WorkSpelling } from './work.ts';

const RESOURCE_NAME = /^tasks\/([^/]+)(?:\/pushNotificationConfigs\/([^/]*))?$/;

/** Reads `tasks/{task}/pushNotificationConfigs/{config}`, by which the 0.3 proto names things. */
function parseName(name: unknown): { task?: string; config?: string } {
  const [, task = asString(name), config] = RESOURCE_NAME.exec(asString(name) ?? '') ?? [];
  return { task, config: asString(config) };
}

function firstScheme(authentication: JsonObject): JsonObject {
  const { schemes, ...rest } = authentication;
  return Array.isArray(schemes) ? withoutUndefined({ scheme: schemes[0] as unknown, ...rest }) : authentication;
}

const configFields = shape({
  taskId: same,
  token: same,
  authentication: rearranged(firstScheme, same),
  pageSize: same,
  pageToken: same,
});

/** Older dialects nest the config, and name its task in four ways. 1.0 has one flat object. */
function flattenConfig(value: JsonObject): JsonObject {
  const { config, configId, parent, name, pushNotificationConfig, push_notification_config, ...rest } = value;
  const nested = config ?? pushNotificationConfig ?? push_notification_config;
  const resource = parseName(name ?? parent);
  if (nested === undefined && resource.task === undefined) return value;
  const { id: outerId, ...others } = rest;
  const inner = isObject(nested) ? flattenConfig(nested) : {};
  const taskId = resource.task ?? inner.taskId ?? outerId;
  return withoutUndefined({ ...inner, id: inner.id ?? resource.config ?? configId, taskId, ...others });
}

const config = rearranged(flattenConfig, configFields);

/** Before 1.0, the `id` of a JSON-RPC request about configs is that of the task. */
function toConfigRequest(params: unknown, legacyJsonRpc: boolean): unknown {
  if (!legacyJsonRpc || !isObject(params) || 'pushNotificationConfig' in params) return config(params);
  const { id, pushNotificationConfigId, ...rest } = params;
  return withoutUndefined({ taskId: id, id: pushNotificationConfigId, ...rest });
}

function invertBlocking(configuration: JsonObject): JsonObject {
  if (typeof configuration.blocking !== 'boolean') return configuration;
  const { blocking, ...rest } = configuration;
  return blocking ? rest : { ...rest, returnImmediately: true };
}

const configuration = rearranged(
  invertBlocking,
  shape(
    { acceptedOutputModes: same, historyLength: same, returnImmediately: same, taskPushNotificationConfig: config },
    { pushNotificationConfig: 'taskPushNotificationConfig', pushNotification: 'taskPushNotificationConfig' },
  ),
);

/** Protobuf leaves out `blocking: false`. */
const proto03Configuration = rearranged((sent) => ({ blocking: false, ...sent }), configuration);

/** 0.1 and the informal dialect have beside the message what later went into it, or into `configuration`. */
export function gatherSend(params: JsonObject): JsonObject {
  const { id, taskId, task_id, sessionId, contextId, pushNotification, historyLength, acceptedOutputModes, ...rest } =
    params;
  const ids = withoutUndefined({ taskId: taskId ?? task_id ?? id, contextId: contextId ?? sessionId });
  const settings = withoutUndefined({ pushNotification, historyLength, acceptedOutputModes });
  if (isObject(rest.message)) rest.message = { ...ids, ...rest.message };
  else Object.assign(rest, ids);
  return Object.keys(settings).length > 0 ? { configuration: settings, ...rest } : rest;
}

function idFromName(params: JsonObject): JsonObject {
  if (params.name === undefined) return params;
  const { name, ...rest } = params;
  return withoutUndefined({ id: parseName(name).task, ...rest });
}

const taskRequest = rearranged(
  idFromName,
  shape({
    contextId: same,
    status: toStateName,
    historyLength: same,
    pageSize: same,
    pageToken: same,
    statusTimestampAfter: same,
    includeArtifacts: same,
  }),
);

const configs = shape({ configs: listOf(config), nextPageToken: same });

/** Puts the requests and answers of every dialect into 1.0 spelling. */
export interface Spelling {
  request(operation: Operation, params: unknown, legacyJsonRpc: boolean): unknown;
  answers: Record<Operation['answer'], Translate>;
}

function spelling(work: WorkSpelling, settings: Translate): Spelling {
  const send = shape({ message: work.message, configuration: settings, metadata: same }, { request: 'message' });
  return {
    request(operation, params, legacyJsonRpc) {
      if (operation.sends) return send(params);
      return operation.name.includes('Config') ? toConfigRequest(params, legacyJsonRpc) : taskRequest(params);
    },
    answers: {
      work: (value) => work.event(value) ?? value,
      tasks: wrappedList(
        'tasks',
        shape({ tasks: listOf(work.task), nextPageToken: same, pageSize: same, totalSize: same }),
      ),
      config,
      configs: wrappedList('configs', configs),
      card: toCard,
      nothing: same,
    },
  };
}

/** 0.3 answers with a bare list where 1.0 has an object around it. */
function wrappedList(field: string, translate: Translate): Translate {
  return (value) => translate(Array.isArray(value) ? { [field]: value } : value);
}

export const SPELLING = spelling(WORK, configuration);
/** For 0.3 over REST and gRPC. */
export const PROTO_03_SPELLING = spelling(PROTO_03_WORK, proto03Configuration);
