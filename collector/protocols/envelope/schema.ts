import { isUtf8 } from 'node:buffer';
import { WireType } from '@bufbuild/protobuf/wire';
import type { Field as SchemaField, Type } from 'protobufjs';
import type { JsonObject } from '../../model/json.ts';
import { readFields, type Field } from './fields.ts';

/** Each method with its service. Packages differ from team to team. */
export const SERVICES = { StreamControl: 'ControlChannel', Register: 'DirectoryService' } as const;

export type GrpcMethod = keyof typeof SERVICES;

export interface MethodTypes {
  client: Type;
  server: Type;
}

/** The message types of the control channel and the directory, whose field numbers each team picks. */
export type Schema = (method: GrpcMethod) => MethodTypes;

const GRPC_PATH = /[./](\w+)\/(\w+)$/;
const MAX_NESTING = 32;

export function grpcMethodOf(path: string): GrpcMethod | undefined {
  const [, service, method] = GRPC_PATH.exec(path) ?? [];
  return (method === 'StreamControl' || method === 'Register') && SERVICES[method] === service ? method : undefined;
}

export function messageTypeOf({ resolvedType }: SchemaField): Type | undefined {
  return resolvedType && 'fieldsById' in resolvedType ? resolvedType : undefined;
}

/**
 * The message under the schema's names, or undefined unless every field fits. One stray field shows that the sender
 * has another schema, and then the names of the rest cannot be trusted either.
 */
export function readNamed(type: Type, bytes: Buffer): JsonObject | undefined {
  if (!fits(type, bytes, 0)) return undefined;
  return type.toObject(type.decode(bytes), { enums: String, bytes: String, longs: String, json: true });
}

function fits(type: Type, bytes: Buffer, depth: number): boolean {
  const { fields, fault } = readFields(bytes);
  if (fault !== undefined || depth > MAX_NESTING) return false;
  return fields.every((field) => {
    const declared = type.fieldsById[field.number];
    return declared !== undefined && fieldFits(declared, field, depth);
  });
}

function fieldFits(declared: SchemaField, { wireType, value }: Field, depth: number): boolean {
  const delimited = wireType === WireType.LengthDelimited ? (value as Buffer) : undefined;
  if (declared.map || declared.type === 'bytes') return delimited !== undefined;
  if (declared.type === 'string') return delimited !== undefined && isUtf8(delimited);
  const nested = messageTypeOf(declared);
  if (nested) return delimited !== undefined && fits(nested, delimited, depth + 1);
  const packed = declared.repeated && delimited !== undefined;
  return packed || wireType === numberWireType(declared.type);
}

function numberWireType(type: string): WireType {
  if (/^(double|s?fixed64)$/.test(type)) return WireType.Bit64;
  return /^(float|s?fixed32)$/.test(type) ? WireType.Bit32 : WireType.Varint;
}
