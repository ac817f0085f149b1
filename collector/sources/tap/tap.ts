import { lookup } from 'node:dns/promises';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { authority, isLoopback, isThisMachine, isWildcard, type Address } from '../../model/address.ts';
import { UsageError } from '../../model/errors.ts';
import type { Report } from '../../model/notes.ts';
import type { Direction } from '../../model/record.ts';
import type { Connection } from '../../wire/events.ts';
import type { WireSink } from '../../wire/sink.ts';
import { CardRewriter, type Detour } from './cards.ts';
import type { Certificates } from './certificates.ts';
import { Connections } from './connections.ts';
import { Dialer, type UpstreamTls } from './dial.ts';
import { reportHandshake } from './failures.ts';
import { listen, peerOf } from './listen.ts';
import { LoopGuard } from './loop-guard.ts';
import { ProxySession } from './proxy.ts';
import { Relay, type RelayOptions } from './relay.ts';
import type { Route, Upstream } from './route.ts';
import { TlsListener } from './tls-listener.ts';

const DOWN_REPORT_MS = 10_000;
const MAX_DOWN_REPORTS = 20;
/** A slow resolver must not delay the start; each dial is checked again anyway. */
const LOOP_CHECK_MS = 200;

export interface TapSettings {
  routes: Route[];
  proxy?: Address;
  /** Absent: on loopback listeners only. */
  rewriteCards?: boolean;
  keepHost: boolean;
  /** For the listeners of inbound routes. */
  listenerTls?: Certificates;
  upstreamTls?: UpstreamTls;
}

interface OpenRoute extends Route {
  bound: Address;
  /** The listener's origin, such as `http://127.0.0.1:8080`. */
  listener: string;
}

/** Opens the listeners, and gives each connection a relay. */
export class Tap {
  /** The origin of the `HTTP_PROXY` listener. */
  proxy: string | undefined;
  readonly #routes: OpenRoute[] = [];
  readonly #settings: TapSettings;
  readonly #report: Report;
  readonly #connections = { inbound: new Connections(), outbound: new Connections() };
  readonly #proxySessions = new Set<ProxySession>();
  readonly #routeGuard = new LoopGuard();
  readonly #proxyGuard = new LoopGuard();
  readonly #reportedDown = new Set<string>();
  readonly #sink: WireSink;

  constructor(settings: TapSettings, sink: WireSink, report: Report) {
    this.#settings = settings;
    this.#sink = sink;
    this.#report = report;
  }

