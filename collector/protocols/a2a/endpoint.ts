import { addressOf, isThisMachine } from '../../model/address.ts';

/** Where a URL in a card or a push config leads. */
export interface Endpoint {
  host: string;
  /** `host:port`, with one spelling for all the names of this machine. */
  key: string;
  /** Without a final slash. */
  path: string;
}

/** Reads a URL, or a bare `host:port` as gRPC interfaces and `Host` headers have it. */
export function parseEndpoint(text: unknown): Endpoint | undefined {
  if (typeof text !== 'string' || text.startsWith('/')) return undefined;
  const target = text.replace(/^dns:\/*/, '');
  const url = URL.parse(target.includes('://') ? target : `http://${target}`);
  if (!url) return undefined;
  const { host, port } = addressOf(url);
  return { host, key: `${isThisMachine(host) ? 'localhost' : host}:${port}`, path: url.pathname.replace(/\/$/, '') };
}
