import type { Command } from 'commander';
import { Tally } from '../../outputs/metrics/tally.ts';
import { Copier } from '../../outputs/store/copier.ts';
import { Hub } from '../../pipeline/hub.ts';
import { describeRedis } from '../../redis/protocol.ts';
import {
  addCaptureOptions,
  addLineOptions,
  addOptions,
  addUiOptions,
  captureSettings,
  healthOption,
} from '../options.ts';
import type { CaptureOptions, HealthOptions, LineOptions, UiOptions } from '../options.ts';
import { addRedisOptions, redisSettings, type RedisOptions } from '../redis-options.ts';
import { Service } from '../service.ts';

type HubOptions = RedisOptions & CaptureOptions & LineOptions & UiOptions & HealthOptions;

const EXAMPLES = `
Examples:
  a2a-debugger tap 8080=localhost:9000 --redis redis://redis:6379 --source inventory
  a2a-debugger hub --redis redis://redis:6379 --db fleet.db --max-db 20GiB
  A2A_DEBUGGER_REDIS=rediss://:PASSWORD@redis:6380 a2a-debugger hub --filter severity:error`;

export function define(command: Command): void {
  addOptions(addRedisOptions(command, { publishing: false }), 'Fleet', [healthOption()]);
  for (const addGroup of [addUiOptions, addLineOptions, addCaptureOptions]) addGroup(command);
  command.addHelpText('after', EXAMPLES).action(async (options: HubOptions) => {
    const service = new Service(options);
    await service.start(() => startHub(service, options));
  });
}

async function startHub(service: Service, options: HubOptions): Promise<void> {
  const redis = redisSettings(options);
  const settings = captureSettings(options);
  const copier = new Copier(settings.db, settings.retention);
  service.onStop(() => copier.close());
  let dropped = 0;
  const [dashboard, metrics] = await Promise.all([
    service.openDashboard(options, settings),
    service.openHealth(options, { dropped: () => dropped, queuedBytes: () => 0 }),
  ]);
  const tally = new Tally();
  const hub = new Hub(redis, copier, {
    report: service.report,
    blocked: (reason) => dashboard?.showWriteProblem(reason),
    stored({ entries, lines }) {
      service.printer.printBatch(entries, lines);
      if (!metrics) return;
      for (const { record } of entries) if (record.type === 'gap') dropped += record.dropped ?? 0;
      tally.add(entries);
      const counts = tally.drain();
      if (counts) metrics.absorb(counts);
    },
  });
  const stop = new AbortController();
  const running = hub.run(stop.signal);
  service.onStop((hurry) => {
    stop.abort();
    return Promise.race([running, hurry]);
  });
  service.ready(`Gathering records from ${describeRedis(redis.url)} into ${settings.db}.`);
}
