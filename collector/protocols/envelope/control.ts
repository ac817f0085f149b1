import type { Field as SchemaField, Type } from 'protobufjs';
import { asString, type JsonObject } from '../../model/json.ts';
import type { State } from '../../model/states.ts';
import type { Side } from '../../wire/events.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call, Dialogue, Message } from '../codec.ts';
import type { Content } from '../content.ts';
import type { EnvelopeFacts } from './facts.ts';
import { byNumber, readFields, wholeFields, type Field } from './fields.ts';
import { masked } from './reveal.ts';
import { messageTypeOf, readNamed, type MethodTypes } from './schema.ts';

export const INTENT_ID_METADATA = 'intent_id';

/** In the order in which names are tried: an `abort_ack` is not an abort. */
const KINDS = {
  aborted: { name: /aborted|abort_?(ack|confirm|response)/i, state: 'canceled' },
  abort: { name: /abort/i, state: 'aborting' },
  progress: { name: /progress/i, state: 'working' },
  pause: { name: /pause/i, state: 'paused' },
  resume: { name: /resume/i, state: 'working' },
} as const satisfies Record<string, { name: RegExp; state: State }>;

export type ControlKind = keyof typeof KINDS;

/** The numbers that every team shares. */
const FIXED_KINDS: Record<number, ControlKind> = { 1: 'progress', 2: 'abort', 3: 'pause', 4: 'resume' };

function kindOf(declared: SchemaField): ControlKind | undefined {
  const names = `${declared.name} ${declared.type}`;
  const named = Object.entries(KINDS).find(([, { name }]) => name.test(names));
  return (named?.[0] as ControlKind | undefined) ?? FIXED_KINDS[declared.id];
}

interface Control {
  kind?: ControlKind;
  /** Absent when the message does not fit the schema. */
  named?: JsonObject;
  payload: JsonObject;
}

function idIn(named: JsonObject | undefined): string | undefined {
  return asString(named?.intent_id ?? named?.intentId);
}

function readControl(type: Type, bytes: Buffer, intentId: string | undefined): Control {
  const fields = wholeFields(bytes);
  const whole = readNamed(type, bytes);
  const declared =
    whole && type.fieldsArray.find((field) => field.name in whole && messageTypeOf(field) && kindOf(field));
  if (declared) {
    const { [declared.name]: inner, ...beside } = whole;
    const named = { ...beside, ...(inner as JsonObject) };
    // Every message repeats the id. Where it is not in its place, the other names would be wrong too.
    const fieldNames = messageTypeOf(declared)?.fields;
    const expectsId = intentId !== undefined && fieldNames && ('intent_id' in fieldNames || 'intentId' in fieldNames);
    if (!expectsId || idIn(named) === intentId) return { kind: kindOf(declared), named, payload: named };
  } else if (whole) return { named: whole, payload: whole };
  return readUnnamed(fields);
}

function readUnnamed(fields: Field[]): Control {
  const [only] = fields.length === 1 ? fields : [];
  const inner = only && typeof only.value !== 'bigint' ? readFields(only.value) : undefined;
  const kind = only && FIXED_KINDS[only.number];
  return kind && inner && inner.fault === undefined
    ? { kind, payload: byNumber(inner.fields) }
    : { payload: byNumber(fields) };
}

/** A message for a replay's own stream. Values that the schema has no field for are left out. */
export function writeControl(type: Type, kind: ControlKind, values: JsonObject): Uint8Array | undefined {
  const declared = type.fieldsArray.find((field) => messageTypeOf(field) && kindOf(field) === kind);
  return declared && type.encode(type.fromObject({ ...values, [declared.name]: values })).finish();
}

/** One `StreamControl` call. */
export class ControlDialogue implements Dialogue {
  readonly protocol = 'envelope';
  readonly transport = 'grpc';
  readonly method = 'StreamControl';
  readonly shape = 'duplex';
  /** The directory token travels under a name that each team picks. */
  readonly publicHeaders = [INTENT_ID_METADATA];
  readonly #types: MethodTypes;
  readonly #announcedId: string | undefined;
  #intentId: string | undefined;

  constructor(call: Call, types: MethodTypes) {
    this.#types = types;
    this.#intentId = this.#announcedId = asString(headerValue(call.request.headers, INTENT_ID_METADATA));
  }

  request({ record }: Message): void {
    record.intentId = this.#intentId;
  }

  item(message: Message, content: Content, side: Side): void {
    const { record } = message;
    const facts: EnvelopeFacts = (message.facts = {});
    record.type = 'control';
    record.method = 'unknown';
    record.intentId = this.#intentId;
    if (content.fault !== undefined) throw new Error(content.fault);
    const { kind, named, payload } = readControl(this.#types[side], content.bytes, this.#announcedId);
    const shown = (record.payload = masked(message, content, payload));
    record.intentId = this.#intentId = this.#announcedId ?? idIn(named) ?? this.#intentId;
    if (named) facts.control = { reason: asString(shown.reason), stage: asString(shown.stage ?? shown.last_stage) };
    if (!kind) return;
    record.method = kind;
    record.state = KINDS[kind].state;
    if (kind === 'abort' && side === 'server') {
      const reason = facts.control?.reason;
      record.state = 'failed';
      record.error = { reason, message: `the receiver aborted the intent${reason ? `: ${reason}` : ''}` };
    }
  }

  response({ record }: Message): void {
    record.intentId = this.#intentId;
  }
}
