const LF = 0x0a;
/** What `kubectl logs --prefix --timestamps` puts before a line. */
const LOG_PREFIX = /^(?:\[pod\/\S+\] )?(?:\d{4}-\S+ )?/;

export interface JsonLine {
  /** Counted from 1. */
  number: number;
  /** Absent when it is too long. */
  text: string | undefined;
}

/** Cuts bytes into lines that should each be a JSON object. One that `jq .` spread over many lines is put together. */
export class JsonLineSplitter {
  readonly #maxBytes: number;
  #count = 0;
  #pieces: Buffer[] = [];
  #bytes = 0;
  #spread: JsonLine | undefined;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  *push(chunk: Buffer): Generator<JsonLine> {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(LF, start);
      const piece = chunk.subarray(start, end === -1 ? chunk.length : end);
      if ((this.#bytes += piece.length) <= this.#maxBytes) this.#pieces.push(piece);
      start += piece.length + 1;
      if (end !== -1) yield* this.#endLine();
    }
  }

  *finish(): Generator<JsonLine> {
    if (this.#bytes > 0) yield* this.#endLine();
    yield* this.#endSpread();
  }

  *#endLine(): Generator<JsonLine> {
    const line = this.#bytes > this.#maxBytes ? undefined : Buffer.concat(this.#pieces).toString();
    [this.#pieces, this.#bytes] = [[], 0];
    this.#count += 1;
    if (line?.startsWith('{')) yield* this.#endSpread();
    const spread = this.#spread;
    if (spread) {
      const fits =
        spread.text !== undefined && line !== undefined && spread.text.length + line.length <= this.#maxBytes;
      spread.text = fits ? `${spread.text ?? ''}${line}` : undefined;
      if (line?.startsWith('}')) yield* this.#endSpread();
      return;
    }
    const text = line?.trim().replace(LOG_PREFIX, '');
    if (text === '{') this.#spread = { number: this.#count, text };
    else if (text !== '') yield { number: this.#count, text };
  }

  *#endSpread(): Generator<JsonLine> {
    if (this.#spread) yield this.#spread;
    this.#spread = undefined;
  }
}
