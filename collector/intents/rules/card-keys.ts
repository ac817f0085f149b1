import { createPublicKey, type KeyObject } from 'node:crypto';
import { createKey, pemBlocks } from '../../keys/pem.ts';
import { UserError } from '../../model/errors.ts';
import { asString, isObject } from '../../model/json.ts';
import { objectsIn } from '../../protocols/a2a/parts.ts';

export interface CardKey {
  /** A key from a PEM block has none. */
  kid?: string;
  key: KeyObject;
}

/** Reads the file of `--card-keys`: a JWK, a JWK set, or PEM blocks. */
export function parseCardKeys(content: string | undefined): CardKey[] {
  if (content === undefined) return [];
  const text = content.trim();
  const refuse = (reason: string): never => {
    throw new UserError(`--card-keys: the file ${reason}. Give a JWK, a JWK set, or public keys in PEM.`);
  };
  let keys: CardKey[];
  try {
    keys = text.startsWith('{') ? fromJwks(text) : pemBlocks(text).map((block) => ({ key: createKey(block) }));
  } catch (error) {
    // A parser's own message can quote the file, which may hold a private key.
    return refuse(error instanceof SyntaxError ? 'is not valid JSON' : 'has a key that is no RSA, EC or Ed25519 key');
  }
  return keys.length > 0 ? keys : refuse('holds no key');
}

function fromJwks(text: string): CardKey[] {
  const parsed: unknown = JSON.parse(text);
  return objectsIn(isObject(parsed) && 'keys' in parsed ? parsed.keys : [parsed]).map((jwk) => ({
    kid: asString(jwk.kid),
    key: createPublicKey({ key: jwk, format: 'jwk' }),
  }));
}
