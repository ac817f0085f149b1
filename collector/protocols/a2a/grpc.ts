import { createRequire } from 'node:module';
import type { MethodDefinition } from '@grpc/grpc-js';
import { isObject, type JsonObject } from '../../model/json.ts';
import { ROLE_NAMES, STATE_NAMES, toRoleName, toStateName } from './enums.ts';
import { OPERATIONS, UNNAMED_OPERATIONS, type Operation } from './operations.ts';

type GrpcVersion = '1.0' | '0.3';
type Definition = MethodDefinition<unknown, unknown>;

/** One gRPC method. Its JSON is the ProtoJSON of its own version, so 0.3 has `content` and `name: "tasks/…"`. */
export interface GrpcMethod {
  path: string;
  version: GrpcVersion;
  operation: Operation;
  decodeRequest(bytes: Buffer): JsonObject;
  decodeResponse(bytes: Buffer): JsonObject;
  encodeRequest(json: JsonObject): Buffer;
}

const SERVICES = {
  '1.0': { prefix: '/lf.a2a.v1.A2AService/', module: '@a2a-js/sdk/server/grpc', name: 'A2AService' },
  '0.3': { prefix: '/a2a.v1.A2AService/', module: '@a2a-js/sdk/compat/v0_3/server/grpc', name: 'LegacyA2AService' },
};

export function grpcPath(operation: Operation, version: GrpcVersion): string {
  return SERVICES[version].prefix + ((version === '0.3' ? operation.grpc03 : undefined) ?? operation.name);
}

// The SDK's codecs bring in all of grpc-js, so they load with the first gRPC message, and decoding cannot wait.
const require = createRequire(import.meta.url);

function loadDefinition(version: GrpcVersion, path: string): Definition {
  const { module, name } = SERVICES[version];
  const service = (require(module) as Record<string, Record<string, Definition>>)[name] ?? {};
  const definition = Object.values(service).find((method) => method.path === path);
  if (!definition) throw new Error(`A2A ${version} defines no such gRPC method`);
  return definition;
}

function createMethod(operation: Operation, version: GrpcVersion, path: string): GrpcMethod {
  let loaded: Definition | undefined;
  const definition = (): Definition => (loaded ??= loadDefinition(version, path));
  const decode = (deserialize: (bytes: Buffer) => unknown, bytes: Buffer): JsonObject => {
    try {
      return toJson(deserialize(bytes), version) as JsonObject;
    } catch (error) {
      throw new Error(`not valid protobuf for ${operation.name} of A2A ${version}`, { cause: error });
    }
  };
  return {
    path,
    version,
    operation,
    decodeRequest: (bytes) => decode(definition().requestDeserialize, bytes),
    decodeResponse: (bytes) => decode(definition().responseDeserialize, bytes),
    encodeRequest: (json) => definition().requestSerialize(fromJson(json, '', version)),
  };
}

const VERSIONS = ['1.0', '0.3'] as const;
const METHODS = new Map<string, GrpcMethod>();
for (const version of VERSIONS) {
  for (const operation of Object.values<Operation>(OPERATIONS)) {
    const path = grpcPath(operation, version);
    METHODS.set(path, createMethod(operation, version, path));
  }
}
// Early 0.2 had the same messages under names without the suffix.
for (const [path, method] of [...METHODS]) {
  if (method.version === '0.3' && path.endsWith('Config')) METHODS.set(path.replace(/Config$/, ''), method);
}

/** The method at a `:path`; `undefined` outside the A2A services. */
export function grpcMethod(path: string): GrpcMethod | undefined {
  const version = VERSIONS.find((candidate) => path.startsWith(SERVICES[candidate].prefix));
  return version && (METHODS.get(path) ?? createMethod(UNNAMED_OPERATIONS.unknown, version, path));
}

