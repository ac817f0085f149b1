import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { deriveKey } from '../keys/keyring.ts';
import { INTENT_ID_METADATA } from '../protocols/envelope/control.ts';
import { INTENT_PATH } from '../protocols/envelope/envelope.ts';
import { capabilityHash, signIdentity, type IdentityHeader } from '../protocols/envelope/identity.ts';
import { grpcMethod, type ControlMessage, type Party } from './envelope-party.ts';

const HOUR_MS = 3_600_000;
const HEARTBEAT_MS = 30_000;
const PAUSE_MS = 800;

export type Fault = 'slow-clock' | 'low-trust' | 'capability-case' | 'stale-key';

export interface Order {
  payload: unknown;
  fault?: Fault;
  /** What the caller does after the first progress update. */
  interrupt?: 'abort' | 'pause';
}

/** A sender of envelopes to one receiver. It registers with the directory, and opens a control stream per intent. */
export class EnvelopeCaller {
  readonly #party: Party;
  readonly #receiver: string;
  readonly #url: string;
  readonly #form: IdentityHeader['form'];
  readonly #grpc: Client;
  #token: Promise<string> | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(party: Party, form: IdentityHeader['form'], receiver: { id: string; port: number; grpcPort: number }) {
    this.#party = party;
    this.#form = form;
    this.#receiver = receiver.id;
    this.#url = `http://127.0.0.1:${receiver.port}${INTENT_PATH}`;
    this.#grpc = new Client(`127.0.0.1:${receiver.grpcPort}`, credentials.createInsecure(), {
      'grpc.enable_http_proxy': 0,
    });
  }

  async send({ payload, fault, interrupt }: Order): Promise<void> {
    const intent_id = `req-${randomBytes(4).toString('hex')}`;
    this.#heartbeat ??= setInterval(() => void this.#register(), HEARTBEAT_MS).unref();
    const metadata = new Metadata();
    metadata.set(INTENT_ID_METADATA, intent_id);
    metadata.set('x-directory-pass', await (this.#token ??= this.#register()));
    const { path, requestSerialize, responseDeserialize } = grpcMethod<ControlMessage, ControlMessage>('StreamControl');
    const control = this.#grpc.makeBidiStreamRequest(path, requestSerialize, responseDeserialize, metadata);
    const ended = once(control, 'status').catch(() => undefined);
    control.resume().once('data', ({ progress }: ControlMessage) => {
      if (!progress || control.writableEnded) return;
      if (interrupt === 'abort') control.write({ abort: { intent_id, reason: 'ABORT_REASON_USER' } });
      if (interrupt !== 'pause') return;
      control.write({ pause: { intent_id, reason: 'awaiting approval' } });
      setTimeout(
        () => control.writable && control.write({ resume: { intent_id, last_stage: progress.stage } }),
        PAUSE_MS,
      );
    });
    try {
      const key = fault === 'stale-key' ? deriveKey(randomBytes(32), 'a key from before the rotation') : undefined;
      const response = await fetch(this.#url, {
        method: 'POST',
        headers: { 'Content-Type': 'application/x-protobuf', 'X-A2A-Identity': this.#identity(this.#form, fault) },
        body: new Uint8Array(this.#party.seal(intent_id, this.#receiver, payload, key)),
      });
      await response.arrayBuffer();
    } finally {
      control.end();
      await ended;
    }
  }

  close(): void {
    clearInterval(this.#heartbeat);
    this.#grpc.close();
  }

  #identity(form: IdentityHeader['form'], fault?: Fault): string {
    const { id, keyring, signingKey } = this.#party;
    const capabilities = keyring.agent(id)?.capabilities ?? [];
    const issuedAt = Date.now() - (fault === 'slow-clock' ? HOUR_MS + 400_000 : 0);
    const hashed = fault === 'capability-case' ? capabilities.map((name) => name.toUpperCase()) : capabilities;
    const trustLevel = fault === 'low-trust' ? 40 : 85;
    return signIdentity(
      {
        agentId: id,
        capabilityHash: capabilityHash(hashed),
        trustLevel,
        issuedAt,
        expiresAt: issuedAt + HOUR_MS,
        form,
      },
      signingKey,
    );
  }

  #register(): Promise<string> {
    const { path, requestSerialize, responseDeserialize } = grpcMethod<object, { directory_token: string }>('Register');
    const request = { aih: Buffer.from(this.#identity('protobuf'), 'base64'), endpoint: 'http://127.0.0.1' };
    return new Promise((resolve) => {
      this.#grpc.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (_error, answer) => {
        resolve(answer?.directory_token ?? '');
      });
    });
  }
}
