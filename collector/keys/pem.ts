import { createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';

const BLOCK = /-----\s*BEGIN\s+([A-Z0-9\s]+?)\s*-----(.*?)-----\s*END/gs;

const KEY_KINDS = {
  exchangeKey: { algorithm: 'X25519', make: 'openssl genpkey -algorithm X25519' },
  signingKey: { algorithm: 'P-256', make: 'openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256' },
} as const;

export type KeyKind = keyof typeof KEY_KINDS;

export interface PemBlock {
  label: string;
  body: string;
}

/** The blocks of a text, however its lines were wrapped or escaped on the way. */
export function pemBlocks(text: string): PemBlock[] {
  return Array.from(text.matchAll(BLOCK), ([, label = '', body = '']) => ({
    label: label.replace(/\s+/g, ' '),
    body: body.replace(/\\[rn]|\s/g, ''),
  }));
}

/**
 * Reads a private key, public key or certificate. The message of an error follows the key's name in a sentence, and
 * never quotes the text.
 */
export function readPem(text: string, kind: KeyKind): KeyObject {
  const blocks = pemBlocks(text);
  // `openssl ecparam -genkey` writes the curve's parameters first.
  const block = blocks.find(({ label }) => label.endsWith('PRIVATE KEY')) ?? blocks.at(0);
  if (!block) {
    throw new Error(`is not PEM: it needs a BEGIN line and an END line. Make one with: ${KEY_KINDS[kind].make}`);
  }
  if (`${block.label}${block.body}`.includes('ENCRYPTED')) {
    throw new Error('has a passphrase. Write a copy without one: openssl pkey -in FILE -out COPY');
  }
  const key = createKey(block);
  const algorithm = algorithmOf(key);
  if (algorithm !== KEY_KINDS[kind].algorithm) {
    const swapped = Object.values(KEY_KINDS).some((other) => other.algorithm === algorithm);
    const fix = swapped ? 'Are exchangeKey and signingKey swapped?' : `Make one with: ${KEY_KINDS[kind].make}`;
    throw new Error(`is of type ${algorithm}, and must be ${KEY_KINDS[kind].algorithm}. ${fix}`);
  }
  return key;
}

export function createKey({ label, body }: PemBlock): KeyObject {
  const pem = `-----BEGIN ${label}-----\n${body.replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
  try {
    return label.endsWith('PRIVATE KEY') ? createPrivateKey(pem) : createPublicKey(pem);
  } catch (error) {
    throw new Error(`has a damaged or unsupported ${label} block. Copy the whole key again, as PKCS#8 or SPKI PEM.`, {
      cause: error,
    });
  }
}

function algorithmOf({ asymmetricKeyType, asymmetricKeyDetails }: KeyObject): string {
  const curve = asymmetricKeyDetails?.namedCurve;
  return curve === 'prime256v1' ? 'P-256' : (curve ?? String(asymmetricKeyType).toUpperCase());
}
