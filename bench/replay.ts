import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { DEFAULT_LIMITS, DEFAULT_RETENTION } from '../collector/model/limits.ts';
import { Capture } from '../collector/pipeline/capture.ts';
import { wholeBody } from '../collector/wire/events.ts';
import { percentile, scratchFolder, timeCommand, type Suite } from './harness.ts';

const INTENTS = 2000;
const RUNS = 5;
const HEADERS = 'Content-Type: application/json\r\nA2A-Version: 1.0\r\n';

const message = (messageId: string, role: string): object => ({
  messageId,
  role,
  parts: [{ text: 'word '.repeat(100) }],
});
const rpc = (fields: object): Buffer => Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: 1, ...fields }));
const ANSWER = rpc({ result: { message: message('answer', 'ROLE_AGENT') } });

function captureCalls(db: string, upstream: string): void {
  const settings = { db, retention: DEFAULT_RETENTION, limits: DEFAULT_LIMITS, redact: [], thresholds: {}, routes: [] };
  const capture = new Capture(settings);
  const connection = { id: 1, client: '127.0.0.1:1', upstream, direction: 'inbound' } as const;
  for (let exchange = 1; exchange <= INTENTS; exchange++) {
    const at = { exchange, time: Date.now() };
    const request = rpc({ method: 'SendMessage', params: { message: message(`message-${exchange}`, 'ROLE_USER') } });
    capture.accept({
      kind: 'request',
      ...at,
      connection,
      head: `POST / HTTP/1.1\r\n${HEADERS}`,
      body: wholeBody(request),
    });
    capture.accept({ kind: 'response', ...at, head: `HTTP/1.1 200 OK\r\n${HEADERS}`, body: wholeBody(ANSWER) });
    capture.accept({ kind: 'end', ...at, outcome: 'complete' });
  }
  capture.flush();
  capture.close();
}

/** The `replay` command against an agent that answers at once, with every replay stored and compared. */
export const run: Suite = async (report) => {
  const agent = createServer((request, response) => {
    request.resume().on('end', () => response.writeHead(200, { 'Content-Type': 'application/json' }).end(ANSWER));
  });
  await once(agent.listen(0, '127.0.0.1'), 'listening');
  const db = join(scratchFolder(), 'capture.db');
  captureCalls(db, `http://127.0.0.1:${(agent.address() as AddressInfo).port}`);
  const replay = async (count: number, ...args: string[]): Promise<number> => {
    const { ms, lines, code } = await timeCommand(['replay', '--db', db, ...args]);
    if (code !== 0 || lines !== count)
      throw new Error(`replay printed ${lines} of ${count} lines, and exited ${code}.`);
    return ms;
  };

  const single: number[] = [];
  while (single.length < RUNS) single.push(await replay(1, 'message-1'));
  report({ measure: 'one replay, start to exit (median)', value: `${percentile(single, 0.5).toFixed(0)} ms` });
  const ms = await replay(INTENTS, '--filter', 'protocol:a2a', '--concurrency', '16', '--yes');
  report({ measure: `${INTENTS} replays, 16 at once`, value: `${((1000 * INTENTS) / ms).toFixed(0)} a second` });
  agent.close();
};
