import { addressOf, authority, parseAddress, type Address } from '../../model/address.ts';
import { UsageError } from '../../model/errors.ts';
import type { Direction } from '../../model/record.ts';

export interface Upstream extends Address {
  tls: boolean;
  /** Written `h2c://`: it speaks only HTTP/2, which a TLS listener must know before it agrees on a version. */
  http2Only: boolean;
  /** Such as `http://localhost:9000`. */
  origin: string;
}

export interface Route {
  listen: Address;
  upstream: Upstream;
  direction: Direction;
}

const EXAMPLE = 'Write [HOST:]PORT=UPSTREAM, like 8080=localhost:9000 or 0.0.0.0:8443=https://agent.example.';

/** Reads `[HOST:]PORT=UPSTREAM`. */
export function parseRoute(text: string, direction: Direction): Route {
  const [listen = '', target, ...rest] = text.split('=').map((part) => part.trim());
  // An upstream with a password in it must not be repeated in a log.
  const fault = (reason: string): UsageError =>
    new UsageError(`The route "${text.replace(/[^/=]*@/, '…@')}" ${reason}. ${EXAMPLE}`);
  if (!target || rest.length > 0) throw fault('needs one "="');
  const [, scheme = 'http', location = ''] = /^(?:([a-z\d]+):\/\/)?(.*)$/is.exec(target) ?? [];
  if (!/^(?:https?|h2c)$/i.test(scheme))
    throw fault(`has the scheme ${scheme}, but only http, https and h2c are relayed`);
  const url = URL.parse(
    `${/^https$/i.test(scheme) ? 'https' : 'http'}://${/^\d+$/.test(location) ? 'localhost:' : ''}${location}`,
  );
  if (!url) throw fault('has an upstream that is not HOST:PORT or a URL');
  if (url.href !== `${url.origin}/`)
    throw fault('has a path or a user in its upstream, but paths pass through as they are');
  return { listen: parseAddress(listen), upstream: upstreamOf(url, /^h2c$/i.test(scheme)), direction };
}

export function upstreamOf(url: URL, http2Only = false): Upstream {
  const address = addressOf(url);
  return { ...address, tls: url.protocol === 'https:', http2Only, origin: `${url.protocol}//${authority(address)}` };
}
