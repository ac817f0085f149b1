import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { Worker } from 'node:worker_threads';
import { authority, isWildcard, listenError } from '../../model/address.ts';
import { messageOf } from '../../model/errors.ts';
import type { Severity } from '../../model/record.ts';
import type { CaptureSettings } from '../../pipeline/settings.ts';
import { announce, chooseToken, linkTo } from './access-file.ts';

const RESTART_DELAY_MS = 1000;
const CLOSE_WAIT_MS = 1000;
/** Room for a record of the largest body, and a small nursery, since that is resident all the time. */
export const THREAD_LIMITS = { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 256 };

/** Plain data, so that it can cross to the dashboard's threads. */
export interface SiteSettings {
  host: string;
  port: number;
  settings: CaptureSettings;
  /** It shows a stored capture, and decrypts with `settings.keys` what was stored without a key. */
  viewing: boolean;
  readOnly: boolean;
  allowReplayTo: string[];
  /** Names that the dashboard is reached by, besides loopback and the one it listens on. */
  allowHosts?: string[];
}

export interface SiteOutput {
  /** The records of replays, as JSON lines. */
  onLines: (lines: string[]) => void;
  report: (level: Severity, message: string) => void;
}

export type DashboardOptions = SiteSettings & SiteOutput;
export type Site = SiteSettings & { token: string; writeProblem?: string };

export interface Dashboard {
  /** Such as `http://127.0.0.1:4040`; safe to log. */
  address: string;
  urlWithToken: string;
  /** Shows on the page why the database cannot be written, or with `undefined` that it can again. */
  showWriteProblem(message: string | undefined): void;
  close(): Promise<void>;
}

export type ThreadOrder =
  | { type: 'serve'; listener: Server; firstVisitor: Socket }
  | { type: 'close' }
  | { type: 'write-problem'; message: string | undefined };

export type ThreadMessage = { type: 'lines'; lines: string[] } | { type: 'report'; level: Severity; message: string };

/** Serves the dashboard from a thread of its own, which takes no memory until the first visitor comes, and is replaced if it dies. */
export async function startDashboard({ onLines, report, ...options }: DashboardOptions): Promise<Dashboard> {
  const { db } = options.settings;
  const site: Site = { ...options, token: chooseToken(db) };
  let listener = awaitVisitor();
  let worker: Worker | undefined;
  let restart: NodeJS.Timeout | undefined;
  let serving = true;

  function awaitVisitor(): Server {
    return createServer({ pauseOnConnect: true, noDelay: true }, launch).listen(site.port, site.host);
  }

  function restartAfter(error: Error): void {
    if (!serving) return;
    report('warning', `The dashboard failed and is being restarted: ${messageOf(error)}`);
    restart = setTimeout(() => (listener = awaitVisitor().once('error', restartAfter)), RESTART_DELAY_MS);
  }

  function launch(firstVisitor: Socket): void {
    let cause = new Error('it exited');
    worker = new Worker(new URL('./server-thread.js', import.meta.url), {
      workerData: site,
      resourceLimits: THREAD_LIMITS,
    });
    worker.on('message', (message: ThreadMessage) => {
      if (message.type === 'lines') onLines(message.lines);
      else report(message.level, message.message);
    });
    worker.on('error', (error: Error) => (cause = error));
    worker.on('exit', () => {
      worker = undefined;
      restartAfter(cause);
    });
    worker.postMessage({ type: 'serve', listener, firstVisitor } satisfies ThreadOrder, [listener, firstVisitor]);
  }

  try {
    await once(listener, 'listening');
    site.port = (listener.address() as AddressInfo).port;
  } catch (error) {
    throw listenError(error, 'The dashboard', site, 'Choose another with --ui [HOST:]PORT.');
  }

  const address = `http://${authority({ host: isWildcard(site.host) ? '127.0.0.1' : site.host, port: site.port })}`;
  try {
    announce(db, address, site.token);
  } catch (error) {
    report(
      'warning',
      `"a2a-debugger url" will not find this dashboard (${messageOf(error)}). Put --db in a writable folder, or set A2A_DEBUGGER_TOKEN and enter that token at ${address}.`,
    );
  }

  return {
    address,
    urlWithToken: linkTo(address, site.token),
    showWriteProblem(message) {
      if (message === site.writeProblem) return;
      site.writeProblem = message;
      worker?.postMessage({ type: 'write-problem', message } satisfies ThreadOrder);
    },
    async close() {
      serving = false;
      clearTimeout(restart);
      if (!worker) return void listener.close();
      // A running replay gets a moment to store how far it came.
      worker.postMessage({ type: 'close' } satisfies ThreadOrder);
      await once(worker, 'exit', { signal: AbortSignal.timeout(CLOSE_WAIT_MS) }).catch(() => void worker?.terminate());
    },
  };
}
