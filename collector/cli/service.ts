import { setTimeout } from 'node:timers/promises';
import type { Report } from '../model/notes.ts';
import type { Dashboard } from '../outputs/api/dashboard.ts';
import { Printer } from '../outputs/lines/printer.ts';
import { terminalOf } from '../outputs/lines/terminal.ts';
import type { CaptureGauges, Metrics } from '../outputs/metrics/registry.ts';
import type { CaptureSettings } from '../pipeline/settings.ts';
import { describeFailure } from './failure.ts';
import {
  DEFAULT_DB,
  maxLineBytes,
  sourceName,
  type HealthOptions,
  type LineOptions,
  type UiOptions,
} from './options.ts';

/** `hurry` settles when the operator will not wait for open calls: on Ctrl-C, or on a second signal. */
export type StopStep = (hurry: Promise<void>) => unknown;

/** What the long-running commands share: JSON-only output, the dashboard, health, and an orderly stop. */
export class Service {
  readonly printer: Printer;
  readonly report: Report;
  readonly #stopSteps: StopStep[] = [];
  readonly #addresses: Record<string, unknown> = {};
  readonly #hurry: PromiseWithResolvers<void> = Promise.withResolvers();
  #dashboardLink: string | undefined;
  #phase: 'starting' | 'ready' | 'stopping' = 'starting';

  constructor(options: LineOptions) {
    const terminal = options.json ? undefined : terminalOf(process.stdout);
    const lines = {
      terminal,
      filter: options.filter,
      maxLineBytes: maxLineBytes(options),
      payloads: options.payloads ?? true,
    };
    this.printer = new Printer(lines, sourceName(options));
    this.report = this.printer.report;
    // Node's own listener would print these as text.
    process.removeAllListeners('warning');
    process.on('warning', ({ name, message }) => this.report('warning', 'runtime', `${name}: ${message}`));
    // Exiting would cut every call in the relay, which is worse than any one failure.
    process.on('uncaughtException', (error) => this.report('error', 'internal-error', describeFailure(error).message));
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
      process.on(signal, () => {
        if (signal !== 'SIGTERM' || this.#phase === 'stopping') this.#hurry.resolve();
        void this.stop();
      });
    }
  }

  /** Steps run in the reverse order of their adding. */
  onStop(step: StopStep): void {
    this.#stopSteps.unshift(step);
  }

  /** Runs a command's start-up. If that fails, says why, stops what had started and exits. */
  async start(startUp: () => Promise<void>): Promise<void> {
    try {
      await startUp();
    } catch (error) {
      await this.fail(error);
    }
  }

  async fail(error: unknown): Promise<void> {
    const { message, exitCode } = describeFailure(error);
    this.report('error', 'failed', message);
    this.#hurry.resolve();
    await this.stop(exitCode);
  }

  async openDashboard(options: UiOptions, settings: CaptureSettings, viewing = false): Promise<Dashboard | undefined> {
    if (!options.ui) return undefined;
    const { startDashboard } = await import('../outputs/api/dashboard.ts');
    const dashboard = await startDashboard({
      ...options.ui,
      settings,
      viewing,
      readOnly: options.readOnly ?? false,
      allowReplayTo: options.allowReplayTo ?? [],
      allowHosts: options.uiHost,
      onLines: (lines) => this.printer.printJson(lines),
      report: (level, message) => this.report(level, 'dashboard', message),
    });
    this.onStop(() => dashboard.close());
    this.#addresses.ui = dashboard.address;
    // The token authorises replay, so only a terminal is shown it.
    const command = `a2a-debugger url${settings.db === DEFAULT_DB ? '' : ` --db ${settings.db}`}`;
    const hint = `${dashboard.address} (to get the link with its token, run: ${command})`;
    this.#dashboardLink = this.printer.settings.terminal ? dashboard.urlWithToken : hint;
    return dashboard;
  }

  async openHealth({ health }: HealthOptions, gauges: CaptureGauges): Promise<Metrics | undefined> {
    if (!health) return undefined;
    const [{ serveHealth }, { Metrics }] = await Promise.all([
      import('../outputs/health.ts'),
      import('../outputs/metrics/registry.ts'),
    ]);
    const metrics = new Metrics(gauges);
    this.#addresses.health = await serveHealth(health, () => this.#phase === 'ready', metrics);
    return metrics;
  }

  /** Prints the one `ready` line. Call it once every port is open. */
  ready(message: string, details: Record<string, unknown> = {}): void {
    if (this.#phase !== 'starting') return;
    this.#phase = 'ready';
    const dashboard = this.#dashboardLink === undefined ? '' : ` Dashboard: ${this.#dashboardLink}`;
    this.report('info', 'ready', message + dashboard, { ...details, ...this.#addresses });
  }

  async stop(exitCode = 0): Promise<void> {
    if (this.#phase === 'stopping') return;
    this.#phase = 'stopping';
    for (const step of this.#stopSteps) {
      try {
        await step(this.#hurry.promise);
      } catch (error) {
        this.report('error', 'failed', describeFailure(error).message);
      }
    }
    await this.printer.flush();
    process.exit(exitCode);
  }
}

/** Settles when the grace period is over, or the operator hurries. */
export function graceDeadline(graceMs: number, hurry: Promise<void>): Promise<void> {
  return Promise.race([setTimeout(graceMs), hurry]);
}
