const USUAL_BYTES = 1024 * 1024;
/** Room that a few large records took beyond this is given back. */
const KEPT_BYTES = 4 * USUAL_BYTES;

/**
 * The texts that wait for the index, in UTF-16. As strings they would outlive the young garbage collector, which costs
 * more than indexing them.
 */
export class WaitingText {
  #buffer = Buffer.allocUnsafeSlow(0);
  #bytes = 0;

  get units(): Uint16Array {
    return new Uint16Array(this.#buffer.buffer, 0, this.length);
  }

  /** In units. */
  get length(): number {
    return this.#bytes / 2;
  }

  /** Returns the new length. */
  append(text: string): number {
    if (text === '') return this.length;
    const needed = this.#bytes + 2 * text.length;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(USUAL_BYTES, this.#bytes + needed));
      this.#buffer.copy(larger, 0, 0, this.#bytes);
      this.#buffer = larger;
    }
    this.#bytes += this.#buffer.write(text, this.#bytes, 'utf16le');
    return this.length;
  }

  clear(): void {
    this.#bytes = 0;
    if (this.#buffer.length > KEPT_BYTES) this.#buffer = Buffer.allocUnsafeSlow(0);
  }
}
