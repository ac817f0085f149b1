const LINE_FEED = 0x0a;
const QUOTE = 0x22;
const ZERO = 0x30;
const BACKSLASH = 0x5c;
/** Fewer bytes than this are copied quicker by a loop than by a call. */
const SHORT_COPY_BYTES = 32;
/** The most UTF-8 bytes for one UTF-16 unit. */
const WIDEST = 3;

/** Lines in UTF-8, encoded once for the store and for stdout. Their buffer is their own, so it can move to another thread. */
export class Lines {
  #buffer: Buffer<ArrayBuffer>;
  /** That of `#buffer`, which would take a call into C++ for each line. */
  #memory: ArrayBuffer;
  /** Where each line starts, and then where the next will. */
  readonly #starts = [0];
  #length = 0;

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafeSlow(expectedBytes);
    this.#memory = this.#buffer.buffer;
  }

  get count(): number {
    return this.#starts.length - 1;
  }

  /** In bytes. */
  get length(): number {
    return this.#length;
  }

  /** All lines, with their line ends. */
  get bytes(): Buffer<ArrayBuffer> {
    return this.#buffer.subarray(0, this.#length);
  }

  add(text: string): void {
    this.append(text);
    this.endLine();
  }

  addBytes(line: Uint8Array): void {
    this.appendBytes(line);
    this.endLine();
  }

  append(text: string): void {
    if (this.#length + WIDEST * text.length >= this.#buffer.length) this.#makeRoom(Buffer.byteLength(text));
    this.#length += this.#buffer.write(text, this.#length);
  }

  appendBytes(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  appendByte(byte: number): void {
    this.#makeRoom(1);
    this.#buffer[this.#length++] = byte;
  }

  /** As a JSON number. Most are counts, whose digits are written without making a string. */
  appendNumber(value: number): void {
    if (value !== (value & 0x3fffffff)) return this.append(JSON.stringify(value));
    let digits = 1;
    for (let limit = 10; limit <= value; limit *= 10) digits++;
    this.#makeRoom(digits);
    const start = this.#length;
    for (let at = (this.#length += digits) - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0)
      this.#buffer[at] = ZERO + (rest % 10);
  }

  /** As a JSON string. */
  appendQuoted(text: string): void {
    const { length } = text;
    this.#makeRoom(length + 2);
    const buffer = this.#buffer;
    let at = this.#length;
    buffer[at++] = QUOTE;
    for (let index = 0; index < length; index++) {
      const code = String.prototype.charCodeAt.call(text, index);
      if (code < 0x20 || code > 0x7f || code === QUOTE || code === BACKSLASH) return this.append(JSON.stringify(text));
      buffer[at++] = code;
    }
    buffer[at++] = QUOTE;
    this.#length = at;
  }

  /** Appends bytes that it has already. */
  repeat(start: number, end: number): void {
    this.#makeRoom(end - start);
    const buffer = this.#buffer;
    if (end - start >= SHORT_COPY_BYTES) buffer.copyWithin(this.#length, start, end);
    else for (let from = start, to = this.#length; from < end;) buffer[to++] = buffer[from++] as number;
    this.#length += end - start;
  }

  endLine(): void {
    this.appendByte(LINE_FEED);
    this.#starts.push(this.#length);
  }

  /** Keeps the buffer. */
  clear(): void {
    this.#starts.length = 1;
    this.#length = 0;
  }

  sizeOf(index: number): number {
    return (this.#starts[index + 1] ?? 0) - (this.#starts[index] ?? 0) - 1;
  }

  bytesOf(index: number): Buffer {
    const start = this.#starts[index] ?? 0;
    return Buffer.from(this.#memory, start, this.sizeOf(index));
  }

  textOf(index: number): string {
    return this.bytesOf(index).toString();
  }

  texts(): string[] {
    return Array.from({ length: this.count }, (_, index) => this.textOf(index));
  }

  #makeRoom(bytes: number): void {
    if (this.#length + bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * this.#length + bytes);
    larger.set(this.bytes);
    this.#buffer = larger;
    this.#memory = larger.buffer;
  }
}
