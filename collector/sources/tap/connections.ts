import type { Server } from 'node:net';
import type { Relay } from './relay.ts';

/** The listeners and open relays of one direction, which stop together. */
export class Connections {
  readonly servers: Server[] = [];
  readonly #relays = new Set<Relay>();
  #onEmpty: (() => void) | undefined;

  add(relay: Relay): void {
    this.#relays.add(relay);
    // A handshake or a proxy connection can outlast its listener. Its first request is given time to reach the relay.
    if (this.#onEmpty) setImmediate(closeWhenIdle, relay);
  }

  delete(relay: Relay): void {
    this.#relays.delete(relay);
    if (this.#relays.size === 0) this.#onEmpty?.();
  }

  /** Stops listening, lets open calls finish until `deadline` settles, and cuts the rest. */
  async close(deadline: Promise<unknown>): Promise<void> {
    for (const server of this.servers) server.close();
    const drained = new Promise<void>((resolve) => (this.#onEmpty = resolve));
    this.#relays.forEach(closeWhenIdle);
    if (this.#relays.size > 0) await Promise.race([drained, deadline]);
    for (const relay of this.#relays) relay.abort('the debugger was stopped');
  }
}

function closeWhenIdle(relay: Relay): void {
  relay.whenIdle(() => relay.close());
}
