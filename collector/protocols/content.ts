import { messageOf } from '../model/errors.ts';
import { nestsDeeperThan } from './json-text.ts';
import type { CallMasker } from './masking/masker.ts';

const utf8 = new TextDecoder();

/** One body or stream item, decompressed. Its text and JSON are worked out once, when first asked for. */
export class Content {
  readonly bytes: Buffer;
  /** Why `bytes` is not the whole content: it was cut, or did not decompress. */
  readonly fault: string | undefined;
  /** The `event:` name of a server-sent event. */
  eventName: string | undefined;
  /** Whether `json()` masked anything, here or in derived content. */
  masked = false;
  /** This or derived content, whichever `json()` last parsed. */
  lastParsed: Content | undefined;
  #origin: Content = this;
  readonly #masker: CallMasker;
  readonly #maxDepth: number;
  #text: string | undefined;
  #json: unknown;
  #jsonError: Error | undefined;

  constructor(bytes: Buffer, masker: CallMasker, maxDepth: number, fault?: string) {
    this.bytes = bytes;
    this.fault = fault;
    this.#masker = masker;
    this.#maxDepth = maxDepth;
  }

  get empty(): boolean {
    return this.bytes.length === 0 && this.fault === undefined;
  }

  /** The JSON value, if `json()` has been called and succeeded. */
  get parsed(): unknown {
    return this.#json;
  }

  /** Not masked. */
  text(): string {
    return (this.#text ??= utf8.decode(this.bytes));
  }

  /** The masked JSON value. Throws an error whose message says why there is none, and quotes nothing. */
  json(): unknown {
    if (this.#json !== undefined) return this.#json;
    try {
      if (this.#jsonError) throw this.#jsonError;
      if (this.fault !== undefined) throw new Error(this.fault);
      const holder = { value: parseJson(this.text(), this.#maxDepth) };
      if (this.#masker.json(holder, this.text())) this.masked = this.#origin.masked = true;
      this.#origin.lastParsed = this;
      return (this.#json = holder.value);
    } catch (error) {
      throw (this.#jsonError = error as Error);
    }
  }

  /** Like `json()`, with `undefined` in place of an error. */
  tryJson(): unknown {
    if (this.bytes.length === 0) return undefined;
    try {
      return this.json();
    } catch {
      return undefined;
    }
  }

  /** Other bytes of the same message, such as its plaintext, under the same masking and limits. */
  derive(bytes: Buffer): Content {
    const derived = new Content(bytes, this.#masker, this.#maxDepth);
    derived.#origin = this.#origin;
    return derived;
  }
}

export function parseJson(text: string, maxDepth: number): unknown {
  if (nestsDeeperThan(text, maxDepth)) throw new Error(`JSON nests deeper than ${maxDepth} levels (--max-depth)`);
  try {
    return JSON.parse(text);
  } catch (error) {
    // The engine's message can quote the text, and with it a credential.
    const position = /at position \d+/.exec(messageOf(error))?.[0];
    throw new Error(position ? `not valid JSON ${position}` : 'not valid JSON', { cause: error });
  }
}
