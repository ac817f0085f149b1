const LINE_FEED = 0x0a;
/** The most UTF-8 bytes for one UTF-16 unit. */
const WIDEST = 3;

/** Encodes lines one by one, which costs less than joining them first. */
export class LineBuffer {
  lines = 0;
  #buffer: Buffer<ArrayBuffer>;
  #length = 0;

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafeSlow(expectedBytes + 8192);
  }

  get bytes(): Uint8Array<ArrayBuffer> {
    return this.#buffer.subarray(0, this.#length);
  }

  add(line: string): void {
    this.#keep(this.#write(line));
  }

  addIfAscii(line: string): boolean {
    const ascii = this.#write(line) === line.length && !line.includes('\x7f');
    if (ascii) this.#keep(line.length);
    return ascii;
  }

  #write(line: string): number {
    const needed = this.#length + WIDEST * line.length + 1;
    if (needed > this.#buffer.length) {
      const larger = Buffer.allocUnsafeSlow(2 * needed);
      larger.set(this.bytes);
      this.#buffer = larger;
    }
    return this.#buffer.write(line, this.#length);
  }

  #keep(bytes: number): void {
    this.#length += bytes;
    this.#buffer[this.#length++] = LINE_FEED;
    this.lines += 1;
  }
}
