import { clientChoosesId, type IntentSummary } from '../model/intent.ts';
import type { Protocol } from '../model/record.ts';
import type { Message } from '../protocols/codec.ts';
import type { IntentMemory } from './rules/history/history.ts';

/** An id this long was made to be unique, so it means the same task on each of an agent's ports. */
const UNIQUE_ID_LENGTH = 20;

export interface OpenIntent extends IntentMemory {
  summary: IntentSummary;
  protocol: Protocol | undefined;
  /** The replay connection that it belongs to. */
  replay: number | undefined;
  /** It is filed under a stand-in id, and only its own call knows it. */
  provisional: boolean;
  /** It was read back from the store, so rules remember nothing of it. */
  restored: boolean;
  openCalls: number;
  lastSeen: number;
  /** Its index among the intents under way, or -1. */
  place: number;
}

/** Finds intents by id. It keeps two generations and forgets the older at once, which is cheaper than a true LRU. */
export class OpenIntents {
  readonly #generationSize: number;
  #young = new Map<string, OpenIntent[]>();
  #old = new Map<string, OpenIntent[]>();
  #added = 0;

  constructor(capacity: number) {
    this.#generationSize = Math.ceil(capacity / 2);
  }

  find(intentId: string, message: Message): OpenIntent | undefined {
    let namesakes = this.#young.get(intentId);
    if (!namesakes) {
      namesakes = this.#old.get(intentId);
      if (!namesakes) return undefined;
      this.#file(intentId, namesakes);
    }
    const { connection } = message.call;
    const replay = replayConnection(message);
    const candidates = namesakes.filter((open) => open.protocol === message.record.protocol && open.replay === replay);
    return (
      candidates.find(({ summary }) => summary.upstream === connection.upstream) ??
      candidates.find(({ summary }) => spansUpstreams(summary, message))
    );
  }

  /** The summary in memory that has the same key, if any. */
  summaryOf({ intentId, intentKey }: IntentSummary): IntentSummary | undefined {
    return this.#namesakes(intentId)?.find(({ summary }) => summary.intentKey === intentKey)?.summary;
  }

  /** The newest intent of an id is found first. */
  add(intent: OpenIntent): void {
    const { intentId, upstream } = intent.summary;
    const others = this.#namesakes(intentId)?.filter(
      (open) => open.openCalls > 0 || open.summary.upstream !== upstream || open.protocol !== intent.protocol,
    );
    this.#file(intentId, others ? [intent, ...others] : [intent]);
  }

  #namesakes(intentId: string): OpenIntent[] | undefined {
    return this.#young.get(intentId) ?? this.#old.get(intentId);
  }

  #file(intentId: string, namesakes: OpenIntent[]): void {
    this.#young.set(intentId, namesakes);
    if (++this.#added < this.#generationSize) return;
    for (const [id, intents] of this.#old) {
      if (intents.some(({ openCalls }) => openCalls > 0) && !this.#young.has(id)) this.#young.set(id, intents);
    }
    this.#old = this.#young;
    this.#young = new Map();
    this.#added = 0;
  }
}

export function replayConnection({ call: { connection } }: Message): number | undefined {
  return connection.replayOf === undefined ? undefined : connection.id;
}

/** Ids are unique per upstream, but some of an intent's calls go to another port. */
function spansUpstreams(summary: IntentSummary, { record }: Message): boolean {
  if (summary.method === 'PushNotification' || record.method === 'PushNotification') return true;
  if (summary.direction !== record.direction) return false;
  if (record.protocol === 'envelope') return record.method !== 'Intent' || summary.method !== 'Intent';
  return !clientChoosesId(record) && summary.intentId.length >= UNIQUE_ID_LENGTH;
}
