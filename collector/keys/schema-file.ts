import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type Protobuf from 'protobufjs';
import { messageOf, UserError } from '../model/errors.ts';
import { SERVICES, type GrpcMethod, type MethodTypes, type Schema } from '../protocols/envelope/schema.ts';

const BUNDLED = fileURLToPath(new URL('../../proto/envelope.proto', import.meta.url));

type Methods = Partial<Record<GrpcMethod, MethodTypes>>;

/** A team's own file is read at once, so that its faults show at start-up. The bundled one waits until it is needed. */
export function loadSchema(protoFile?: string): Schema {
  const own = protoFile === undefined ? {} : readOwn(protoFile);
  let bundled: Required<Methods> | undefined;
  return (method) => own[method] ?? (bundled ??= readMethods(BUNDLED) as Required<Methods>)[method];
}

function readOwn(file: string): Methods {
  let methods: Methods;
  try {
    methods = readMethods(resolve(file));
  } catch (error) {
    throw new UserError(
      `Cannot load the schema ${file}: ${messageOf(error)}. Check --proto, the file and its imports.`,
    );
  }
  if (Object.keys(methods).length > 0) return methods;
  throw new UserError(
    `The schema ${file} defines neither ControlChannel.StreamControl nor DirectoryService.Register. ` +
      'Give --proto the file that holds the services.',
  );
}

/** A schema with custom options imports it, and protoc supplies it. */
const DESCRIPTOR = 'google/protobuf/descriptor.proto';
/** A conforming reader would drop an unknown enum value and a default that was sent, and throw at bad text in a map. */
const AS_SENT = { enum_type: 'OPEN', field_presence: 'EXPLICIT', utf8_validation: 'NONE' };

function readMethods(file: string): Methods {
  const require = createRequire(import.meta.url);
  const protobuf = require('protobufjs') as typeof Protobuf;
  const bundled = (target: string): string =>
    target === DESCRIPTOR ? require.resolve(`protobufjs/${target}`) : target;
  const root = new protobuf.Root();
  root.resolvePath = (origin, target) =>
    origin === '' ? target : (findImport(dirname(origin), target) ?? bundled(target));
  root.loadSync(file, { keepCase: true });
  const methods: Methods = {};
  const within = (node: Protobuf.ReflectionObject): Protobuf.ReflectionObject[] =>
    node instanceof protobuf.Namespace ? node.nestedArray.flatMap((child) => [child, ...within(child)]) : [];
  for (const node of within(root))
    node.setOption('features', { ...(node.getOption('features') as object), ...AS_SENT });
  // Features take effect only as a schema is loaded.
  for (const node of within(protobuf.Root.fromJSON(root.toJSON()))) {
    if (!(node instanceof protobuf.Service)) continue;
    for (const [method, service] of Object.entries(SERVICES)) {
      const { resolvedRequestType: client, resolvedResponseType: server } = node.methods[method] ?? {};
      if (node.name === service && client && server) methods[method as GrpcMethod] = { client, server };
    }
  }
  return methods;
}

/** Imports are written relative to the root of a team's proto tree, which is some folder above the importing file. */
function findImport(folder: string, target: string): string | undefined {
  const candidate = resolve(folder, target);
  if (existsSync(candidate)) return candidate;
  return dirname(folder) === folder ? undefined : findImport(dirname(folder), target);
}
