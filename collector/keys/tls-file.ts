import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf, UserError } from '../model/errors.ts';
import { pemBlocks } from './pem.ts';

/** Reads a TLS key, certificate chain or list of CAs as clean PEM, however it was saved. `option` names it in errors. */
export function readTlsFile(file: string, part: 'cert' | 'key' | 'ca', option: string): string {
  try {
    const pem = pemBlocks(readFileSync(file, 'utf8'))
      .map(({ label, body }) => `-----BEGIN ${label}-----\n${body}\n-----END ${label}-----\n`)
      .join('');
    // Node takes an empty file as no key, or as no CA, and fails only at each handshake.
    if (pem === '') throw new Error('it has no BEGIN and END lines');
    if (pem.includes('ENCRYPTED')) throw new Error('it has a passphrase. Write a copy without: openssl pkey -in FILE');
    if (part === 'key') createPrivateKey(pem);
    else new X509Certificate(pem);
    return pem;
  } catch (error) {
    throw new UserError(`${option} ${file} is not a readable PEM file: ${messageOf(error)}.`);
  }
}
