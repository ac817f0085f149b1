import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from './cli.ts';

/** A new CA, made with openssl. `issue` gives the paths of a certificate, its key and the CA, and their text as `pem`. */
export function createAuthority(name = 'test-ca') {
  const folder = tempFolder();
  const create = (subject, ...args) => {
    const files = { cert: join(folder, `${subject}.crt`), key: join(folder, `${subject}.key`) };
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', files.key];
    const request = ['req', '-x509', '-days', '1', '-subj', `/CN=${subject}`, '-out', files.cert];
    execFileSync('openssl', [...request, ...key, ...args], { stdio: 'pipe' });
    return files;
  };
  const root = create(name);
  return {
    ca: root.cert,
    issue(subject, names = 'DNS:localhost,IP:127.0.0.1') {
      const extensions = ['-addext', `subjectAltName=${names}`, '-addext', 'basicConstraints=CA:FALSE'];
      const files = { ...create(subject, '-CA', root.cert, '-CAkey', root.key, ...extensions), ca: root.cert };
      const pem = Object.fromEntries(Object.entries(files).map(([part, file]) => [part, readFileSync(file)]));
      return { ...files, pem };
    },
  };
}
