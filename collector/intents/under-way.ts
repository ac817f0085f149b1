import type { IntentSummary } from '../model/intent.ts';
import { isActive } from '../model/states.ts';
import type { OpenIntent } from './open-intent.ts';

/** A task can finish with no traffic showing it, so a silent one stops counting. */
const SILENT_MS = 5 * 60_000;

/** The inbound intents being worked on, one of which may be the cause of an outbound call. */
export class UnderWay {
  /** An array, since a Set this busy keeps its former members from being collected young. */
  readonly #intents: OpenIntent[] = [];
  readonly #capacity: number;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  only(): IntentSummary | undefined {
    return this.#intents.length === 1 ? this.#intents[0]?.summary : undefined;
  }

  update(open: OpenIntent, time: number): void {
    const { direction, state } = open.summary;
    open.lastSeen = time;
    if (!isActive(state) || direction !== 'inbound' || open.replay !== undefined) this.remove(open);
    else if (open.place === -1 && this.#intents.length < this.#capacity) open.place = this.#intents.push(open) - 1;
  }

  remove(open: OpenIntent): void {
    const last = open.place === -1 ? undefined : this.#intents.pop();
    if (last && last !== open) this.#intents[(last.place = open.place)] = last;
    open.place = -1;
  }

  forgetSilent(now: number): void {
    const silent = this.#intents.filter(({ openCalls, lastSeen }) => openCalls === 0 && now - lastSeen > SILENT_MS);
    for (const open of silent) this.remove(open);
  }
}
