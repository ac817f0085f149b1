import { Duplex } from 'node:stream';

type Callback = (error?: Error | null) => void;

/** One end of an in-memory connection. Unlike Node's `duplexPair`, it passes on being destroyed. */
class End extends Duplex {
  other: End = this;
  /** The other end's write, which waits until this end is read. */
  #waiting: Callback | undefined;

  override _read(): void {
    const waiting = this.#waiting;
    this.#waiting = undefined;
    waiting?.();
  }

  override _write(chunk: Buffer, _encoding: string, callback: Callback): void {
    if (this.other.destroyed || this.other.push(chunk)) callback();
    else this.other.#waiting = callback;
  }

  override _final(callback: Callback): void {
    this.other.push(null);
    callback();
  }

  override _destroy(error: Error | null, callback: Callback): void {
    // What was written before an orderly end is still to be read.
    if (error || !this.writableFinished || this.other.readableEnded) this.other.destroy();
    else this.other.once('end', () => this.other.destroy());
    this._read();
    callback(error);
  }
}

export function socketPair(): [Duplex, Duplex] {
  const [near, far] = [new End(), new End()];
  near.other = far;
  far.other = near;
  return [near, far];
}
