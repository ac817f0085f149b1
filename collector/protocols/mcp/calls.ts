import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';

const REMEMBERED_CALLS = 20_000;
const REMEMBERED_NAMES = 2_000;
const MAX_KEY_BYTES = 4 * 1024 * 1024;

/** A JSON-RPC request, remembered for the messages that refer to it. */
export interface RpcCall {
  method: string;
  startedAt: number;
  intentId?: string;
  /** Progress or a question has referred to it. */
  underWay?: boolean;
  answered?: boolean;
}

/** What a later message can know a call by. Each side numbers its own requests. */
export type Reference = 'client' | 'server' | 'progress' | 'task';

/** Keys come from traffic, so their length is bounded as well as their number. */
function boundedCache<Value extends object | string>(max: number): LRUCache<string, Value> {
  return new LRUCache<string, Value>({ max, maxSize: MAX_KEY_BYTES, sizeCalculation: (_, key) => key.length + 1 });
}

/** What outlives an exchange: an answer, a cancellation or a progress note can travel on another one. */
export class McpMemory {
  /** By endpoint, from `initialize`. */
  readonly serverNames = boundedCache<string>(REMEMBERED_NAMES);
  /** By session, from `initialize`. */
  readonly clientNames = boundedCache<string>(REMEMBERED_NAMES);
  /** The older transport's sessions that have a stream open. */
  readonly eventStreams = boundedCache<{ waiting: Set<RpcCall> }>(REMEMBERED_NAMES);
  readonly #calls = boundedCache<RpcCall>(REMEMBERED_CALLS);
  #serial = 0;

  next(): number {
    return ++this.#serial;
  }

  remember(scope: string, reference: Reference, id: unknown, call: RpcCall): void {
    if (isRpcId(id)) this.#calls.set(`${scope} ${reference} ${id}`, call);
  }

  recall(scope: string, reference: Reference, id: unknown): RpcCall | undefined {
    return isRpcId(id) ? this.#calls.get(`${scope} ${reference} ${id}`) : undefined;
  }
}

export function isRpcId(id: unknown): id is string | number {
  return typeof id === 'string' || typeof id === 'number';
}

export function digestId(...parts: unknown[]): string {
  return `mcp-${createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16)}`;
}
