import type { Command } from 'commander';
import { otlpEndpoint } from '../outputs/otlp/endpoint.ts';
import { startPublisher } from '../outputs/redis/start.ts';
import { Pipeline } from '../pipeline/pipeline.ts';
import type { CaptureSettings } from '../pipeline/settings.ts';
import type { WorkerSettings } from '../pipeline/worker-protocol.ts';
import type { WireSink } from '../wire/sink.ts';
import {
  addCaptureOptions,
  addLineOptions,
  addOptions,
  addUiOptions,
  captureSettings,
  healthOption,
  option,
} from './options.ts';
import type { CaptureOptions, HealthOptions, LineOptions, UiOptions } from './options.ts';
import { addRedisOptions, redisSettings, type RedisOptions } from './redis-options.ts';
import type { Service } from './service.ts';

export interface CollectorOptions extends CaptureOptions, LineOptions, UiOptions, HealthOptions, RedisOptions {
  otlp?: string;
  otlpPayloads?: boolean;
}

/** The options of every command that watches live traffic. */
export function addCollectorOptions(command: Command): Command {
  for (const addGroup of [addCaptureOptions, addLineOptions, addUiOptions, addRedisOptions]) addGroup(command);
  return addOptions(command, 'Fleet', [
    healthOption(),
    option('--otlp <url>', 'export spans to this OTLP/HTTP endpoint; the OTEL_* variables work too'),
    option('--otlp-payloads', 'put payloads in the spans'),
  ]);
}

/** A source of traffic that is open. Only the tap has routes. */
export interface Source {
  routes?: CaptureSettings['routes'];
}

/**
 * Starts all that stands behind a source: decoding, the store, the dashboard, health and the exporters. The source
 * opens first, so that traffic flows while the rest loads. It must add its own stop step.
 */
export async function startCollector<T extends Source>(
  service: Service,
  options: CollectorOptions,
  openSource: (sink: WireSink) => Promise<T>,
): Promise<T> {
  const capture = captureSettings(options);
  const url = otlpEndpoint(options.otlp, (message) => service.report('warning', 'otlp', message));
  const settings: WorkerSettings = {
    capture,
    lines: service.printer.settings,
    metrics: options.health !== undefined,
    otlp: url === undefined ? undefined : { url, payloads: options.otlpPayloads ?? false },
  };
  if (options.redis !== undefined) {
    const publisher = startPublisher(
      { ...redisSettings(options), db: capture.db, source: capture.source },
      service.report,
    );
    service.onStop(() => publisher.close());
  }
  const pipeline = new Pipeline(settings, service.printer);
  service.onStop(() => pipeline.close());
  const source = await openSource(pipeline.sink);
  capture.routes = source.routes ?? [];
  const gauges = { dropped: () => pipeline.dropped, queuedBytes: () => pipeline.sink.usedBytes };
  await Promise.all([
    pipeline.start(),
    service.openDashboard(options, capture).then((dashboard) => {
      pipeline.onStoreChange = () => dashboard?.showWriteProblem(pipeline.storeError);
      pipeline.onStoreChange();
    }),
    service.openHealth(options, gauges).then((metrics) => (pipeline.onCounts = metrics?.absorb.bind(metrics))),
  ]);
  return source;
}