/** Fields that hold the sender's own JSON, or a map whose empty values count. */
const FREE_FORM = new Set(['metadata', 'data', 'params', 'header', 'scopes']);
/** Fields whose default value, in 1.0, differs from their absence. */
const OPTIONAL = new Set(['historyLength', 'pageSize', 'streaming', 'pushNotifications', 'extendedAgentCard']);
/** The 0.3 proto gives these fields the JSON name `message`. */
const MESSAGE_FIELDS = new Set(['request', 'update', 'msg']);
const ENUMS = new Map([
  ['role', ROLE_NAMES],
  ['state', STATE_NAMES],
  ['status', STATE_NAMES],
]);

function toJson(value: unknown, version: GrpcVersion): unknown {
  if (Array.isArray(value)) return value.map((item) => toJson(item, version));
  if (!isObject(value)) return value;
  if (Buffer.isBuffer(value)) return value.toString('base64');
  const json: JsonObject = {};
  for (const field in value) {
    const held = value[field];
    const chosen = isObject(held) && typeof held.$case === 'string' && !FREE_FORM.has(field);
    const key = chosen ? (held.$case as string) : field;
    const item = chosen ? held.value : held;
    const empty = Array.isArray(item) ? item.length === 0 : !item;
    if (item === undefined || (empty && !chosen && !(version === '1.0' && OPTIONAL.has(key)))) continue;
    if (FREE_FORM.has(key)) json[key] = item;
    else if (typeof item === 'number') json[key] = ENUMS.get(key)?.[item] ?? item;
    else json[MESSAGE_FIELDS.has(key) ? 'message' : key] = toJson(item, version);
  }
  if (version === '0.3' && json.state === 'TASK_STATE_CANCELED') json.state = 'TASK_STATE_CANCELLED';
  return json;
}

/** The SDK's encoders want every field present, and would write a missing string as `undefined`. */
const REQUEST_DEFAULTS = Object.fromEntries<unknown>(
  Object.entries({
    'tenant id name parent configId taskId contextId messageId pageToken url token': '',
    'scheme credentials filename mediaType mimeType': '',
    'parts content extensions referenceTaskIds acceptedOutputModes schemes': [],
    'blocking returnImmediately': false,
    'role status': 0,
  }).flatMap(([names, value]) => names.split(' ').map((name): [string, unknown] => [name, value])),
);

/** By version and by the field that holds an object: the name of that object's oneof, and its cases. */
const ONEOFS = new Map([
  ['1.0 parts', { name: 'content', cases: ['text', 'raw', 'url', 'data'] }],
  ['0.3 content', { name: 'part', cases: ['text', 'file', 'data'] }],
  ['0.3 file', { name: 'file', cases: ['fileWithUri', 'fileWithBytes'] }],
]);

function fromJson(value: unknown, field: string, version: GrpcVersion): unknown {
  if (FREE_FORM.has(field)) return value;
  if (field === 'raw' || field === 'fileWithBytes') return Buffer.from(String(value), 'base64');
  if (ENUMS.has(field)) return ENUMS.get(field)?.indexOf(String(toStateName(toRoleName(value))));
  if (Array.isArray(value)) return value.map((item) => fromJson(item, field, version));
  if (!isObject(value)) return value;
  const message: JsonObject = { ...REQUEST_DEFAULTS, ...(version === '0.3' && { historyLength: 0, pageSize: 0 }) };
  const oneof = ONEOFS.get(`${version} ${field}`);
  if (oneof) message[oneof.name] = undefined;
  for (const [key, item] of Object.entries(value)) {
    const converted = fromJson(item, key, version);
    if (oneof?.cases.includes(key)) message[oneof.name] = { $case: key, value: converted };
    else message[version === '0.3' && key === 'message' ? 'request' : key] = converted;
  }
  return message;
}

/** The `google.rpc.Status` of a `grpc-status-details-bin` trailer, as the `details` of a REST error. */
export function decodeStatusDetails(base64: string): JsonObject[] {
  const { decodeStatus, decodeErrorInfo } =
    require('@a2a-js/sdk/errors/grpc') as typeof import('@a2a-js/sdk/errors/grpc');
  return decodeStatus(Buffer.from(base64, 'base64')).details.map(({ typeUrl, value }) => ({
    '@type': typeUrl,
    ...(typeUrl.endsWith('.ErrorInfo') && decodeErrorInfo(value)),
  }));
}
