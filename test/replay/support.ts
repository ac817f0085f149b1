import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, vi } from 'vitest';
import { DEFAULT_LIMITS, DEFAULT_RETENTION } from '../../collector/model/limits.ts';
import { createReplayRoutes } from '../../collector/outputs/api/replay-routes.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';

export function storedRecords(db, intentKey) {
  const reader = new StoreReader(db);
  const records = Array.from(reader.recordsOf(intentKey), ({ record }) => record);
  reader.close();
  return records;
}

/** The dashboard's replay API in this process, on the database of a tap or of `openCapture`. */
export function openDashboard({ db, ready }, { readOnly = false, allowReplayTo = [], ...settings } = {}) {
  const { routes, close } = createReplayRoutes({
    settings: {
      db,
      retention: DEFAULT_RETENTION,
      limits: DEFAULT_LIMITS,
      redact: [],
      thresholds: {},
      routes: ready?.routes ?? [],
      ...settings,
    },
    readOnly,
    allowReplayTo,
    onLines: () => {},
  });
  const call = async (path, init) => {
    const response = await routes.request(path, init);
    return { status: response.status, ...(await response.json()) };
  };
  const post = (path, body) => call(path, { method: 'POST', body: JSON.stringify(body) });
  const until = (id, expected) =>
    vi.waitFor(
      async () => {
        const status = await call(`/${id}`);
        expect(status).toMatchObject(expected);
        return status;
      },
      { timeout: 30_000, interval: 10 },
    );
  async function replay(request) {
    const started = await post('/', request);
    expect(started.error).toBeUndefined();
    return until(started.id, { running: false });
  }
  return { get: call, post, until, replay, close };
}

/** A server for one test. `answer` gets each request, and returns JSON or writes to the response itself. */
export async function startServer(answer, create = createServer) {
  const received = [];
  const server = create(async (request, response) => {
    const body = await text(request);
    const call = { method: request.method, url: request.url, headers: request.headers, body };
    received.push(call);
    const json = await answer({ ...call, json: body ? JSON.parse(body) : undefined }, response);
    if (json) response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}
