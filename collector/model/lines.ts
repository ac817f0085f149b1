const LINE_FEED = 0x0a;
/** The most UTF-8 bytes for one UTF-16 unit. */
const WIDEST = 3;

/** Lines in UTF-8, encoded once for the store and for stdout. Their buffer is their own, so it can move to another thread. */
export class Lines {
  #buffer: Buffer<ArrayBuffer>;
  /** Where each line starts, and then where the next will. */
  readonly #starts = [0];
  #length = 0;

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafeSlow(expectedBytes);
  }

  get count(): number {
    return this.#starts.length - 1;
  }

  /** All lines, with their line ends. */
  get bytes(): Buffer<ArrayBuffer> {
    return this.#buffer.subarray(0, this.#length);
  }

  /** Ends the line that `append` may have begun. */
  add(text: string): void {
    this.append(text);
    this.#endLine();
  }

  addBytes(line: Uint8Array): void {
    this.appendBytes(line);
    this.#endLine();
  }

  append(text: string): void {
    if (this.#length + WIDEST * text.length >= this.#buffer.length) this.#makeRoom(Buffer.byteLength(text) + 1);
    this.#length += this.#buffer.write(text, this.#length);
  }

  appendBytes(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length + 1);
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  sizeOf(index: number): number {
    return (this.#starts[index + 1] ?? 0) - (this.#starts[index] ?? 0) - 1;
  }

  bytesOf(index: number): Buffer {
    const start = this.#starts[index] ?? 0;
    return this.#buffer.subarray(start, start + this.sizeOf(index));
  }

  textOf(index: number): string {
    return this.bytesOf(index).toString();
  }

  texts(): string[] {
    return Array.from({ length: this.count }, (_, index) => this.textOf(index));
  }

  #endLine(): void {
    this.#buffer[this.#length++] = LINE_FEED;
    this.#starts.push(this.#length);
  }

  #makeRoom(bytes: number): void {
    if (this.#length + bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * this.#length + bytes);
    larger.set(this.bytes);
    this.#buffer = larger;
  }
}
