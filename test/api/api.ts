import { on, once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { sampleBatch } from '../../bench/store-filler.ts';
import { StoreWriter } from '../../collector/outputs/store/writer.ts';
import { start, tempFolder } from '../support/cli.ts';

export const TOKEN = 'a token of the tests';
export const WITH_TOKEN = { env: { A2A_DEBUGGER_TOKEN: TOKEN } };
const SIGNED_IN = { authorization: `Bearer ${TOKEN}` };

/** A client of the dashboard at `address`. */
export function apiAt(address) {
  async function send(path, { headers = SIGNED_IN, method, body } = {}) {
    const [response] = await once(request(address + path, { headers, method }).end(body), 'response');
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  /** Resolves with the open feed, or with the status of the refusal. */
  function feed(query, { headers = SIGNED_IN, protocols } = {}) {
    const socket = new WebSocket(`${address.replace('http', 'ws')}/api/live?${query}`, protocols, { headers });
    const messages = on(socket, 'message', { close: ['close'] });
    async function until(done) {
      for (const seen = []; ;) {
        const { value } = await messages.next();
        seen.push(JSON.parse(value[0]));
        if (done(seen.at(-1))) return seen;
      }
    }
    return new Promise((resolve) => {
      socket.on('open', () => resolve({ socket, until }));
      socket.on('unexpected-response', (_, response) => resolve({ status: response.statusCode }));
    });
  }

  return { address, send, feed, get: async (path) => JSON.parse((await send(`/api${path}`)).text) };
}

export async function startView(db, args = [], options = WITH_TOKEN) {
  const view = await start(['view', '--db', db, '--ui', '0', ...args], options);
  return { ...view, ...apiAt(view.ready.ui), db, link: `${view.ready.ui}/#token=${encodeURIComponent(TOKEN)}` };
}

/** A database, and a way to add calls of two records each. Call n has the SKU `SKU-n`, and fails if n ends in 07. */
export function sampleDatabase(calls, db = `${tempFolder()}/capture.db`) {
  const writer = new StoreWriter(db, { maxBytes: Infinity });
  const startTime = Date.now() - 30_000;
  let made = 0;
  function add(count) {
    writer.append(sampleBatch(made, count, startTime));
    made += count;
  }
  add(calls);
  return { db, add, writer };
}

export function sendMessage(parts, message = {}) {
  const params = { message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts, ...message } };
  return {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', 'A2A-Version': '1.0' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'SendMessage', params }),
  };
}
