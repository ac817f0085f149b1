import type { Lines } from '../../model/lines.ts';

/** A record, its `http`, the headers and one header. */
const MAX_DEPTH = 4;
const COMMA = 0x2c;
const COLON = 0x3a;
const [OPEN_ARRAY, CLOSE_ARRAY] = [0x5b, 0x5d];
const [OPEN_OBJECT, CLOSE_OBJECT] = [0x7b, 0x7d];

/** What the last line had in one place, and where. */
interface Field {
  /** Empty for an array's item. */
  key: string;
  isPayload: boolean;
  value: unknown;
  start: number;
  /** Of the comma, the key and the colon. */
  leadBytes: number;
  end: number;
  members: Field[] | undefined;
  items: Field[] | undefined;
}

/**
 * Writes records or summaries of one kind as `JSON.stringify` would. Neighbours agree on most fields and headers, so
 * those are copied from the line before. Nothing written may change while it is in use.
 */
export class LineWriter {
  readonly #lines: Lines;
  readonly #fields: Field[] = [];
  #payloadJson: Uint8Array | undefined;
  /** Earlier bytes that are yet to be copied. */
  #runStart = 0;
  #runEnd = 0;

  constructor(lines: Lines) {
    this.#lines = lines;
  }

  /** `payloadJson` stands for the value's `payload`. */
  add(value: object, payloadJson?: Uint8Array): void {
    this.#payloadJson = payloadJson;
    this.#object(this.#fields, value, 1);
    this.#lines.endLine();
  }

  /** Where the next byte will stand, once the run is copied. */
  #position(): number {
    return this.#lines.length + this.#runEnd - this.#runStart;
  }

  #object(fields: Field[], object: object, depth: number): void {
    this.#lines.appendByte(OPEN_OBJECT);
    let index = 0;
    for (const key in object) {
      const value = (object as Record<string, unknown>)[key];
      if (value === undefined) continue;
      const field = fields[index];
      // V8 compares two keys by address, but only while it has seen nothing else here.
      if (field === undefined || field.key !== key) fields[index] = this.#newField(index, key, value, depth);
      else this.#knownField(field, value, depth);
      index++;
    }
    this.#copyRun();
    this.#lines.appendByte(CLOSE_OBJECT);
  }

  #array(fields: Field[], array: unknown[], depth: number): void {
    this.#lines.appendByte(OPEN_ARRAY);
    for (let index = 0; index < array.length; index++) {
      const field = fields[index];
      if (field) this.#knownField(field, array[index] ?? null, depth);
      else fields[index] = this.#newField(index, undefined, array[index] ?? null, depth);
    }
    this.#copyRun();
    this.#lines.appendByte(CLOSE_ARRAY);
  }

  #newField(index: number, key: string | undefined, value: unknown, depth: number): Field {
    const lines = this.#lines;
    this.#copyRun();
    const start = lines.length;
    if (index > 0) lines.appendByte(COMMA);
    if (key !== undefined) {
      lines.appendQuoted(key);
      lines.appendByte(COLON);
    }
    const field: Field = {
      key: key ?? '',
      isPayload: depth === 1 && key === 'payload',
      value,
      start,
      leadBytes: lines.length - start,
      end: 0,
      members: undefined,
      items: undefined,
    };
    this.#value(field, value, depth);
    return field;
  }

  #knownField(field: Field, value: unknown, depth: number): void {
    const start = this.#position();
    // The same payload can come with other bytes.
    if (!field.isPayload && field.value === value) {
      this.#extendRun(field.start, field.end);
      field.end = this.#position();
    } else {
      this.#extendRun(field.start, field.start + field.leadBytes);
      this.#copyRun();
      this.#value(field, value, depth);
    }
    field.start = start;
  }

  #value(field: Field, value: unknown, depth: number): void {
    const lines = this.#lines;
    if (field.isPayload && this.#payloadJson) lines.appendBytes(this.#payloadJson);
    else if (typeof value === 'string') lines.appendQuoted(value);
    else if (typeof value === 'number') lines.appendNumber(value);
    else if (typeof value !== 'object' || value === null || field.isPayload || depth === MAX_DEPTH)
      lines.append(JSON.stringify(value));
    else if (Array.isArray(value)) this.#array((field.items ??= []), value, depth + 1);
    else this.#object((field.members ??= []), value, depth + 1);
    field.value = value;
    field.end = lines.length;
  }

  #extendRun(start: number, end: number): void {
    if (start !== this.#runEnd) {
      this.#copyRun();
      this.#runStart = start;
    }
    this.#runEnd = end;
  }

  #copyRun(): void {
    if (this.#runEnd > this.#runStart) this.#lines.repeat(this.#runStart, this.#runEnd);
    this.#runStart = this.#runEnd = 0;
  }
}
