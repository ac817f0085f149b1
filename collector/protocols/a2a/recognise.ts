import { unescape } from 'node:querystring';
import { asString, isObject, type JsonObject } from '../../model/json.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call } from '../codec.ts';
import type { Content } from '../content.ts';
import type { Agents } from './agents.ts';
import { stateNamed, toRoleName, toStateName } from './enums.ts';
import type { Recognised } from './facts.ts';
import { jsonRpcMethod, majorMinor, OPERATIONS, UNNAMED_OPERATIONS, type Operation } from './operations.ts';
import { objectsIn } from './parts.ts';
import { statedVersionOf } from './request-line.ts';
import { withoutUndefined } from './respell.ts';
import { WORK } from './work.ts';

/** Wider than the well-known paths, so that a request for a misspelt one is recognised too. */
const CARD_PATH =
  /\/(?:well[-_]known\/agent|\.well[-_]known\/agent|agent[-_]?card|agent(?=\.json))(?:[-_]?card)?(?:[-_.]v?\d[\d.]*?)?(?:\.json)?\/?$/i;
const INFORMAL_PATH = /\/a2a(?:\/task\/([^/]+)(\/stream|\/events|\/subscribe|\/cancel)?)?\/?$/;
const TASK = '/tasks/(?<task>[^/]+?)';
const CONFIGS = `${TASK}/pushNotificationConfigs`;

/** Matched by suffix, since the base path is arbitrary. Any web service could have a `common` route. */
const REST_ROUTES = (
  [
    ['POST', '/message(?::|%3A)send', OPERATIONS.send],
    ['POST', '/message(?::|%3A)stream', OPERATIONS.stream],
    ['POST', `${TASK}(?::|%3A)cancel`, OPERATIONS.cancel],
    ['GET POST', `${TASK}(?::|%3A)subscribe`, OPERATIONS.subscribe],
    ['POST', CONFIGS, OPERATIONS.createConfig],
    ['GET', CONFIGS, OPERATIONS.listConfigs],
    ['GET', `${CONFIGS}/(?<config>[^/]+)`, OPERATIONS.getConfig],
    ['DELETE', `${CONFIGS}/(?<config>[^/]+)`, OPERATIONS.deleteConfig],
    ['GET', '/extendedAgentCard', OPERATIONS.extendedCard],
    ['GET', '/v1/card', OPERATIONS.extendedCard, 'common'],
    ['GET', TASK, OPERATIONS.get, 'common'],
    ['GET', '/tasks', OPERATIONS.list, 'common'],
  ] satisfies [string, string, Operation, 'common'?][]
).map(([verbs, suffix, operation, common]: [string, string, Operation, 'common'?]) => ({
  verbs: verbs.split(' '),
  pattern: new RegExp(`${suffix}$`),
  operation,
  common,
}));

function hasA2aHeader({ request }: Call): boolean {
  return request.headers.some(
    ([name, value]) => /^(?:x-)?a2a-(?:version|extensions)$/i.test(name) || value.includes('application/a2a+json'),
  );
}

/** Tells whether an HTTP request is A2A, and of which dialect. */
export function recognise(call: Call, content: Content, agents: Agents): Recognised | undefined {
  const body = content.tryJson();
  if (isObject(body) && typeof body.method === 'string') {
    const known = knownJsonRpc(body.method, call, agents);
    if (known) return known;
  }
  if (call.request.method === 'OPTIONS') return preflight(call, agents);
  return (
    rest(call, body, agents) ??
    card(call) ??
    oddJsonRpc(call, content, body, agents) ??
    push(call, body) ??
    informal(call, body) ??
    (call.request.method === 'POST' && hasA2aHeader(call) ? unknown(call, 'http') : undefined)
  );
}

function unknown(call: Call, transport: Recognised['transport'], rpcMethod?: string): Recognised {
  const version = statedVersionOf(call)?.startsWith('1') ? '1.0' : '0.3';
  return { operation: UNNAMED_OPERATIONS.unknown, version, transport, rpcMethod };
}

function knownJsonRpc(rpcMethod: string, call: Call, agents: Agents): Recognised | undefined {
  const method = jsonRpcMethod(rpcMethod);
  if (!method) return undefined;
  const { operation } = method;
  let { version } = method;
  if (version !== '1.0') {
    const origin = agents.origin(call);
    const cardSays = agents.find(call)?.version;
    if (operation.sends) origin.v01 = version === '0.1';
    if (rpcMethod === operation.v01 && (origin.v01 ?? cardSays === '0.1')) version = '0.1';
    else if (version === '0.3' && cardSays === '0.2') version = '0.2';
  }
  return { operation, version, transport: 'jsonrpc', rpcMethod };
}

