import type { KeyObject } from 'node:crypto';
import type { MethodDefinition } from '@grpc/grpc-js';
import type { Keyring, PayloadKey } from '../keys/keyring.ts';
import { loadSchema } from '../keys/schema-file.ts';
import { writeEnvelope, type Envelope } from '../protocols/envelope/envelope.ts';
import { checkPayload, open, seal, sealedParts, signPayload, type Layout } from '../protocols/envelope/seal.ts';
import { SERVICES, type GrpcMethod } from '../protocols/envelope/schema.ts';

const LIFETIME_MS = 300_000;
const schema = loadSchema();

export interface ControlMessage {
  progress?: { intent_id: string; stage: string; progress: number };
  abort?: { intent_id: string; reason: string };
  pause?: { intent_id: string; reason: string };
  resume?: { intent_id: string; last_stage: string };
  aborted?: { intent_id: string };
}

export function grpcMethod<Request extends object, Response extends object>(
  method: GrpcMethod,
): MethodDefinition<Request, Response> {
  const { client, server } = schema(method);
  return {
    path: `/a2a.envelope.v1.${SERVICES[method]}/${method}`,
    requestStream: method === 'StreamControl',
    responseStream: method === 'StreamControl',
    requestSerialize: (value) => Buffer.from(client.encode(value).finish()),
    requestDeserialize: (bytes) => client.toObject(client.decode(bytes)) as Request,
    responseSerialize: (value) => Buffer.from(server.encode(value).finish()),
    responseDeserialize: (bytes) => server.toObject(server.decode(bytes)) as Response,
  };
}

/** The cryptography of one sample agent. */
export class Party {
  readonly id: string;
  readonly keyring: Keyring;
  readonly signingKey: KeyObject;
  readonly #layout: Omit<Layout, 'nonce'>;

  constructor(id: string, keyring: Keyring, layout: Omit<Layout, 'nonce'>) {
    const signingKey = keyring.signerOf(id);
    if (!signingKey) throw new Error(`no private signing key for ${id}`);
    this.id = id;
    this.keyring = keyring;
    this.signingKey = signingKey;
    this.#layout = layout;
  }

  seal(intentId: string, to: string, payload: unknown, key = this.#keyFor(to)): Buffer {
    const plaintext = Buffer.from(JSON.stringify(payload));
    const envelope: Envelope = {
      intentId,
      targetAgent: to,
      sourceAgent: this.id,
      expiresAt: Date.now() + LIFETIME_MS,
      payload: plaintext,
      metadata: new Map(),
      otherFields: [],
    };
    seal(envelope, plaintext, key, this.#layout);
    signPayload(envelope, plaintext, this.signingKey);
    return writeEnvelope(envelope);
  }

  /** The plaintext, if the envelope opens and its signature holds. */
  open(envelope: Envelope): string | undefined {
    const { sourceAgent } = envelope;
    const plaintext = open(envelope, sealedParts(envelope), this.keyring.keysFor(sourceAgent, this.id))?.plaintext;
    const signature = checkPayload(envelope, plaintext, this.keyring.agent(sourceAgent)?.signingKey);
    return signature === 'valid' ? plaintext?.toString() : undefined;
  }

  #keyFor(peer: string): PayloadKey {
    const key = this.keyring.pairKey(this.id, peer);
    if (!key) throw new Error(`no key for ${peer}`);
    return key;
  }
}
