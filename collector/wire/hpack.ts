import hpack from 'hpack.js';
import type { Header } from '../model/record.ts';

const INITIAL_TABLE_BYTES = 4096;
/** Bounds a block, its decoded headers and the table. Servers refuse far less. */
export const MAX_BLOCK_BYTES = 1024 * 1024;

/** Decodes the header blocks of one direction, on hpack.js's primitives: its stream interface is asynchronous. */
export class HeaderDecoder {
  readonly #table = hpack.table.create({ maxSize: INITIAL_TABLE_BYTES });
  readonly #input = hpack.decoder.create();

  constructor() {
    // The peer's SETTINGS set the real bound, and the peer enforces it.
    this.#table.protocolMaxSize = MAX_BLOCK_BYTES;
  }

  /** Throws on a damaged block, after which the table is of no use. */
  decode(block: Buffer): Header[] {
    const input = this.#input;
    const headers: Header[] = [];
    let bytes = 0;
    input.push(block);
    while (!input.isEmpty()) {
      const header = this.#nextHeader();
      if (!header) continue;
      bytes += header[0].length + header[1].length + 32;
      if (bytes > MAX_BLOCK_BYTES) throw new Error('the headers expand past 1 MiB');
      headers.push(header);
    }
    return headers;
  }

  #nextHeader(): Header | undefined {
    const input = this.#input;
    if (input.decodeBit()) {
      const { name, value } = this.#table.lookup(input.decodeInt());
      return [name, value];
    }
    const joinsTable = input.decodeBit();
    if (!joinsTable && input.decodeBit()) {
      this.#table.updateSize(input.decodeInt());
      return undefined;
    }
    if (!joinsTable) input.decodeBit();
    const nameIndex = input.decodeInt();
    const name = nameIndex === 0 ? this.#string() : this.#table.lookup(nameIndex).name;
    const value = this.#string();
    if (joinsTable) this.#table.add(name, value, name.length, value.length);
    return [name, value];
  }

  #string(): string {
    return Buffer.from(this.#input.decodeStr()).toString('latin1');
  }
}

const EMPTY_THE_TABLE = Buffer.of(0x20);
const NEVER_INDEXED_LITERAL = Buffer.of(0x10);

/** Uses no table, so the block is right whatever table size the peer has asked for. */
export function encodeLiterals(headers: readonly Header[]): Buffer {
  const fields = headers.flatMap(([name, value]) => [NEVER_INDEXED_LITERAL, ...literal(name), ...literal(value)]);
  return Buffer.concat([EMPTY_THE_TABLE, ...fields]);
}

function literal(text: string): Buffer[] {
  const length = hpack.encoder.create();
  length.encodeBit(0);
  length.encodeInt(text.length);
  return [...length.render(), Buffer.from(text, 'latin1')];
}
