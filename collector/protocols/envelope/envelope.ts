import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { messageOf } from '../../model/errors.ts';
import { Memo } from '../../model/memo.ts';
import type { Malformed } from './facts.ts';
import { readFields, textOf, timeOf, writeBytes, writeTime } from './fields.ts';
import type { Field } from './fields.ts';

export const INTENT_PATH = '/a2a/v1/intent';
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const TARGET_AGENT_TAG = 0x12;
const FILE_NAME = /^@?[^\n{}[\]"=&<>]{0,250}[./\\][^\s{}[\]"=&<>]{1,100}$|^@?[\w-]{1,100}$/;

/** One string for each agent and metadata name, which is then hashed once and kept once. */
const names = new Memo((name) => name);

/** An `IntentEnvelope`. Its field numbers are fixed, so it needs no schema. */
export interface Envelope {
  intentId: string;
  targetAgent: string;
  sourceAgent: string;
  /** Milliseconds since the epoch. */
  expiresAt?: number;
  payload: Buffer;
  metadata: Map<string, string>;
  /** A team's own additions, which a replay sends again. */
  otherFields: Field[];
}

/** Reads as much as there is, since the start of a cut body still names its intent. */
export function readEnvelope(bytes: Buffer): { envelope: Envelope; fault?: string } {
  const envelope: Envelope = {
    intentId: '',
    targetAgent: '',
    sourceAgent: '',
    expiresAt: undefined,
    payload: bytes.subarray(0, 0),
    metadata: new Map(),
    otherFields: [],
  };
  const { fields, fault } = readFields(bytes);
  try {
    for (const field of fields) assign(envelope, field);
  } catch (error) {
    return { envelope, fault: messageOf(error) };
  }
  const blank = envelope.intentId === '' && envelope.payload.length === 0;
  return { envelope, fault: fault ?? (blank ? 'it has neither an intent_id nor a payload' : undefined) };
}

function assign(envelope: Envelope, field: Field): void {
  if (field.number === 1) envelope.intentId = field.string();
  else if (field.number === 2) envelope.targetAgent = names.get(field.string());
  else if (field.number === 3) envelope.sourceAgent = names.get(field.string());
  else if (field.number === 4) envelope.expiresAt = timeOf(field);
  else if (field.number === 5) envelope.payload = field.bytes();
  else if (field.number === 6) addEntry(envelope.metadata, field);
  else envelope.otherFields.push(field);
}

function addEntry(map: Map<string, string>, field: Field): void {
  let name = '';
  let value = '';
  for (const part of field.fields()) {
    if (part.number === 1) name = names.get(part.string());
    else if (part.number === 2) value = part.string();
  }
  map.set(name, value);
}

export function writeEnvelope(envelope: Envelope): Buffer {
  const writer = new BinaryWriter();
  writeBytes(writer, 1, envelope.intentId);
  writeBytes(writer, 2, envelope.targetAgent);
  writeBytes(writer, 3, envelope.sourceAgent);
  if (envelope.expiresAt !== undefined) writeTime(writer, 4, envelope.expiresAt);
  writeBytes(writer, 5, envelope.payload);
  for (const [name, value] of envelope.metadata) {
    writer.tag(6, WireType.LengthDelimited).fork();
    writeBytes(writer, 1, name);
    writeBytes(writer, 2, value);
    writer.join();
  }
  for (const { number, wireType, value } of envelope.otherFields) {
    writer.tag(number, wireType);
    if (typeof value === 'bigint') writer.int64(value);
    else if (wireType === WireType.LengthDelimited) writer.bytes(value);
    else writer.raw(value);
  }
  return Buffer.from(writer.finish());
}

/** What a body that is no envelope looks like instead. */
export function shapeOf(body: Buffer): Malformed['shape'] {
  if (body.length === 0) return 'empty';
  if (lostItsNewlines(body)) return 'newlines-stripped';
  const text = textOf(body)?.trim();
  if (text === undefined) return 'binary';
  if (/^[{[]/.test(text)) return 'json';
  return FILE_NAME.test(text) ? 'file-name' : 'text';
}

/**
 * Without its first byte an envelope starts with the id's length, the id, and the tag of `target_agent`. A length of 10
 * or 13 is itself a newline byte, and is gone too.
 */
function lostItsNewlines(body: Buffer): boolean {
  if (body.includes(LINE_FEED) || body.includes(CARRIAGE_RETURN)) return false;
  const idEndsAt = (start: number, end: number): boolean =>
    body[end] === TARGET_AGENT_TAG && textOf(body.subarray(start, end)) !== undefined;
  return idEndsAt(1, 1 + body.readUInt8(0)) || idEndsAt(0, LINE_FEED) || idEndsAt(0, CARRIAGE_RETURN);
}
