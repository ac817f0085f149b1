import type { State } from '../model/states.ts';

/** What a sample agent does next, in no dialect's spelling. A `reply` is the whole answer and makes no task. */
export type Step = { reply: string } | { state: State; text?: string } | { chunk: string; last?: boolean };

export interface Turn {
  taskId: string;
  text: string;
  /** This message answers the agent's question on an existing task. */
  resumed: boolean;
  /** Fires when the task is canceled or the agent closes. */
  signal: AbortSignal;
}

export type Behaviour = (turn: Turn) => AsyncIterable<Step> | Iterable<Step>;

/** Runs a behaviour for each message, and stops it when its task is canceled. */
export class RunningTasks {
  readonly #behaviour: Behaviour;
  readonly #running = new Map<string, AbortController>();

  constructor(behaviour: Behaviour) {
    this.#behaviour = behaviour;
  }

  async *steps(taskId: string, turn: Omit<Turn, 'taskId' | 'signal'>): AsyncGenerator<Step> {
    const controller = new AbortController();
    const { signal } = controller;
    this.#running.set(taskId, controller);
    try {
      for await (const step of this.#behaviour({ ...turn, taskId, signal })) {
        if (signal.aborted) break;
        yield step;
      }
    } catch (error) {
      // Left to the SDK, this would be printed as text between the JSON lines.
      if (!signal.aborted) yield { state: 'failed', text: String(error) };
    } finally {
      this.#running.delete(taskId);
    }
    if (signal.aborted) yield { state: 'canceled' };
  }

  /** Whether the task was running, in which case its steps end with `canceled`. */
  cancel(taskId: string): boolean {
    this.#running.get(taskId)?.abort();
    return this.#running.has(taskId);
  }

  cancelAll(): void {
    for (const controller of this.#running.values()) controller.abort();
  }
}
