/** The dashboard's thread. Until the first request it holds a listening socket and loads nothing else. */
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { parentPort, workerData } from 'node:worker_threads';
import type { Site, SiteOutput, ThreadMessage, ThreadOrder } from './dashboard.ts';
import type { Handlers } from './server.ts';

const site = workerData as Site;

function post(message: ThreadMessage): void {
  parentPort?.postMessage(message);
}

const output: SiteOutput = {
  onLines: (lines) => post({ type: 'lines', lines }),
  report: (level, message) => post({ type: 'report', level, message }),
};

// Node's own listener would print text between the JSON lines.
process.removeAllListeners('warning').on('warning', ({ message }) => output.report('warning', message));

let handlers: Promise<Handlers> | undefined;

function load(): Promise<Handlers> {
  return (handlers ??= import('./server.ts').then(({ createHandlers }) => createHandlers(site, output)));
}

async function close(): Promise<void> {
  await (await handlers)?.close();
  process.exit();
}

parentPort?.on('message', (order: ThreadOrder) => {
  if (order.type === 'close') void close();
  else site.writeProblem = order.message;
});

const server = createServer((request, response) => void load().then(({ answer }) => answer(request, response)));
server.on('upgrade', (request, socket, head) => {
  socket.on('error', () => socket.destroy());
  void load().then(({ upgrade }) => upgrade(request, socket, head));
});
server.maxConnections = 256;
server.listen(site.port, site.host, () => post({ type: 'listening', port: (server.address() as AddressInfo).port }));
