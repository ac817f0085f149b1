import { setFlagsFromString } from 'node:v8';

/** A second's traffic, or a backlog, from which speed matters more: about 2,500 small calls. */
const HEAVY_BYTES = 4 * 1024 * 1024;

/**
 * Sets V8 for the load, in all threads. Under a light one, the optimising compiler would hold the relay's core for
 * milliseconds at a time, and the young heaps would grow by 30 MB, all for speed that nothing needs.
 */
export class Engine {
  #heavy = false;
  #bytesThisSecond = 0;

  /** Call it before a thread starts. */
  constructor() {
    // A batch that outlives one collection makes V8 allocate all later records as long-lived, a fifth slower.
    setFlagsFromString('--no-allocation-site-pretenuring');
    // A sidecar has about one core, where the collector's helper threads only crowd out the relay.
    setFlagsFromString('--no-parallel-scavenge');
    // At V8's 3,000, it is still compiling long after a heavy load has begun.
    setFlagsFromString('--invocation-count-for-turbofan=1000');
    // Room for several batches of a light load.
    setFlagsFromString('--min-semi-space-size=4');
    this.#apply();
  }

  sent(bytes: number, backlogBytes: number): void {
    this.#bytesThisSecond += bytes;
    if (!this.#heavy) this.#weigh(backlogBytes);
  }

  endSecond(backlogBytes: number): void {
    this.#weigh(backlogBytes);
    this.#bytesThisSecond = 0;
  }

  #weigh(backlogBytes: number): void {
    const heavy = Math.max(this.#bytesThisSecond, backlogBytes) >= HEAVY_BYTES;
    if (heavy === this.#heavy) return;
    this.#heavy = heavy;
    this.#apply();
  }

  #apply(): void {
    setFlagsFromString(this.#heavy ? '--no-battery-saver-mode' : '--battery-saver-mode');
    setFlagsFromString(`--semi-space-growth-factor=${this.#heavy ? 2 : 1}`);
  }
}
