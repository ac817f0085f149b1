import type { Command } from 'commander';
import { parseAddress, type Address } from '../../model/address.ts';
import { UsageError } from '../../model/errors.ts';
import type { Report } from '../../model/notes.ts';
import { parseDuration } from '../../model/units.ts';
import { Certificates } from '../../sources/tap/certificates.ts';
import { parseRoute, type Route } from '../../sources/tap/route.ts';
import { Tap, type TapSettings } from '../../sources/tap/tap.ts';
import { addCollectorOptions, startCollector, type CollectorOptions } from '../collector.ts';
import { addOptions, list, option, upstreamTlsOptions } from '../options.ts';
import { graceDeadline, Service } from '../service.ts';

const DEFAULT_GRACE_MS = 20_000;

export interface TapOptions extends CollectorOptions {
  outbound?: string[];
  proxy?: Address;
  rewriteCards?: boolean;
  keepHost?: boolean;
  grace?: number;
  tlsCert?: string;
  tlsKey?: string;
  clientCa?: string;
}

export function define(command: Command): void {
  command.argument('[routes...]', '[HOST:]PORT=UPSTREAM; a bare port listens on 127.0.0.1 (env: A2A_DEBUGGER_ROUTES)');
  addOptions(command, 'Relay', [
    option('--outbound <route>', 'a route for calls that the agent makes', list),
    option('--proxy <[host:]port>', "a loopback listener to name in the agent's HTTP_PROXY", (text) =>
      parseAddress(text),
    ),
    option('--rewrite-cards', "point Agent Cards' URLs at the tap (default: on loopback listeners)"),
    option('--no-rewrite-cards', 'pass Agent Cards as they are'),
    option('--keep-host', 'pass Host as it is to an upstream that is not on loopback'),
    option('--grace <duration>', 'how long open calls may go on after SIGTERM', parseDuration).default(
      DEFAULT_GRACE_MS,
      '20s',
    ),
  ]);
  addOptions(command, 'TLS', [
    option('--tls-cert <file>', 'serve inbound routes over TLS with this certificate'),
    option('--tls-key <file>', 'its key'),
    option('--client-ca <file>', 'demand a client certificate from this CA'),
    ...upstreamTlsOptions(),
  ]);
  addCollectorOptions(command)
    .addHelpText(
      'after',
      `
Examples:
  a2a-debugger tap 8080=localhost:9000
  a2a-debugger tap 8080=localhost:9000 8081=localhost:50051 --keys keys.yaml
  a2a-debugger tap 8080=https://agent.example --filter has:findings | jq .
  a2a-debugger tap 0.0.0.0:8080=localhost:9000 --proxy 3128 --health 9464`,
    )
    .action(async (texts: string[], options: TapOptions) => {
      const inbound = texts.length > 0 ? texts : list(process.env.A2A_DEBUGGER_ROUTES?.replaceAll(/\s+/g, ',') ?? '');
      const routes = [
        ...inbound.map((text) => parseRoute(text, 'inbound')),
        ...(options.outbound ?? []).map((text) => parseRoute(text, 'outbound')),
      ];
      if (routes.length === 0 && !options.proxy)
        throw new UsageError('Name a route, like: a2a-debugger tap 8080=localhost:9000');
      const service = new Service(options);
      await service.start(async () => announce(service, await startTap(service, routes, options)));
    });
}

export async function startTap(service: Service, routes: Route[], options: TapOptions): Promise<Tap> {
  const settings = tapSettings(routes, options, service.report);
  return startCollector(service, options, async (sink) => {
    const tap = new Tap(settings, sink, service.report);
    service.onStop((hurry) => tap.close(graceDeadline(options.grace ?? DEFAULT_GRACE_MS, hurry)));
    await tap.open();
    return tap;
  });
}

/** Prints the `ready` line. */
export function announce(service: Service, { routes, proxy }: Tap): void {
  const ways = routes.map(({ listener, upstream }) => `${listener} → ${upstream}`);
  if (proxy) ways.push(`HTTP_PROXY=${proxy}`);
  service.ready(`Tapping ${ways.join(', ')}.`, { routes, proxy });
}

function tapSettings(routes: Route[], options: TapOptions, report: Report): TapSettings {
  const listener = { cert: options.tlsCert, key: options.tlsKey, ca: options.clientCa };
  const upstream = { cert: options.upstreamCert, key: options.upstreamKey, ca: options.upstreamCa };
  if (listener.ca && !listener.cert) throw new UsageError('--client-ca needs --tls-cert and --tls-key.');
  const listenerNames = { cert: '--tls-cert', key: '--tls-key', ca: '--client-ca' };
  const upstreamNames = { cert: '--upstream-cert', key: '--upstream-key', ca: '--upstream-ca' };
  const given = (files: object): boolean => Object.values(files).some(Boolean);
  return {
    routes,
    proxy: options.proxy,
    rewriteCards: options.rewriteCards,
    keepHost: options.keepHost ?? false,
    listenerTls: given(listener) ? new Certificates(listener, listenerNames, report) : undefined,
    upstreamTls: {
      certificates: given(upstream) ? new Certificates(upstream, upstreamNames, report) : undefined,
      verify: !options.insecure,
    },
  };
}
