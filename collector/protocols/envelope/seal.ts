import { createDecipheriv, randomBytes, type KeyObject } from 'node:crypto';
import { gcm } from '@noble/ciphers/aes.js';
import type { PayloadKey } from '../../keys/keyring.ts';
import type { EnvelopeDetails, SignatureStatus } from '../../model/record.ts';
import type { Envelope } from './envelope.ts';
import { checkSignature, decodeSignature, signatureEncoding, signLike } from './signature.ts';

export const TAG_LENGTH = 16;
const NONCE_LENGTH = 12;
const SHORTEST_NONCE = 8;
/** From here on, the JavaScript cipher would be a large part of a call's cost. */
const NATIVE_FROM_BYTES = 512;

export type Layout = NonNullable<EnvelopeDetails['layout']>;

/** The parts of an envelope that the cipher needs, wherever its sender put them. */
export interface Sealed {
  /** The ciphertext followed by its tag. */
  bytes: Buffer;
  tag: Layout['tag'];
  /** Absent when the derived nonce applies. */
  nonce?: Buffer;
  /** Why no key could open it. */
  unusable?: string;
}

export interface Opened {
  plaintext: Buffer;
  key: PayloadKey;
  layout: Layout;
}

function binaryMetadata({ metadata }: Envelope, name: string): Buffer | undefined {
  const text = metadata.get(name);
  return text ? Buffer.from(text, 'base64') : undefined;
}

export function sealedParts(envelope: Envelope): Sealed {
  const { payload } = envelope;
  const nonce = binaryMetadata(envelope, 'gcm_nonce');
  const tag = binaryMetadata(envelope, 'tag');
  const detached = tag !== undefined && !tag.equals(payload.subarray(-TAG_LENGTH));
  const sealed: Sealed = detached
    ? { bytes: Buffer.concat([payload, tag]), tag: 'detached', nonce }
    : { bytes: payload, tag: tag ? 'both' : 'appended', nonce };
  if (nonce && nonce.length < SHORTEST_NONCE) {
    sealed.unusable = `metadata.gcm_nonce has ${nonce.length} bytes, not ${NONCE_LENGTH}`;
  } else if (tag && tag.length !== TAG_LENGTH) {
    sealed.unusable = `metadata.tag has ${tag.length} bytes, not ${TAG_LENGTH}`;
  } else if (sealed.bytes.length < TAG_LENGTH) {
    sealed.unusable = `the payload has ${payload.length} bytes, too few to hold a ${TAG_LENGTH}-byte tag`;
  }
  return sealed;
}

function associatedData({ intentId, targetAgent }: Envelope): Buffer {
  return Buffer.from(intentId + targetAgent);
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** A pair keeps to one habit, and a wrong first guess costs a pass over the whole payload. */
const wasBound = new WeakMap<PayloadKey, boolean>();

/** Tries each key without and with associated data; only the tag can tell which the sender used. */
export function open(envelope: Envelope, sealed: Sealed, keys: readonly PayloadKey[]): Opened | undefined {
  if (sealed.unusable !== undefined) return undefined;
  for (const key of keys) {
    for (const bound of wasBound.get(key) ? [true, false] : [false, true]) {
      try {
        const associated = bound ? associatedData(envelope) : undefined;
        const plaintext = decrypt(sealed.bytes, key, sealed.nonce ?? key.derivedNonce, associated);
        wasBound.set(key, bound);
        return { plaintext, key, layout: { nonce: nonceKind(sealed, key), tag: sealed.tag, bound } };
      } catch {
        // The tag does not hold for this guess.
      }
    }
  }
  return undefined;
}

/** Throws when the tag does not hold. */
function decrypt(bytes: Buffer, { aesKey }: PayloadKey, nonce: Buffer, associated?: Buffer): Buffer {
  if (bytes.length < NATIVE_FROM_BYTES || nonce.length !== NONCE_LENGTH)
    return asBuffer(gcm(aesKey, nonce, associated).decrypt(bytes));
  const decipher = createDecipheriv('aes-256-gcm', aesKey, nonce).setAuthTag(bytes.subarray(-TAG_LENGTH));
  if (associated) decipher.setAAD(associated);
  const plaintext = decipher.update(bytes.subarray(0, -TAG_LENGTH));
  decipher.final();
  return plaintext;
}

function nonceKind({ nonce }: Sealed, key: PayloadKey): Layout['nonce'] {
  if (!nonce) return 'derived';
  return nonce.equals(key.derivedNonce) ? 'announced' : 'own';
}

/** What a key makes of the first `length` bytes, tag unchecked. It is evidence about the key, and never shown. */
export function peek(sealed: Sealed, key: PayloadKey, length = Infinity): Buffer {
  const ciphertext = sealed.bytes.subarray(0, Math.min(length, sealed.bytes.length - TAG_LENGTH));
  // GCM encrypts by adding a key stream, so encrypting again takes it off.
  return asBuffer(gcm(key.aesKey, sealed.nonce ?? key.derivedNonce).encrypt(ciphertext)).subarray(0, -TAG_LENGTH);
}

/** Fills in the payload, nonce and tag. The nonce is random and stated, whatever the layout once had. */
export function seal(envelope: Envelope, plaintext: Buffer, key: PayloadKey, layout: Omit<Layout, 'nonce'>): void {
  const nonce = randomBytes(NONCE_LENGTH);
  const cipher = gcm(key.aesKey, nonce, layout.bound ? associatedData(envelope) : undefined);
  const sealed = asBuffer(cipher.encrypt(plaintext));
  envelope.payload = layout.tag === 'detached' ? sealed.subarray(0, -TAG_LENGTH) : sealed;
  envelope.metadata.set('gcm_nonce', nonce.toString('base64'));
  if (layout.tag !== 'appended') envelope.metadata.set('tag', sealed.subarray(-TAG_LENGTH).toString('base64'));
}

function signedBytes({ intentId }: Envelope, plaintext: Buffer): Buffer[] {
  return [Buffer.from(intentId), plaintext];
}

export function checkPayload(envelope: Envelope, plaintext?: Buffer, key?: KeyObject): SignatureStatus {
  const signature = envelope.metadata.get('sig');
  if (!signature) return 'absent';
  if (!plaintext || !key) return 'unchecked';
  const status = checkSignature(decodeSignature(signature), signedBytes(envelope, plaintext), key);
  return status === 'absent' ? 'invalid' : status;
}

/** Signs the payload, in the form and encoding of the signature that it replaces. */
export function signPayload(envelope: Envelope, plaintext: Buffer, key: KeyObject): void {
  const old = envelope.metadata.get('sig') ?? '';
  const signature = signLike(decodeSignature(old), signedBytes(envelope, plaintext), key);
  envelope.metadata.set('sig', signature.toString(signatureEncoding(old)));
}