  /** Each open route, by the origins of its two ends. */
  get routes(): { listener: string; upstream: string; direction: Direction }[] {
    return this.#routes.map(({ listener, upstream, direction }) => ({
      listener,
      upstream: upstream.origin,
      direction,
    }));
  }

  async open(): Promise<void> {
    const { routes, proxy } = this.#settings;
    for (const route of routes) this.#refuseToLendCertificate(route);
    if (proxy && !isLoopback(proxy.host)) {
      throw new UsageError(
        `--proxy ${authority(proxy)} would let other hosts call anywhere through this one. Use a loopback address.`,
      );
    }
    for (const route of routes) await this.#openRoute(route);
    if (proxy) await this.#openProxy(proxy);
    await Promise.race([Promise.all(this.#routes.map((route) => this.#refuseLoop(route))), setTimeout(LOOP_CHECK_MS)]);
  }

  /** Open calls may finish until `deadline` settles. Outbound ways close last, as the agent needs them for that. */
  async close(deadline: Promise<unknown>): Promise<void> {
    await this.#connections.inbound.close(deadline);
    await this.#connections.outbound.close(deadline);
    await Promise.race([Promise.all([...this.#proxySessions].map((session) => session.flushed())), deadline]);
  }

  async #listen(
    address: Address,
    direction: Direction,
    what: string,
    accept: (socket: Socket) => void,
  ): Promise<Address> {
    const { server, bound } = await listen(address, what);
    server.on('connection', accept);
    server.on('error', (error) => this.#report('error', 'accept-failed', `${authority(bound)}: ${error.message}`));
    this.#connections[direction].servers.push(server);
    this.#routeGuard.add(bound);
    return bound;
  }

  async #openRoute(route: Route): Promise<void> {
    const { upstream, direction } = route;
    const { keepHost, rewriteCards = isLoopback(route.listen.host), upstreamTls } = this.#settings;
    const certificates = direction === 'inbound' ? this.#settings.listenerTls : undefined;
    const dialer = new Dialer(this.#routeGuard, upstreamTls);
    const connectionOf = (socket: Socket): Connection => this.#connection(socket, upstream, direction, open.listener);
    const relay = (socket: Socket): void => {
      this.#relay(socket, upstream, {
        connection: connectionOf(socket),
        dial: (protocol) => dialer.dial(upstream, protocol === undefined ? undefined : [protocol]),
        host: keepHost || isThisMachine(upstream.host) ? undefined : new URL(upstream.origin).host,
        answers: rewriteCards
          ? new CardRewriter((host) => this.#detours(open, host ?? socket.localAddress))
          : undefined,
      });
    };
    const onFailure = (socket: Socket, reason: string): void =>
      reportHandshake(this.#sink, connectionOf(socket), 'client', reason);
    const tls = certificates && new TlsListener({ certificates, upstream, dialer, onSecure: relay, onFailure });
    const bound = await this.#listen(
      route.listen,
      direction,
      'The tap',
      tls ? (socket) => void tls.accept(socket) : relay,
    );
    const open: OpenRoute = {
      ...route,
      bound,
      listener: `${tls ? 'https' : 'http'}://${authority({ ...route.listen, port: bound.port })}`,
    };
    this.#routes.push(open);
  }

  async #openProxy(address: Address): Promise<void> {
    // A call through the proxy may go to one of the tap's routes, but not to the proxy itself.
    const dialer = new Dialer(this.#proxyGuard, this.#settings.upstreamTls);
    const bound = await this.#listen(address, 'outbound', 'The proxy', (socket) => {
      const session = new ProxySession(socket, {
        dialer,
        onDown: (upstream, reason) => this.#reportDown(upstream, reason),
        relay: (client, upstream, tunnel) =>
          this.#relay(client, upstream, {
            connection: this.#connection(socket, upstream, 'outbound', this.proxy),
            dial: (protocol) => tunnel ?? dialer.dial(upstream, protocol === undefined ? undefined : [protocol]),
            tunnel: tunnel !== undefined,
          }),
      });
      this.#proxySessions.add(session);
      socket.on('close', () => this.#proxySessions.delete(session));
    });
    this.#proxyGuard.add(bound);
    this.proxy = `http://${authority(bound)}`;
  }

  #connection(socket: Socket, { origin }: Upstream, direction: Direction, listener?: string): Connection {
    return { id: this.#sink.nextId(), client: peerOf(socket), upstream: origin, direction, listener };
  }

  #relay(
    client: Duplex,
    upstream: Upstream,
    options: Pick<RelayOptions, 'connection' | 'dial' | 'host' | 'answers' | 'tunnel'>,
  ): Relay {
    const connections = this.#connections[options.connection.direction];
    const relay = new Relay(client, {
      ...options,
      sink: this.#sink,
      report: this.#report,
      needsProtocol: upstream.tls,
      onDown: (reason) => this.#reportDown(upstream, reason),
      onClosed: (closed) => connections.delete(closed),
    });
    connections.add(relay);
    return relay;
  }

  /** A wildcard listener is named as the client named it. So is a TLS one, as its certificate is known to fit that name. */
  #detours(own: OpenRoute, calledHost = 'localhost'): Detour[] {
    return [own, ...this.#routes].map(({ upstream, listen, listener, bound }) => {
      const { protocol } = new URL(listener);
      const asCalled = isWildcard(listen.host) || (protocol === 'https:' && listen.host === own.listen.host);
      const host = asCalled ? calledHost : listen.host;
      return { upstream, listener: { protocol, authority: authority({ host, port: bound.port }) } };
    });
  }

  #reportDown({ origin }: Upstream, reason: string): void {
    const reported = this.#reportedDown;
    if (reported.has(origin) || reported.size === MAX_DOWN_REPORTS) return;
    reported.add(origin);
    void setTimeout(DOWN_REPORT_MS).then(() => reported.delete(origin));
    this.#report(
      'warning',
      'upstream-down',
      `Cannot reach ${origin}: ${reason}. Check that the agent runs and listens there.`,
    );
  }

  #refuseToLendCertificate({ listen: address, upstream, direction }: Route): void {
    const { listenerTls, upstreamTls } = this.#settings;
    const checksCallers = direction === 'inbound' && listenerTls?.pem.ca !== undefined;
    if (!upstream.tls || upstreamTls?.certificates?.pem.cert === undefined || isLoopback(address.host) || checksCallers)
      return;
    throw new UsageError(
      `Anyone who reaches ${authority(address)} would call ${upstream.origin} with the debugger's client certificate. ` +
        'Listen on loopback, or check callers with --tls-cert, --tls-key and --client-ca on an inbound route.',
    );
  }

  async #refuseLoop({ listener, upstream }: OpenRoute): Promise<void> {
    const addresses = await lookup(upstream.host, { all: true }).catch(() => []);
    if (!addresses.some(({ address }) => this.#routeGuard.isOwn({ host: address, port: upstream.port }))) return;
    throw new UsageError(
      `The route from ${listener} to ${upstream.origin} points at the debugger itself. Name the agent's own port after the "=".`,
    );
  }
}
