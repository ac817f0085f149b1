import { createHash, type KeyObject } from 'node:crypto';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { LRUCache } from 'lru-cache';
import type { Keyring } from '../../keys/keyring.ts';
import { asString, isObject } from '../../model/json.ts';
import type { Identity, TrafficRecord } from '../../model/record.ts';
import { detach } from '../../model/memo.ts';
import { formatTime, integerOf, timeOf, wholeFields, writeBytes, writeTime } from './fields.ts';
import { checkSignature, decodeSignature, signLike } from './signature.ts';

export const IDENTITY_HEADER = 'x-a2a-identity';
const OPENING_BRACE = 0x7b;
const CACHE_CHARACTERS = 1024 * 1024;

/** An `AgentIdentityHeader`, with times in milliseconds. */
export interface IdentityHeader {
  agentId: string;
  capabilityHash: string;
  trustLevel: number;
  issuedAt?: number;
  expiresAt?: number;
  form: Identity['form'];
  signature: Buffer;
}

/** Reads either form. Undefined when the value is neither, or names no agent. */
export function parseIdentity(value: string): IdentityHeader | undefined {
  const bytes = Buffer.from(value, 'base64');
  try {
    const header = bytes[0] === OPENING_BRACE ? fromJson(bytes) : fromProtobuf(bytes);
    return header.agentId === '' ? undefined : header;
  } catch {
    return undefined;
  }
}

function fromProtobuf(bytes: Buffer): IdentityHeader {
  const header: IdentityHeader = {
    agentId: '',
    capabilityHash: '',
    trustLevel: 0,
    form: 'protobuf',
    signature: Buffer.alloc(0),
  };
  for (const field of wholeFields(bytes)) {
    if (field.number === 1) header.agentId = field.string();
    else if (field.number === 2) header.capabilityHash = field.string();
    else if (field.number === 3) header.trustLevel = integerOf(field);
    else if (field.number === 4) header.issuedAt = timeOf(field);
    else if (field.number === 5) header.expiresAt = timeOf(field);
    else if (field.number === 6) header.signature = field.bytes();
  }
  return header;
}

function fromJson(bytes: Buffer): IdentityHeader {
  const parsed: unknown = JSON.parse(bytes.toString());
  const json = isObject(parsed) ? parsed : {};
  const time = (seconds: unknown): number | undefined => Number(seconds) * 1000 || undefined;
  return {
    agentId: asString(json.agent_id) ?? '',
    capabilityHash: asString(json.capability_hash) ?? '',
    trustLevel: Number(json.trust_level) || 0,
    issuedAt: time(json.issued_at),
    expiresAt: time(json.expires_at),
    form: 'json',
    signature: decodeSignature(asString(json.signature) ?? ''),
  };
}

function wholeSeconds(time = 0): number {
  return Math.floor(time / 1000);
}

function signedBytes({ agentId, capabilityHash, trustLevel, issuedAt, expiresAt }: Unsigned): Buffer[] {
  return [Buffer.from(`${agentId}${capabilityHash}${trustLevel}${wholeSeconds(issuedAt)}${wholeSeconds(expiresAt)}`)];
}

type Unsigned = Omit<IdentityHeader, 'signature'> & { signature?: Buffer };

/** The value of a new header. An old `signature` only sets the form of the new one. */
export function signIdentity(header: Unsigned, key: KeyObject): string {
  const signature = signLike(header.signature, signedBytes(header), key);
  if (header.form === 'json') {
    const json = {
      agent_id: header.agentId,
      capability_hash: header.capabilityHash,
      trust_level: header.trustLevel,
      issued_at: wholeSeconds(header.issuedAt),
      expires_at: wholeSeconds(header.expiresAt),
      signature: signature.toString('hex'),
    };
    return Buffer.from(JSON.stringify(json)).toString('base64');
  }
  const writer = new BinaryWriter();
  writeBytes(writer, 1, header.agentId);
  writeBytes(writer, 2, header.capabilityHash);
  writer.tag(3, WireType.Varint).int32(header.trustLevel);
  writeTime(writer, 4, header.issuedAt ?? 0);
  writeTime(writer, 5, header.expiresAt ?? 0);
  writeBytes(writer, 6, signature);
  return Buffer.from(writer.finish()).toString('base64');
}

/** The original form of the hash. */
export function capabilityHash(capabilities: readonly string[]): string {
  return createHash('sha256').update(capabilities.toSorted().join('|')).digest('hex').slice(0, 16);
}

type Parties = Pick<TrafficRecord, 'from' | 'to'>;

// A header is reused for an hour, and checking it costs more than all the rest of a call. A reload starts afresh.
const checked = new WeakMap<Keyring, LRUCache<string, Identity>>();

/**
 * What a record shows of a header. Records share the result, so it must not be changed. Some teams put the target in
 * `agent_id`, and there it is the sender who signs.
 */
export function checkIdentity(value: string, keyring: Keyring, { from, to }: Parties = {}): Identity | undefined {
  const identity = checkAs(undefined, value, keyring);
  const namesTarget = identity !== undefined && identity.agentId === to && from !== to;
  return namesTarget && identity.signature !== 'valid' ? checkAs(from, value, keyring) : identity;
}

function checkAs(signer: string | undefined, value: string, keyring: Keyring): Identity | undefined {
  const cacheKey = signer === undefined ? value : `${value}\n${signer}`;
  let cache = checked.get(keyring);
  if (!cache) {
    cache = new LRUCache({ maxSize: CACHE_CHARACTERS, sizeCalculation: (_, key) => key.length });
    checked.set(keyring, cache);
  }
  const known = cache.get(cacheKey);
  if (known) return known;
  const header = parseIdentity(value);
  if (!header) return undefined;
  const identity: Identity = {
    agentId: header.agentId,
    capabilityHash: header.capabilityHash,
    trustLevel: header.trustLevel,
    issuedAt: formatTime(header.issuedAt),
    expiresAt: formatTime(header.expiresAt),
    form: header.form,
    signature: checkSignature(
      header.signature,
      signedBytes(header),
      keyring.agent(signer ?? header.agentId)?.signingKey,
    ),
  };
  // The value is a slice of the whole request head, which a copy lets go.
  cache.set(detach(cacheKey), identity);
  return identity;
}
