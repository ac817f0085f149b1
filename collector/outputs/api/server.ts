import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { mount } from 'hono/mount';
import { WebSocketServer } from 'ws';
import { CaptureFile } from './capture-file.ts';
import type { Site, SiteOutput } from './dashboard.ts';
import { downloadOf } from './download.ts';
import { checkPlace, checkToken, type Refusal } from './guard.ts';
import { prepareFeed } from './live.ts';
import { servePages } from './pages.ts';
import { type Failure, failureOf, NotFound } from './parameters.ts';
import { QUERIES, type QueryPath, rawOf } from './queries.ts';
import { QueryDesk } from './query-desk.ts';
import type { createReplayRoutes } from './replay-routes.ts';
import { watchStatus } from './status.ts';
import { LIVE_PROTOCOL, type Status } from './types.ts';

export interface Handlers {
  answer: (request: IncomingMessage, response: ServerResponse) => Promise<void>;
  upgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => void;
  close: () => Promise<void>;
}

const SAFETY_HEADERS = {
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

const OPAQUE = { 'Content-Type': 'application/octet-stream' };

function refuse(context: Pick<Context, 'json'>, { status, error }: Refusal | Failure): Response {
  return context.json({ error }, status);
}

function refuseUpgrade(socket: Duplex, { status, error }: Refusal | Failure): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\nConnection: close\r\nContent-Type: application/json`;
  socket.end(`${head}\r\n\r\n${JSON.stringify({ error })}`, () => socket.destroy());
}

export async function createHandlers(site: Site, output: SiteOutput): Promise<Handlers> {
  const file = await CaptureFile.open(site, output.report);
  const queries = new QueryDesk(site);
  const status = watchStatus(site, file);
  const app = new Hono<{ Bindings: HttpBindings }>();

  app.use(async (context, next) => {
    for (const [name, value] of Object.entries(SAFETY_HEADERS)) context.env.outgoing.setHeader(name, value);
    const refusal = checkPlace(context.env.incoming.headers, site);
    return refusal ? refuse(context, refusal) : next();
  });
  app.use('/api/*', async (context, next) => {
    const refusal = checkToken(context.env.incoming.headers, site);
    return refusal ? refuse(context, refusal) : next();
  });
  for (const path of Object.keys(QUERIES) as QueryPath[]) {
    app.get(`/api${path}`, async (context) => {
      const parameters = { ...context.req.query(), ...context.req.param() };
      const answer = await queries.ask({ path, parameters }, context.req.raw.signal);
      return 'json' in answer
        ? context.body(answer.json, 200, { 'Content-Type': 'application/json' })
        : refuse(context, answer);
    });
  }
  app.get('/api/status', (context) => context.json(status()));
  app.get('/api/records/:id/raw', (context) =>
    context.body(new Uint8Array(rawOf(file.reader(), context.req.param())), 200, OPAQUE),
  );
  app.get('/api/export', (context) => context.body(downloadOf(file.reader(), context.req.query()), 200, OPAQUE));
  // Replay brings in the whole pipeline and gRPC, which most visits never need.
  let replays: Promise<ReturnType<typeof createReplayRoutes>> | undefined;
  app.all(
    '/api/replays/*',
    mount(async (request) => {
      replays ??= import('./replay-routes.ts').then((routes) =>
        routes.createReplayRoutes({ ...site, onLines: output.onLines }),
      );
      return (await replays).routes.fetch(request);
    }),
  );
  app.all('/api/*', () => {
    throw new NotFound('The API has no such route.');
  });
  app.get('*', servePages());
  app.onError((error, context) => {
    const failure = failureOf(error);
    if (failure.status === 500) output.report('warning', `A dashboard request failed: ${failure.error}`);
    return refuse(context, failure);
  });

  /** While a page is open, its next search should not wait for a thread to start. */
  function statusForPage(): Status {
    queries.keepReady();
    return status();
  }

  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: 1024,
    handleProtocols: (offered) => offered.has(LIVE_PROTOCOL) && LIVE_PROTOCOL,
  });

  function upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const refusal = checkPlace(request.headers, site) ?? checkToken(request.headers, site);
    if (refusal) {
      refuseUpgrade(socket, refusal);
      return;
    }
    try {
      const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
      if (pathname !== '/api/live') throw new NotFound('The live feeds are at /api/live.');
      sockets.handleUpgrade(
        request,
        socket,
        head,
        prepareFeed(Object.fromEntries(searchParams), { file, status: statusForPage, report: output.report }),
      );
    } catch (error) {
      refuseUpgrade(socket, failureOf(error));
    }
  }

  return { answer: getRequestListener(app.fetch), upgrade, close: async () => (await replays)?.close() };
}
