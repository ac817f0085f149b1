import { createVerify, sign, type DSAEncoding, type KeyObject } from 'node:crypto';
import type { SignatureStatus } from '../../model/record.ts';

const RAW_LENGTH = 64;
const HEX = /^(?:[0-9a-f]{2}){32,}$/i;

/** Checks an ECDSA P-256 signature in DER, or as r and s side by side. */
export function checkSignature(signature: Buffer, signed: Buffer[], key: KeyObject | undefined): SignatureStatus {
  if (signature.length === 0) return 'absent';
  if (!key) return 'unchecked';
  const holdsAs = (dsaEncoding: DSAEncoding): boolean =>
    signed.reduce((check, part) => check.update(part), createVerify('sha256')).verify({ key, dsaEncoding }, signature);
  return (signature.length === RAW_LENGTH && holdsAs('ieee-p1363')) || holdsAs('der') ? 'valid' : 'invalid';
}

/** Signs in the form of `model`, since a receiver may read only the one that its callers use. */
export function signLike(model: Buffer | undefined, signed: Buffer[], key: KeyObject): Buffer {
  return sign('sha256', Buffer.concat(signed), {
    key,
    dsaEncoding: model?.length === RAW_LENGTH ? 'ieee-p1363' : 'der',
  });
}

export function signatureEncoding(text: string): 'hex' | 'base64' {
  return HEX.test(text) ? 'hex' : 'base64';
}

export function decodeSignature(text: string): Buffer {
  return Buffer.from(text, signatureEncoding(text));
}
