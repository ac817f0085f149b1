import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { format } from 'node:util';
import type { Command } from 'commander';
import { messageOf } from '../../model/errors.ts';
import { addCollectorOptions, type CollectorOptions } from '../collector.ts';
import { Service } from '../service.ts';
import { startTap } from './tap.ts';

const GRACE_MS = 1000;

export function define(command: Command): void {
  addCollectorOptions(command)
    .addHelpText(
      'after',
      `
The agents run on loopback, with keys made on the spot, so --keys and --proto have no effect. The keys and the
database are in a temporary folder that is removed at the end. Give --db to keep the database.

Examples:
  a2a-debugger demo
  a2a-debugger demo --filter has:findings | jq .findings
  a2a-debugger demo --db demo.db --ui 4041`,
    )
    .action(async (options: CollectorOptions) => {
      const service = new Service(options);
      await service.start(() => runDemo(service, options, command.getOptionValueSource('db') !== 'default'));
    });
}

async function runDemo(service: Service, options: CollectorOptions, keepDb: boolean): Promise<void> {
  // The official SDK writes to the console, and every line must be a record.
  for (const method of ['debug', 'log', 'info', 'warn', 'error'] as const) {
    console[method] = (...values: unknown[]) =>
      service.report('info', 'demo-agent', format(...values.map((value) => messageOf(value))));
  }
  // Unlike a tap, it serves nobody once its reader has gone.
  void service.printer.closed.then(() => service.stop());
  const folder = mkdtempSync(join(tmpdir(), 'a2a-debugger-demo-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const db = keepDb ? options.db : join(folder, 'demo.db');

  const { Demo } = await import('../../demo/demo.ts');
  const demo = await Demo.start(folder);
  service.onStop(() => demo.close());
  const { keys } = demo;
  const tap = await startTap(service, demo.routes, { ...options, db, keys, proto: undefined, grace: GRACE_MS });
  service.ready(`Sample agents are running behind a tap. Other commands read this capture with --db ${db}.`, {
    routes: tap.routes,
    db,
    keys,
  });
  service.onStop(demo.play(tap, (error) => service.report('warning', 'demo-caller', messageOf(error))));
}
