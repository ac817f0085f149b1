import { connect, isIP, Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Certificates } from './certificates.ts';
import { LoopError, type LoopGuard } from './loop-guard.ts';
import type { Upstream } from './route.ts';

/** TCP keep-alive clears connections to dead peers. It is no idle timeout: a live peer answers it. */
export const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };
/** Node's default of 250 ms abandons a working address on a slow link. */
const ADDRESS_ATTEMPT_MS = 2000;

export interface UpstreamTls {
  certificates?: Certificates;
  verify: boolean;
}

/** Opens connections to upstreams. A failure comes as the socket's `error` event. */
export class Dialer {
  readonly #guard: LoopGuard;
  readonly #tls: UpstreamTls | undefined;

  constructor(guard: LoopGuard, tls?: UpstreamTls) {
    this.#guard = guard;
    this.#tls = tls;
  }

  /** `protocols` are offered by ALPN to a TLS upstream. */
  dial(upstream: Upstream, protocols?: string[]): Socket {
    const { host, port } = upstream;
    if (isIP(host) && this.#guard.isOwn(upstream)) return new Socket().destroy(new LoopError(upstream));
    const options = {
      ...SOCKET_OPTIONS,
      host,
      port,
      lookup: this.#guard.lookupFor(port),
      autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_MS,
    };
    if (!upstream.tls) return connect(options);
    return connectTls({
      ...options,
      servername: isIP(host) ? undefined : host,
      secureContext: this.#tls?.certificates?.context,
      rejectUnauthorized: this.#tls?.verify ?? true,
      ALPNProtocols: protocols,
    })
      .setNoDelay()
      .setKeepAlive(true, SOCKET_OPTIONS.keepAliveInitialDelay);
  }
}
