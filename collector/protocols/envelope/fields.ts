import { isUtf8 } from 'node:buffer';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { messageOf } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';

const MAX_NESTING = 8;
/** The last second of the year 9999, which ends protobuf's range. */
const MAX_SECONDS = 253_402_300_799;
/** No message of this protocol comes near it, and it keeps a hostile body from becoming millions of objects. */
const MAX_FIELDS = 10_000;
const CONTROL_CHARACTER = /[^\P{Cc}\t\r\n]/u;

/** One protobuf field, read without a schema. */
export interface Field {
  number: number;
  wireType: WireType;
  /** A varint, or the bytes of any other wire type. */
  value: bigint | Buffer;
}

/** The fields of a message, as far as they parse. `fault` says what stopped the parse. */
export function readFields(bytes: Buffer): { fields: Field[]; fault?: string } {
  const reader = new BinaryReader(bytes);
  const fields: Field[] = [];
  let start = 0;
  try {
    for (; reader.pos < reader.len; start = reader.pos) {
      if (fields.length === MAX_FIELDS) throw new Error(`more than ${MAX_FIELDS} fields`);
      const [number, wireType] = reader.tag();
      fields.push({ number, wireType, value: readValue(reader, wireType) });
    }
    return { fields };
  } catch (error) {
    return { fields, fault: `${messageOf(error)} at byte ${start}` };
  }
}

function readValue(reader: BinaryReader, wireType: WireType): bigint | Buffer {
  if (wireType === WireType.Varint) return BigInt(reader.int64());
  // A view of a Buffer is a Buffer.
  return (wireType === WireType.LengthDelimited ? reader.bytes() : reader.skip(wireType)) as Buffer;
}

export function wholeFields(bytes: Buffer): Field[] {
  const { fields, fault } = readFields(bytes);
  if (fault !== undefined) throw new Error(fault);
  return fields;
}

export function bytesOf({ number, wireType, value }: Field): Buffer {
  if (wireType !== WireType.LengthDelimited) throw new Error(`field ${number} is not length-delimited`);
  return value as Buffer;
}

export function stringOf(field: Field): string {
  const bytes = bytesOf(field);
  const text = bytes.toString();
  if (text.includes('\ufffd') && !isUtf8(bytes)) throw new Error(`field ${field.number} is not UTF-8`);
  return text;
}

export function integerOf({ number, value }: Field): number {
  if (typeof value !== 'bigint') throw new Error(`field ${number} is not an integer`);
  return Number(value);
}

/** A `google.protobuf.Timestamp`, in milliseconds. */
export function timeOf(field: Field): number {
  let time = 0;
  for (const part of wholeFields(bytesOf(field))) {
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
