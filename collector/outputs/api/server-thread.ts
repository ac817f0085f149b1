/** The dashboard's thread. It takes over the listening socket, and the first visitor's connection. */
import { createServer } from 'node:http';
import { parentPort, workerData } from 'node:worker_threads';
import type { Site, SiteOutput, ThreadMessage, ThreadOrder } from './dashboard.ts';
import { createHandlers } from './server.ts';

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

const { answer, upgrade, close } = await createHandlers(site, output);
const server = createServer((request, response) => void answer(request, response));
server.on('upgrade', (request, socket, head) => {
  socket.on('error', () => socket.destroy());
  upgrade(request, socket, head);
});
server.maxConnections = 256;

// The listener accepts from the moment that its order is read, so all else must be ready by then.
parentPort?.on('message', (order: ThreadOrder) => {
  if (order.type === 'serve') server.listen(order.listener, () => server.emit('connection', order.firstVisitor));
  else if (order.type === 'close') void close().then(() => process.exit());
  else site.writeProblem = order.message;
});
