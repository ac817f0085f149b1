import { generateKeyPairSync } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UserError } from '../model/errors.ts';
import { loadKeyring, parseKeyringDocument } from './keyring-file.ts';

export interface GeneratedKeys {
  privateFiles: string[];
  publicFiles: string[];
}

/** Makes an agent's two key pairs beside a keyring, and adds the agent to it. Nothing that exists is replaced. */
export function generateAgent(file: string, agentId: string, capabilities?: readonly string[]): GeneratedKeys {
  const text = existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
  if (text.trim() !== '' && loadKeyring(file).agent(agentId)) {
    throw new UserError(`The keyring ${file} already has ${agentId}. Choose another id, or remove that entry first.`);
  }
  const stem = fileStem(agentId);
  const pairs = { x25519: generateKeyPairSync('x25519'), p256: generateKeyPairSync('ec', { namedCurve: 'P-256' }) };
  const document = parseKeyringDocument(text);
  const entry = { exchangeKey: `${stem}.x25519.pem`, signingKey: `${stem}.p256.pem`, capabilities };
  if (typeof document.get('agents') !== 'object') document.set('agents', document.createNode({}));
  document.setIn(['agents', agentId], document.createNode(entry));

  const generated: GeneratedKeys = { privateFiles: [], publicFiles: [] };
  const create = (list: string[], name: string, pem: string | Buffer, mode: number): void => {
    const path = join(dirname(file), name);
    writeFileSync(path, pem, { flag: 'wx', mode });
    list.push(path);
  };
  try {
    mkdirSync(dirname(file), { recursive: true });
    for (const [kind, { privateKey, publicKey }] of Object.entries(pairs)) {
      create(generated.privateFiles, `${stem}.${kind}.pem`, privateKey.export({ type: 'pkcs8', format: 'pem' }), 0o600);
      create(
        generated.publicFiles,
        `${stem}.${kind}.pub.pem`,
        publicKey.export({ type: 'spki', format: 'pem' }),
        0o644,
      );
    }
    const updated = file.endsWith('.json') ? `${JSON.stringify(document.toJS(), null, 2)}\n` : document.toString();
    writeFileSync(file, updated, { mode: 0o600 });
  } catch (error) {
    for (const path of [...generated.privateFiles, ...generated.publicFiles]) rmSync(path);
    throw new UserError(`No keys were made: ${messageOf(error)}. Give --keys a file in another, writable folder.`);
  }
  return generated;
}

/** `agent://acme.example/order/v2` gives `order-v2`. */
function fileStem(agentId: string): string {
  const path = agentId.replace(/^[a-z][\w+.-]*:\/\/[^/]*\/(?=.)/i, '');
  return path.replace(/[^\w]+/g, '-').replace(/^-|-$/g, '') || 'agent';
}
