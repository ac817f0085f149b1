import type { Saved } from '../model/batch.ts';
import { clientChoosesId, type IntentSummary } from '../model/intent.ts';
import type { Message } from '../protocols/codec.ts';
import { Generation } from './generation.ts';
import type { OpenIntent } from './open-intent.ts';

/** An id this long was made to be unique, so it means the same task on each of an agent's ports. */
const UNIQUE_ID_LENGTH = 20;

/** Finds intents by id. It keeps two generations and forgets the older at once, which is cheaper than a true LRU. */
export class OpenIntents {
  readonly #generationSize: number;
  #young = new Generation();
  #old = new Generation();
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

  withKeyOf({ intentId, intentKey }: IntentSummary): OpenIntent | undefined {
    return this.#namesakes(intentId)?.find(({ summary }) => summary.intentKey === intentKey);
  }

  /** The newest intent of an id is found first. */
  add(intent: OpenIntent): void {
    const { intentId, upstream } = intent.summary;
    const others = this.#namesakes(intentId)?.filter(
      (open) => open.openCalls > 0 || open.summary.upstream !== upstream || open.protocol !== intent.protocol,
    );
    this.#file(intentId, others ? [intent, ...others] : [intent]);
  }

  /** Only the young generation packs, since an intent that has just changed is nearly always there. */
  pack(saved: Saved): void {
    this.#young.pack(saved);
  }

  #namesakes(intentId: string): OpenIntent[] | undefined {
    return this.#young.get(intentId) ?? this.#old.get(intentId);
  }

  #file(intentId: string, namesakes: OpenIntent[]): void {
    this.#young.set(intentId, namesakes);
    if (++this.#added < this.#generationSize) return;
    this.#old.handOver(this.#young);
    [this.#old, this.#young] = [this.#young, this.#old];
    this.#added = 0;
  }
}

export function replayConnection({ call: { connection } }: Message): number | undefined {
  return connection.replayOf === undefined ? undefined : connection.id;
}

/** Ids are unique per upstream, but some of an intent's calls go to another port. */
export function spansUpstreams(summary: IntentSummary, { record }: Message): boolean {
  if (summary.method === 'PushNotification' || record.method === 'PushNotification') return true;
  if (summary.direction !== record.direction) return false;
  if (record.protocol === 'envelope') return record.method !== 'Intent' || summary.method !== 'Intent';
  return !clientChoosesId(record) && summary.intentId.length >= UNIQUE_ID_LENGTH;
}
