import { once } from 'node:events';
import type { Socket } from 'node:net';
import { createServer, TLSSocket, type Server } from 'node:tls';
import type { Certificates, Pem } from './certificates.ts';
import type { Dialer } from './dial.ts';
import { describeError } from './failures.ts';
import type { Upstream } from './route.ts';

const HTTP1_FIRST = ['http/1.1', 'h2', 'http/1.0'];
const HTTP2_FIRST = ['h2', 'http/1.1', 'http/1.0'];
const PROBE_TIMEOUT_MS = 3000;
const PROBE_LASTS_MS = 60_000;

export interface TlsListenerOptions {
  certificates: Certificates;
  upstream: Upstream;
  dialer: Dialer;
  onSecure(socket: TLSSocket): void;
  onFailure(socket: Socket, reason: string): void;
}

/** Ends TLS on one route, agreeing on an HTTP version that its upstream speaks. */
export class TlsListener {
  readonly #options: TlsListenerOptions;
  readonly #server: Server;
  #pem: Pem;
  #preferred: string[];
  #probe: { done: Promise<void>; at: number } | undefined;

  constructor(options: TlsListenerOptions) {
    this.#options = options;
    this.#pem = options.certificates.pem;
    this.#preferred = options.upstream.http2Only ? HTTP2_FIRST : HTTP1_FIRST;
    this.#server = createServer({
      ...this.#pem,
      requestCert: this.#pem.ca !== undefined,
      ALPNCallback: ({ protocols }) => this.#preferred.find((protocol) => protocols.includes(protocol)),
    });
    this.#server.on('secureConnection', (socket) => options.onSecure(socket));
    this.#server.on('tlsClientError', (error, socket) => {
      const { _parent: raw } = socket as TLSSocket & { _parent: Socket };
      const refusal = socket.authorizationError as unknown as string | null;
      // A connection that closes without a word, such as a TCP probe, has not failed at anything.
      if (refusal ?? raw.bytesRead > 0)
        options.onFailure(raw, refusal ? `${refusal}: the client certificate was refused` : describeError(error));
      socket.destroy();
    });
  }

  async accept(socket: Socket): Promise<void> {
    const { certificates, upstream } = this.#options;
    socket.on('error', () => socket.destroy());
    if (upstream.tls) await this.#learnUpstreamVersion();
    if (this.#pem !== certificates.pem) this.#server.setSecureContext((this.#pem = certificates.pem));
    if (!socket.destroyed) this.#server.emit('connection', socket);
  }

  /** The caller's handshake ends before the upstream's begins, so what the upstream would choose is asked beforehand. */
  #learnUpstreamVersion(): Promise<void> {
    if (!this.#probe || Date.now() - this.#probe.at > PROBE_LASTS_MS)
      this.#probe = { done: this.#ask(), at: Date.now() };
    return this.#probe.done;
  }

  async #ask(): Promise<void> {
    const socket = this.#options.dialer.dial(this.#options.upstream, HTTP2_FIRST);
    socket.on('error', () => socket.destroy());
    try {
      await once(socket, 'secureConnect', { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
      this.#preferred = socket instanceof TLSSocket && socket.alpnProtocol === 'h2' ? HTTP2_FIRST : HTTP1_FIRST;
      socket.end(() => socket.destroy());
    } catch {
      // The caller's own connection will meet the same fault, and report it.
      this.#probe = undefined;
      socket.destroy();
    }
  }
}
