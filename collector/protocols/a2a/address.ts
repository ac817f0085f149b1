export interface Address {
  /** In lower case, and without the brackets of IPv6. */
  host: string;
  /** `host:port`, with one spelling for all the names of this machine. */
  key: string;
  /** Without a final slash. */
  path: string;
}

export function isWildcard(host: string): boolean {
  return host === '0.0.0.0' || host === '::';
}

export function isLoopback(host: string): boolean {
  return /^(?:(?:::ffff:)?127(?:\.\d+){3}|::1|(?:.+\.)?localhost)$/.test(host);
}

/** Reads a URL, or a bare `host:port` as gRPC interfaces and `Host` headers have it. */
export function parseAddress(text: unknown): Address | undefined {
  if (typeof text !== 'string' || text.startsWith('/')) return undefined;
  const target = text.replace(/^dns:\/*/, '');
  const spelled = target.includes('://') ? target : `http://${target}`;
  if (!URL.canParse(spelled)) return undefined;
  const { hostname, port, protocol, pathname } = new URL(spelled);
  const host = hostname.replace(/^\[|\]$/g, '');
  const machine = isLoopback(host) || isWildcard(host) ? 'localhost' : host;
  return { host, key: `${machine}:${port || (protocol === 'https:' ? 443 : 80)}`, path: pathname.replace(/\/$/, '') };
}
