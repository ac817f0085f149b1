import type { Saved } from '../model/batch.ts';
import type { IntentSummary } from '../model/intent.ts';
import { Lines } from '../model/lines.ts';
import { isTerminal } from '../model/states.ts';
import { openIntent, type OpenIntent } from './open-intent.ts';
import type { LastingMemory } from './rules/history/history.ts';

/** Such a summary is rare, and would leave the buffer large for good. */
const MAX_PACKED_BYTES = 4096;

/**
 * Intents by id. A finished one is packed into two lines of JSON until it is asked for, which most never are. As
 * objects, they would be most of the garbage collector's work, and its pauses hold up relayed calls.
 */
export class Generation {
  /** The intents that share an id, or the first line of a packed one. */
  #byId = new Map<string, OpenIntent[] | number>();
  readonly #packed = new Lines(0);

  get(intentId: string): OpenIntent[] | undefined {
    const found = this.#byId.get(intentId);
    if (typeof found !== 'number') return found;
    const summary = JSON.parse(this.#packed.textOf(found)) as IntentSummary;
    const memory = JSON.parse(this.#packed.textOf(found + 1)) as LastingMemory;
    const namesakes = [Object.assign(openIntent(summary, summary.protocol), memory, { packable: false })];
    this.set(intentId, namesakes);
    return namesakes;
  }

  set(intentId: string, namesakes: OpenIntent[]): void {
    this.#byId.set(intentId, namesakes);
  }

  /** Packs the intent of this summary, if it is here, alone under its id, and over. */
  pack({ summary, json }: Saved): void {
    const found = isTerminal(summary.state) ? this.#byId.get(summary.intentId) : undefined;
    const open = Array.isArray(found) && found.length === 1 ? found[0] : undefined;
    if (open?.summary !== summary || !open.packable || open.openCalls > 0 || json.length > MAX_PACKED_BYTES) return;
    const memory: LastingMemory = { task: open.task, firstSend: open.firstSend };
    this.#byId.set(summary.intentId, this.#packed.count);
    this.#packed.addBytes(json);
    this.#packed.add(JSON.stringify(memory));
  }

  /** Forgets everything. Ids with a call still open go to `next`, unless it has them. */
  handOver(next: Generation): void {
    this.#byId.forEach((found, intentId) => {
      const isBusy = typeof found !== 'number' && found.some(({ openCalls }) => openCalls > 0);
      if (isBusy && !next.#byId.has(intentId)) next.set(intentId, found);
    });
    this.#byId = new Map();
    this.#packed.clear();
  }
}
