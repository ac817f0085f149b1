import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { handleBidiStreamingCall, handleUnaryCall } from '@grpc/grpc-js';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../model/json.ts';
import { INTENT_ID_METADATA } from '../protocols/envelope/control.ts';
import { readEnvelope } from '../protocols/envelope/envelope.ts';
import { capabilityHash, checkIdentity, IDENTITY_HEADER } from '../protocols/envelope/identity.ts';
import { openAgentPorts, type AgentPorts } from './agent-ports.ts';
import { grpcMethod, type ControlMessage, type Party } from './envelope-party.ts';

const MIN_TRUST = 70;

export interface Work {
  stages: string[];
  /** How long one stage of this request takes. */
  stageMs(request: JsonObject): number;
  answer(request: JsonObject): unknown;
}

/** What the HTTP handler and the control stream of one intent share. Either may come first. */
class Job extends EventEmitter {
  readonly outbox: ControlMessage[] = [];
  order: 'run' | 'pause' | 'abort' = 'run';
  answer: Buffer | undefined;

  say(message: ControlMessage): void {
    this.outbox.push(message);
    this.emit('said');
  }

  obey({ abort, pause }: ControlMessage): void {
    this.order = abort ? 'abort' : pause ? 'pause' : 'run';
    this.emit('ordered');
  }
}

/** A receiver of envelopes, with a control channel and a directory, that refuses what a real one would. */
export async function startEnvelopeAgent(party: Party, work: Work): Promise<AgentPorts> {
  const jobs = new LRUCache<string, Job>({ max: 1000, memoMethod: () => new Job() });

  async function handle(request: IncomingMessage): Promise<[status: number, body: Buffer | string]> {
    const { envelope, fault } = readEnvelope(await buffer(request));
    const identity = checkIdentity(String(request.headers[IDENTITY_HEADER]), party.keyring);
    if (fault !== undefined) return [400, 'MALFORMED_ENVELOPE'];
    if (identity?.signature !== 'valid') return [401, 'IDENTITY_INVALID'];
    // As in the field, a stale request is dropped without a word.
    if (Math.min(Date.parse(identity.expiresAt ?? ''), envelope.expiresAt ?? 0) < Date.now()) return [200, ''];
    if (identity.trustLevel < MIN_TRUST) return [403, 'TRUST_TOO_LOW'];
    const capabilities = party.keyring.agent(identity.agentId)?.capabilities ?? [];
    if (identity.capabilityHash !== capabilityHash(capabilities)) return [403, 'CAPABILITY_MISMATCH'];

    const { intentId: intent_id } = envelope;
    const job = jobs.memo(intent_id);
    if (job.answer) return [200, job.answer];
    const plaintext = party.open(envelope);
    if (plaintext === undefined) {
      job.say({ abort: { intent_id, reason: 'DECRYPTION_FAILED' } });
      return [400, 'DECRYPTION_FAILED'];
    }
    const payload = JSON.parse(plaintext) as JsonObject;
    for (const [index, stage] of work.stages.entries()) {
      job.say({ progress: { intent_id, stage, progress: Math.round((100 * (index + 1)) / (work.stages.length + 1)) } });
      await sleep(work.stageMs(payload), undefined, { ref: false });
      while (job.order === 'pause') await once(job, 'ordered');
      if (job.order === 'abort') {
        job.say({ aborted: { intent_id } });
        return [409, 'ABORTED'];
      }
    }
    job.answer = party.seal(intent_id, envelope.sourceAgent, work.answer(payload));
    return [200, job.answer];
  }

  const ports = await openAgentPorts((request, response) => {
    void handle(request)
      .catch((): [number, string] => [400, 'INVALID_PAYLOAD_FORMAT'])
      .then(([status, body]) => {
        response.writeHead(status, { 'Content-Type': status === 200 ? 'application/x-protobuf' : 'text/plain' });
        response.end(body);
      });
  });

  const streamControl: handleBidiStreamingCall<ControlMessage, ControlMessage> = (stream) => {
    const job = jobs.memo(String(stream.metadata.get(INTENT_ID_METADATA)[0]));
    const drain = (): void => job.outbox.splice(0).forEach((message) => stream.write(message));
    job.on('said', drain);
    drain();
    stream.on('data', (message: ControlMessage) => job.obey(message));
    stream.on('end', () => {
      job.off('said', drain);
      stream.end();
    });
  };
  const register: handleUnaryCall<object, object> = (_call, reply) => {
    reply(null, { success: true, directory_token: `dir-${randomUUID()}` });
  };
  ports.grpc.addService(
    { streamControl: grpcMethod('StreamControl'), register: grpcMethod('Register') },
    { streamControl, register },
  );
  return ports;
}
