import type { TrafficRecord } from '../../../model/record.ts';
import type { Call } from '../../../protocols/codec.ts';
import type { EnvelopeFacts, SealFacts } from '../../../protocols/envelope/facts.ts';
import type { Seen } from '../rule.ts';
import { RecentPrints } from './recent-prints.ts';
import { fingerprint, recent } from './recent.ts';

const GRPC_DEADLINE_EXCEEDED = 4;

/** The first request of an intent. */
export interface FirstSend {
  time: number;
  payload: number | undefined;
}

/** A control stream that broke. */
export interface Drop {
  time: number;
  lifeMs: number;
  idleMs: number;
}

export function pairOf({ from = '', to = '' }: TrafficRecord): string {
  return from < to ? `${from} ${to}` : `${to} ${from}`;
}

export function payloadPrint({ payload }: TrafficRecord): number | undefined {
  return payload === undefined ? undefined : fingerprint(payload);
}

/** Without a key to open a message, its two agents stand for the key. */
export function nonceKey(record: TrafficRecord, { keyId, nonce }: SealFacts): string | undefined {
  return nonce === undefined ? undefined : `${keyId ?? pairOf(record)} ${nonce}`;
}

/** Equal payloads under one nonce have equal tags, so only the id tells a second intent from a resent one. */
export function sealPrint({ intentId }: TrafficRecord, { tag }: SealFacts): number {
  return fingerprint(tag, fingerprint(intentId));
}

/** Whether a `StreamControl` call ended in any way but a clean close. */
export function broke({ type, method, ended, error }: TrafficRecord): boolean {
  return type === 'response' && method === 'StreamControl' && ended !== 'capture-ended' && !!(ended ?? error);
}

export class EnvelopeHistory {
  /** The print of the last message under each key and nonce. */
  readonly sealed = new RecentPrints(20_000);
  /** When each key was first seen in use. */
  readonly keys = recent<number>(1000);
  /** When a message between two agents last opened. */
  readonly opened = recent<number>(1000);
  readonly registrations = recent<{ time: number; count: number }>(1000);
  /** The last two drops, by upstream. */
  readonly drops = recent<Drop[]>(1000);
  readonly #lastControl = new WeakMap<Call, number>();

  dropOf({ record, call, message: { time } }: Seen): Drop | undefined {
    if (!broke(record) || record.error?.code === GRPC_DEADLINE_EXCEEDED) return undefined;
    return { time, lifeMs: time - call.startedAt, idleMs: time - (this.#lastControl.get(call) ?? call.startedAt) };
  }

  learn(seen: Seen<EnvelopeFacts>): void {
    const { record, call, memory, facts, message } = seen;
    const { time } = message;
    if (record.type === 'control') this.#lastControl.set(call, time);
    const drop = this.dropOf(seen);
    const { upstream } = call.connection;
    if (drop) this.drops.set(upstream, [...(this.drops.get(upstream) ?? []).slice(-1), drop]);
    if (record.method === 'Register' && record.identity) {
      const { agentId } = record.identity;
      this.registrations.set(agentId, { time, count: (this.registrations.get(agentId)?.count ?? 0) + 1 });
    }
    if (memory && record.type === 'request' && record.method === 'Intent') {
      memory.firstSend ??= { time, payload: payloadPrint(record) };
    }
    const { seal } = facts;
    if (!seal || seal.failure?.cause === 'not-encrypted') return;
    const nonce = nonceKey(record, seal);
    if (nonce !== undefined) this.sealed.set(nonce, sealPrint(record, seal));
    if (seal.failure || seal.keyId === undefined) return;
    if (this.keys.get(seal.keyId) === undefined) this.keys.set(seal.keyId, time);
    this.opened.set(pairOf(record), time);
  }
}
