/** Who may talk to the dashboard. HTTP requests and WebSocket upgrades pass the same checks. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { isWildcard } from '../../model/address.ts';
import type { Site } from './dashboard.ts';
import { TOKEN_PROTOCOL_PREFIX } from './types.ts';

export interface Refusal {
  status: 401 | 403;
  error: string;
}

/** Refuses a page of another site, and a name that was pointed at this address by someone else (DNS rebinding). */
export function checkPlace({ host, origin }: IncomingHttpHeaders, site: Site): Refusal | undefined {
  if (host === undefined || !isOwnHost(host, site)) {
    return { status: 403, error: 'The dashboard does not answer to this host name. Allow it with --ui-host NAME.' };
  }
  const own = [`http://${host}`, `https://${host}`].map((address) => address.toLowerCase());
  if (origin !== undefined && !own.includes(origin.toLowerCase())) {
    return { status: 403, error: 'The dashboard does not answer pages of another origin.' };
  }
  return undefined;
}

export function checkToken(headers: IncomingHttpHeaders, site: Site): Refusal | undefined {
  const given = presentedToken(headers);
  if (given !== undefined && timingSafeEqual(digest(given), digest(site.token))) return undefined;
  return {
    status: 401,
    error: `${given === undefined ? 'A token is required' : 'The token is wrong'}. "a2a-debugger url" prints the URL with the token.`,
  };
}

/** The port is not compared, since a port-forward changes it. */
function isOwnHost(host: string, site: Site): boolean {
  const [, bracketed, plain] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host.toLowerCase()) ?? [];
  const name = bracketed ?? plain;
  if (name === undefined) return false;
  // Not every resolver keeps the names under localhost on loopback, so they are not taken for it.
  if (
    /^(localhost|127(\.\d+){3}|::1)$/.test(name) ||
    [site.host, ...(site.allowHosts ?? [])].some((own) => own.toLowerCase() === name)
  ) {
    return true;
  }
  // An address cannot be rebound, and a wildcard listener has many.
  return isWildcard(site.host) && isIP(name) !== 0;
}

/** A browser cannot set a header on a WebSocket, so there the token rides in a subprotocol. It is in hex. */
function presentedToken(headers: IncomingHttpHeaders): string | undefined {
  const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1];
  if (bearer !== undefined) return Buffer.from(bearer, 'latin1').toString();
  const offered = headers['sec-websocket-protocol']
    ?.split(/\s*,\s*/)
    .find((protocol) => protocol.startsWith(TOKEN_PROTOCOL_PREFIX));
  return offered && Buffer.from(offered.slice(TOKEN_PROTOCOL_PREFIX.length), 'hex').toString();
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
