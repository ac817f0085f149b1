import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonObject } from '../model/json.ts';
import type { TrafficRecord } from '../model/record.ts';
import { snakeCase, withoutUndefined } from '../protocols/a2a/respell.ts';

/** Writes the parameters of a send, given in 1.0 spelling, as one dialect has them. */
type Dialect = (payload: JsonObject) => JsonObject;
type Respell = (value: JsonObject) => JsonObject;

const within = (value: unknown, respell: Respell): unknown =>
  isObject(value) ? withoutUndefined(respell(value)) : value;
const eachPart = (parts: unknown, respell: Respell): unknown =>
  Array.isArray(parts) ? parts.map((part) => within(part, respell)) : parts;
const plainRole = (role: unknown): unknown =>
  typeof role === 'string' ? role.replace(/^ROLE_/, '').toLowerCase() : role;

function taggedPart(tag: 'kind' | 'type'): Respell {
  return ({ raw, url, filename, mediaType, ...rest }) =>
    raw === undefined && url === undefined
      ? { [tag]: 'data' in rest ? 'data' : 'text', ...rest }
      : {
          [tag]: 'file',
          file: withoutUndefined({ bytes: raw, uri: url, name: filename, mimeType: mediaType }),
          ...rest,
        };
}

const informalPart: Respell = (part) => {
  const { raw, filename, mediaType, ...rest } = part;
  if (raw === undefined) return taggedPart('kind')(part);
  return { kind: 'file', mimeType: mediaType, fileName: filename, data: raw, ...rest };
};

const protoPart: Respell = ({ raw, url, mediaType, data, ...rest }) => {
  const file = withoutUndefined({ fileWithBytes: raw, fileWithUri: url, mimeType: mediaType });
  return { ...rest, file: (raw ?? url) === undefined ? undefined : file, data: data === undefined ? data : { data } };
};

function legacyPush(config: unknown): unknown {
  const schemes: Respell = ({ scheme, ...rest }) => ({ schemes: scheme === undefined ? scheme : [scheme], ...rest });
  return within(config, (push) => ({ ...push, authentication: within(push.authentication, schemes) }));
}

function v03(pushField: string, message: Respell): Dialect {
  return (payload) => ({
    ...payload,
    message: within(payload.message, message),
    configuration: within(payload.configuration, ({ returnImmediately, taskPushNotificationConfig, ...rest }) => ({
      ...rest,
      blocking: returnImmediately !== true,
      [pushField]: legacyPush(taskPushNotificationConfig),
    })),
  });
}

/** 0.1 and the informal dialect have the ids and the settings beside the message. */
function flat(taskField: string, contextField: string, part: Respell): Dialect {
  return ({ message, configuration, ...rest }) => {
    const { taskId, contextId, ...said } = isObject(message) ? message : {};
    const { taskPushNotificationConfig, ...settings } = isObject(configuration) ? configuration : {};
    return {
      [taskField]: taskId,
      [contextField]: contextId,
      message: isObject(message) ? { ...said, role: plainRole(said.role), parts: eachPart(said.parts, part) } : message,
      pushNotification: legacyPush(taskPushNotificationConfig),
      ...settings,
      ...rest,
    };
  };
}

const DIALECTS = {
  '1.0': (payload) => payload,
  proto03: v03('pushNotification', ({ parts, ...rest }) => ({ ...rest, content: eachPart(parts, protoPart) })),
  tagged03: v03('pushNotificationConfig', (message) => ({
    kind: 'message',
    ...message,
    role: plainRole(message.role),
    parts: eachPart(message.parts, taggedPart('kind')),
  })),
  '0.1': flat('id', 'sessionId', taggedPart('type')),
  informal: flat('taskId', 'contextId', informalPart),
} satisfies Record<string, Dialect>;

/** The parameters of a send in the dialect of its record. */
export function inDialect(payload: JsonObject, { version, transport }: TrafficRecord): JsonObject {
  const own = version === '1.0' || version === '0.1' || version === 'informal';
  return withoutUndefined(DIALECTS[own ? version : transport === 'jsonrpc' ? 'tagged03' : 'proto03'](payload));
}

/**
 * Makes in `sent` the changes that lead from `before` to `after`. All else stays as its sender wrote it, since the odd
 * spelling or unknown field may be the very thing that is being debugged.
 */
export function carryOver(sent: unknown, before: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, after)) return sent;
  if (Array.isArray(sent) && Array.isArray(before) && Array.isArray(after) && sent.length === before.length) {
    return after.map((item: unknown, index) => {
      const kept = before.findIndex((old) => isDeepStrictEqual(old, item));
      return kept === -1 ? carryOver(sent[index], before[index], item) : (sent[kept] as unknown);
    });
  }
  if (!isObject(sent) || !isObject(before) || !isObject(after)) return after;
  const members = new Map(Object.entries(sent));
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (isDeepStrictEqual(before[name], after[name])) continue;
    const spelling = [name, snakeCase(name)].find((candidate) => members.has(candidate));
    // The sender put it somewhere else, so this object cannot be patched.
    if (spelling === undefined && before[name] !== undefined) return after;
    members.set(spelling ?? name, carryOver(members.get(spelling ?? name), before[name], after[name]));
  }
  return withoutUndefined(Object.fromEntries(members));
}
