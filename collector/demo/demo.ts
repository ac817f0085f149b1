import { parseRoute, type Route } from '../sources/tap/route.ts';
import type { Tap } from '../sources/tap/tap.ts';
import type { Cast } from './cast.ts';
import { startChainCast } from './chain-cast.ts';
import { startEnvelopeCast } from './envelope-cast.ts';
import { play } from './play.ts';
import { startSdkCast } from './sdk-cast.ts';

/** All the sample agents. They are real servers on loopback, and their callers know only the tap's ports. */
export class Demo {
  readonly routes: Route[];
  readonly keys: string | undefined;
  readonly #casts: Cast[];

  /** Keys are made in `folder`. */
  static async start(folder: string): Promise<Demo> {
    return new Demo(await Promise.all([startEnvelopeCast(folder), startSdkCast(), startChainCast()]));
  }

  private constructor(casts: Cast[]) {
    this.#casts = casts;
    this.keys = casts.find(({ keys }) => keys)?.keys;
    this.routes = casts
      .flatMap(({ routes }) => routes)
      .map(({ port, direction = 'inbound' }) => parseRoute(`0=127.0.0.1:${port}`, direction));
  }

  /** Starts the callers. Returns a function that stops them. */
  play(tap: Tap, report: (error: unknown) => void): () => void {
    const portOf = (origin: string): number => Number(new URL(origin).port);
    const listeners = new Map(tap.routes.map(({ upstream, listener }) => [portOf(upstream), portOf(listener)]));
    const controller = new AbortController();
    const { signal } = controller;
    const onError = (error: unknown): void => {
      // Stopping cuts the calls that are open, which is no failure.
      if (!signal.aborted) report(error);
    };
    play(this.#casts, { tapped: (port) => listeners.get(port) ?? 0, signal, onError }).catch(onError);
    return () => controller.abort();
  }

  async close(): Promise<void> {
    await Promise.all(this.#casts.map((cast) => cast.close()));
  }
}