/** JSON-RPC that does not parse, comes as a batch, or has a method that A2A lacks. */
function oddJsonRpc(call: Call, content: Content, body: unknown, agents: Agents): Recognised | undefined {
  if (call.request.method !== 'POST') return undefined;
  if (body === undefined) {
    const start = content.bytes.toString('latin1', 0, 4096);
    if (!start.includes('jsonrpc')) return undefined;
    const name = /["']?method["']?\s*:\s*["']?([\w/.]+)["',]/.exec(start)?.[1];
    if (name === undefined) return unknown(call, 'jsonrpc');
    return knownJsonRpc(name, call, agents) ?? (hasA2aHeader(call) ? unknown(call, 'jsonrpc') : undefined);
  }
  const first: unknown = Array.isArray(body) ? body[0] : body;
  if (!isObject(first) || !('jsonrpc' in first)) return undefined;
  const name = asString(first.method);
  const carriesMessage = isObject(first.params) && isObject(first.params.message) && 'parts' in first.params.message;
  const meant = carriesMessage || hasA2aHeader(call) || /^message\//.test(name ?? '');
  return knownJsonRpc(name ?? '', call, agents) ?? (meant ? unknown(call, 'jsonrpc', name) : undefined);
}

function rest(call: Call, body: unknown, agents: Agents): Recognised | undefined {
  for (const { verbs, pattern, operation, common } of REST_ROUTES) {
    const match = verbs.includes(call.request.method) ? pattern.exec(call.path) : null;
    if (!match) continue;
    const underV1 = call.path.slice(0, match.index).endsWith('/v1') || match[0] === '/v1/card';
    const stated = statedVersionOf(call);
    if (!common) agents.origin(call).rest = true;
    else if (stated === undefined && !hasA2aHeader(call)) {
      // Only 0.3 may leave out the header, and its routes are under /v1.
      if (!agents.origin(call).rest && !(underV1 && agents.find(call))) return undefined;
    }
    const { task, config } = match.groups ?? {};
    const [taskId, id] = [task, config].map((segment) => segment && unescape(segment));
    const pathParams = withoutUndefined(operation.name.includes('Config') ? { taskId, id } : { id: taskId });
    return { operation, version: restIs03(stated, body, underV1) ? '0.3' : '1.0', transport: 'rest', pathParams };
  }
  return undefined;
}

/** A 1.0 base URL may itself end in `/v1`, so the header and the body count for more than the path. */
function restIs03(stated: string | undefined, body: unknown, underV1: boolean): boolean {
  if (majorMinor(stated) !== undefined) return stated?.startsWith('0') === true;
  const message = isObject(body) ? (body.message ?? body.request) : undefined;
  if (!isObject(message)) return underV1;
  return 'content' in message || objectsIn(message.parts).some((part) => 'kind' in part);
}

function card(call: Call): Recognised | undefined {
  if (call.request.method !== 'GET') return undefined;
  if (call.path.endsWith('/agent/authenticatedExtendedCard')) {
    return { operation: OPERATIONS.extendedCard, version: '0.2', transport: 'http' };
  }
  const stated = statedVersionOf(call);
  if (!CARD_PATH.test(call.path) && !(stated !== undefined && /card|\.json$/i.test(call.path))) return undefined;
  const older = call.path.endsWith('/agent.json') ? '0.2' : '0.3';
  return { operation: UNNAMED_OPERATIONS.card, version: stated?.startsWith('1') ? '1.0' : older, transport: 'http' };
}

function push(call: Call, body: unknown): Recognised | undefined {
  if (call.request.method !== 'POST') return undefined;
  const hasToken = headerValue(call.request.headers, 'x-a2a-notification-token') !== undefined;
  if (!hasToken && !(isObject(body) && isNotification(body))) return undefined;
  const sent = isObject(body) ? body : {};
  const bare = 'contextId' in sent ? '0.3' : '0.1';
  return {
    operation: UNNAMED_OPERATIONS.push,
    version: 'id' in sent || 'kind' in sent ? bare : '1.0',
    transport: 'http',
  };
}

function isNotification(body: JsonObject): boolean {
  const { task, statusUpdate, artifactUpdate, message } = WORK.event(body) ?? {};
  if (message) return toRoleName(message.role) === 'ROLE_AGENT' && message.messageId !== undefined;
  if (artifactUpdate) return artifactUpdate.taskId !== undefined && artifactUpdate.artifact?.parts !== undefined;
  // A status that is a mere word could be any service's.
  const { status } = [body.task, body.statusUpdate, body.status_update].find(isObject) ?? body;
  return (
    (task?.id ?? statusUpdate?.taskId) !== undefined && isObject(status) && !!stateNamed(toStateName(status.state))
  );
}

function informal(call: Call, body: unknown): Recognised | undefined {
  if (isObject(body) && 'jsonrpc' in body) return undefined;
  const [onPath, id, action] = INFORMAL_PATH.exec(call.path) ?? [];
  const hasParts = isObject(body) && isObject(body.message) && 'parts' in body.message;
  const namesTask = isObject(body) && ('taskId' in body || 'task_id' in body);
  if (onPath === undefined && !(hasParts && (namesTask || hasA2aHeader(call)))) return undefined;
  const operations: Record<string, Operation | undefined> = {
    POST: action === '/cancel' ? OPERATIONS.cancel : OPERATIONS.send,
    ...(id !== undefined && {
      GET: action === undefined ? OPERATIONS.get : OPERATIONS.subscribe,
      PATCH: UNNAMED_OPERATIONS.heartbeat,
      DELETE: OPERATIONS.cancel,
    }),
  };
  const operation = operations[call.request.method];
  const pathParams = id === undefined ? undefined : { id: unescape(id) };
  return operation && { operation, version: 'informal', transport: 'http', pathParams };
}

function preflight(call: Call, agents: Agents): Recognised | undefined {
  const { headers } = call.request;
  if (headerValue(headers, 'access-control-request-method') === undefined) return undefined;
  const forAgent =
    /a2a-/i.test(headerValue(headers, 'access-control-request-headers') ?? '') ||
    [CARD_PATH, INFORMAL_PATH].some((pattern) => pattern.test(call.path)) ||
    REST_ROUTES.some(({ pattern, common }) => !common && pattern.test(call.path)) ||
    agents.find(call) !== undefined;
  if (!forAgent) return undefined;
  return { operation: UNNAMED_OPERATIONS.preflight, version: agents.find(call)?.version ?? '0.3', transport: 'http' };
}
