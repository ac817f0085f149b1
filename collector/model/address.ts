import { codeOf, UsageError, UserError } from './errors.ts';

export interface Address {
  /** A name or an IP address, without brackets. */
  host: string;
  port: number;
}

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not open that port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name does not resolve',
};

/** Reads `[HOST:]PORT`. Port 0 asks for any free port. */
export function parseAddress(text: string, defaultHost = '127.0.0.1'): Address {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]:|([^\s:/[\]]+):)?(\d{1,5})$/.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new UsageError(
      `"${text}" is not an address. Write PORT or HOST:PORT, like 8080, 0.0.0.0:8080 or [::1]:8080.`,
    );
  }
  return { host: bracketed ?? plain ?? defaultHost, port: Number(port) };
}

export function authority({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** The host and port that a URL leads to. */
export function addressOf({ hostname, port, protocol }: URL): Address {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
}

export function isLoopback(host: string): boolean {
  return /^(?:(?:.+\.)?localhost\.?|(?:::ffff:)?127(?:\.\d+){3}|::1|::ffff:7f[\da-f]{2}:[\da-f]{1,4})$/i.test(host);
}

export function isWildcard(host: string): boolean {
  return host === '0.0.0.0' || host === '::';
}

/** Connecting to a wildcard address reaches this machine too. */
export function isThisMachine(host: string): boolean {
  return isLoopback(host) || isWildcard(host);
}

/** Explains why `what` could not open its port, if the error is one that a user can mend. */
export function listenError(error: unknown, what: string, address: Address, advice: string): unknown {
  const fault = LISTEN_FAULTS[codeOf(error) ?? ''];
  return fault ? new UserError(`${what} cannot listen on ${authority(address)}: ${fault}. ${advice}`) : error;
}
