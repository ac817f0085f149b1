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

function readMethods(file: string): Methods {
  const protobuf = createRequire(import.meta.url)('protobufjs') as typeof Protobuf;
  const root = new protobuf.Root();
  root.resolvePath = (origin, target) => (origin === '' ? target : (findImport(dirname(origin), target) ?? target));
  root.loadSync(file, { keepCase: true }).resolveAll();
  const methods: Methods = {};
  const visit = (node: Protobuf.ReflectionObject): void => {
    if (node instanceof protobuf.Service) {
      for (const [method, service] of Object.entries(SERVICES)) {
        const { resolvedRequestType: client, resolvedResponseType: server } = node.methods[method] ?? {};
        if (node.name === service && client && server) methods[method as GrpcMethod] = { client, server };
      }
    } else if (node instanceof protobuf.Namespace) node.nestedArray.forEach(visit);
  };
  visit(root);
  return methods;
}

/** Imports are written relative to the root of a team's proto tree, which is some folder above the importing file. */
function findImport(folder: string, target: string): string | undefined {
  const candidate = resolve(folder, target);
  if (existsSync(candidate)) return candidate;
  return dirname(folder) === folder ? undefined : findImport(dirname(folder), target);
}
