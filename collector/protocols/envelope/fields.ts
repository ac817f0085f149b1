import { isUtf8 } from 'node:buffer';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { messageOf } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';

const MAX_NESTING = 8;
/** The last second of the year 9999, which ends protobuf's range. */
const MAX_SECONDS = 253_402_300_799;
/** No message of this protocol comes near it, and it keeps a hostile body from becoming millions of objects. */
const MAX_FIELDS = 10_000;
const CUT_SHORT = 'premature EOF';
const CONTROL_CHARACTER = /[^\P{Cc}\t\r\n]/u;

/** A message and those inside it share one reader, as making readers and views is most of the cost of reading. */
interface Source {
  bytes: Buffer;
  reader: BinaryReader;
}

/** One protobuf field, read without a schema. */
export class Field {
  readonly number: number;
  readonly wireType: WireType;
  readonly #source: Source;
  readonly #start: number;
  readonly #end: number;
  readonly #varint: bigint | undefined;

  /** Reads it at the reader's position. */
  constructor(source: Source) {
    const { reader } = source;
    const tag = reader.tag();
    this.number = tag[0];
    this.wireType = tag[1];
    const length = this.wireType === WireType.LengthDelimited ? reader.uint32() : undefined;
    this.#source = source;
    this.#start = reader.pos;
    if (length !== undefined) reader.pos += length;
    else if (this.wireType === WireType.Varint) this.#varint = BigInt(reader.int64());
    else reader.skip(this.wireType);
    this.#end = reader.pos;
  }

  /** A varint, or the bytes of any other wire type. */
  get value(): bigint | Buffer {
    return this.#varint ?? this.#source.bytes.subarray(this.#start, this.#end);
  }

  bytes(): Buffer {
    this.#mustBeDelimited();
    return this.value as Buffer;
  }

  string(): string {
    this.#mustBeDelimited();
    const text = this.#source.bytes.toString('utf8', this.#start, this.#end);
    if (text.includes('\ufffd') && !isUtf8(this.bytes())) throw new Error(`field ${this.number} is not UTF-8`);
    return text;
  }

  /** Those of the message that it holds. */
  fields(): Field[] {
    this.#mustBeDelimited();
    return whole(readBetween(this.#source, this.#start, this.#end));
  }

  #mustBeDelimited(): void {
    if (this.wireType !== WireType.LengthDelimited) throw new Error(`field ${this.number} is not length-delimited`);
  }
}

/** The fields of a message, as far as they parse. */
interface Parsed {
  fields: Field[];
  /** What stopped the parse. */
  fault?: string;
}

export function readFields(bytes: Buffer): Parsed {
  return readBetween({ bytes, reader: new BinaryReader(bytes) }, 0, bytes.length);
}

export function wholeFields(bytes: Buffer): Field[] {
  return whole(readFields(bytes));
}

function readBetween(source: Source, start: number, end: number): Parsed {
  const { reader } = source;
  const fields: Field[] = [];
  let at = (reader.pos = start);
  try {
    for (; at < end; at = reader.pos) {
      if (fields.length === MAX_FIELDS) throw new Error(`more than ${MAX_FIELDS} fields`);
      const field = new Field(source);
      if (reader.pos > end) throw new Error(CUT_SHORT);
      fields.push(field);
    }
    return { fields };
  } catch (error) {
    // What the reader met past the end belongs to the message around this one.
    return { fields, fault: `${reader.pos > end ? CUT_SHORT : messageOf(error)} at byte ${at - start}` };
  }
}

function whole({ fields, fault }: Parsed): Field[] {
  if (fault !== undefined) throw new Error(fault);
  return fields;
}

export function integerOf({ number, value }: Field): number {
  if (typeof value !== 'bigint') throw new Error(`field ${number} is not an integer`);
  return Number(value);
}

/** A `google.protobuf.Timestamp`, in milliseconds. */
export function timeOf(field: Field): number {
  let time = 0;
  for (const part of field.fields()) {
    if (part.number === 1) time += integerOf(part) * 1000;
    else if (part.number === 2) time += Math.floor(integerOf(part) / 1e6);
  }
  return time;
}

/** Undefined for a time that no date can hold, such as nanoseconds sent as seconds. */
export function formatTime(time: number | undefined): string | undefined {
  return time !== undefined && Math.abs(time) <= MAX_SECONDS * 1000 ? new Date(time).toISOString() : undefined;
}

export function writeTime(writer: BinaryWriter, number: number, time: number): void {
  writer.tag(number, WireType.LengthDelimited).fork();
  writer.tag(1, WireType.Varint).int64(Math.floor(time / 1000));
  writer.join();
}

export function writeBytes(writer: BinaryWriter, number: number, value: string | Uint8Array): void {
  writer.tag(number, WireType.LengthDelimited).bytes(typeof value === 'string' ? Buffer.from(value) : value);
}

/** The bytes as text, when they are text. */
export function textOf(bytes: Buffer): string | undefined {
  const text = isUtf8(bytes) ? bytes.toString() : undefined;
  return text === undefined || CONTROL_CHARACTER.test(text) ? undefined : text;
}

function jsonInteger(value: bigint): number | string {
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** Shows fields under their numbers. A repeated field is a list, and bytes that are nothing else are base64. */
export function byNumber(fields: readonly Field[], depth = 0): JsonObject {
  const values = new Map<number, unknown[]>();
  for (const field of fields) {
    if (!values.has(field.number)) values.set(field.number, []);
    values.get(field.number)?.push(guessValue(field, depth));
  }
  return Object.fromEntries(Array.from(values, ([number, list]) => [number, list.length === 1 ? list[0] : list]));
}

function guessValue({ wireType, value }: Field, depth: number): unknown {
  if (typeof value === 'bigint') return jsonInteger(value);
  if (wireType !== WireType.LengthDelimited) return `0x${Buffer.from(value).reverse().toString('hex')}`;
  const text = textOf(value);
  // A line feed is also the tag of field 1, which opens most messages.
  if (text !== undefined && !text.startsWith('\n')) return text;
  const nested = depth < MAX_NESTING ? readFields(value) : undefined;
  if (nested && nested.fault === undefined) return byNumber(nested.fields, depth + 1);
  return text ?? value.toString('base64');
}
