import { createECDH, createPrivateKey, createPublicKey } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../support/cli.ts';
import { INVENTORY, ORDER } from '../support/peer.ts';

/** Known answers from peer.py. */
export const VECTORS = JSON.parse(readFileSync(new URL('../fixtures/envelope/vectors.json', import.meta.url), 'utf8'));

const X25519_PKCS8_PREFIX = '302e020100300506032b656e04220420';

export function vectorKey(name) {
  const scalar = VECTORS.privateScalarsHex[name];
  if (name.endsWith('x25519')) {
    return createPrivateKey({ key: Buffer.from(X25519_PKCS8_PREFIX + scalar, 'hex'), format: 'der', type: 'pkcs8' });
  }
  const curve = createECDH('prime256v1');
  curve.setPrivateKey(scalar, 'hex');
  const point = curve.getPublicKey();
  const [d, x, y] = [Buffer.from(scalar, 'hex'), point.subarray(1, 33), point.subarray(33)].map((part) =>
    part.toString('base64url'),
  );
  return createPrivateKey({ key: { kty: 'EC', crv: 'P-256', d, x, y }, format: 'jwk' });
}

export const SIDECAR = `agents:
  ${INVENTORY}:
    exchangeKey: inventory.x25519.pem
    signingKey: inventory.p256.pem
  ${ORDER}:
    exchangeKey: order.x25519.pub.pem
    signingKey: order.p256.pub.pem
    capabilities: [place_order, cancel_order]
`;

/** Writes a keyring beside the vectors' keys, each file passed through `save`, and gives its path. */
export function writeKeyring(yaml = SIDECAR, { save = (text) => text, folder = tempFolder() } = {}) {
  for (const name of Object.keys(VECTORS.privateScalarsHex)) {
    const key = vectorKey(name);
    writeFileSync(join(folder, `${name}.pem`), save(key.export({ type: 'pkcs8', format: 'pem' })));
    writeFileSync(join(folder, `${name}.pub.pem`), save(createPublicKey(key).export({ type: 'spki', format: 'pem' })));
  }
  writeFileSync(join(folder, 'keys.yaml'), yaml);
  return join(folder, 'keys.yaml');
}
