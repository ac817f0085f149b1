import type { Keyring } from '../../keys/keyring.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call, Codec, Dialogue } from '../codec.ts';
import { ControlDialogue } from './control.ts';
import { DirectoryDialogue } from './directory.ts';
import { INTENT_PATH } from './envelope.ts';
import { IDENTITY_HEADER } from './identity.ts';
import { IntentDialogue } from './intent.ts';
import { grpcMethodOf, type Schema } from './schema.ts';

/** The envelope protocol: encrypted intents over HTTP, with a control channel and a directory over gRPC. */
export class EnvelopeCodec implements Codec {
  readonly #keys: () => Keyring;
  readonly #schema: Schema;

  constructor({ keys, schema }: { keys: () => Keyring; schema: Schema }) {
    this.#keys = keys;
    this.#schema = schema;
  }

  open(call: Call): Dialogue | undefined {
    if (!call.grpc) return isIntent(call) ? new IntentDialogue(this.#keys) : undefined;
    const method = grpcMethodOf(call.path);
    if (method === 'StreamControl') return new ControlDialogue(call, this.#schema(method));
    return method && new DirectoryDialogue(this.#schema(method), this.#keys());
  }
}

/** A gateway may put a prefix before the path, or route by a path of its own. */
function isIntent({ request, path }: Call): boolean {
  if (request.method !== 'POST') return false;
  if (path.endsWith(INTENT_PATH)) return true;
  return (
    headerValue(request.headers, IDENTITY_HEADER) !== undefined &&
    /protobuf/i.test(headerValue(request.headers, 'content-type') ?? '')
  );
}
