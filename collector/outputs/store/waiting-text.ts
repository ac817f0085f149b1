const USUAL_BYTES = 1024 * 1024;
/** Room that a few large records took beyond this is given back. */
const KEPT_BYTES = 4 * USUAL_BYTES;

/**
 * The texts that wait for the index, in UTF-16LE. As strings they would outlive the young garbage collector, which
 * costs as much as indexing them.
 */
export class WaitingText {
  #buffer = Buffer.alloc(0);
  #length = 0;

  get units(): DataView {
    return new DataView(this.#buffer.buffer, this.#buffer.byteOffset, this.#length);
  }

  /** In bytes. */
  get length(): number {
    return this.#length;
  }

  /** Returns the new length. */
  append(text: string): number {
    const needed = this.#length + 2 * text.length;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(USUAL_BYTES, this.#length + needed));
      this.#buffer.copy(larger, 0, 0, this.#length);
      this.#buffer = larger;
    }
    return (this.#length += this.#buffer.write(text, this.#length, 'utf16le'));
  }

  clear(): void {
    this.#length = 0;
    if (this.#buffer.length > KEPT_BYTES) this.#buffer = Buffer.alloc(0);
  }
}
