import { readTlsFile } from '../keys/tls-file.ts';
import type { CaptureSettings } from '../pipeline/settings.ts';

/** PEM text for `https` targets. */
export interface TlsSettings {
  ca?: string;
  cert?: string;
  key?: string;
  rejectUnauthorized?: boolean;
}

/** Read for each replay, since certificates are renewed while a tap runs. */
export function readTls(files: CaptureSettings['upstreamTls'] = {}): TlsSettings {
  const read = (part: 'ca' | 'cert' | 'key'): string | undefined =>
    files[part] && readTlsFile(files[part], part, `--upstream-${part}`);
  return { ca: read('ca'), cert: read('cert'), key: read('key'), rejectUnauthorized: !files.insecure };
}
