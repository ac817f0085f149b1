const RENDER_SPACING_MS = 30;

/** State that changes faster than a screen does. React hears of it at most every other frame, and not while hidden. */
export abstract class Store<Snapshot> {
  #snapshot: Snapshot | undefined;
  #listener: (() => void) | undefined;
  #scheduled = false;
  #renderedAt = 0;

  /** Runs while a component is subscribed; returns how to stop. */
  protected abstract start(): () => void;
  protected abstract read(): Snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listener = listener;
    return this.start();
  };

  readonly snapshot = (): Snapshot => (this.#snapshot ??= this.read());

  protected changed(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame((now) => {
      this.#scheduled = false;
      if (now - this.#renderedAt < RENDER_SPACING_MS) {
        this.changed();
        return;
      }
      this.#renderedAt = now;
      this.#snapshot = undefined;
      this.#listener?.();
    });
  }
}
