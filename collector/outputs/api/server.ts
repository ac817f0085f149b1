import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import type { Site, SiteOutput } from './dashboard.ts';
import { checkPlace, checkToken } from './guard.ts';
import { servePages } from './pages.ts';

export interface Handlers {
  answer: (request: IncomingMessage, response: ServerResponse) => Promise<void>;
  upgrade: (request: IncomingMessage, socket: Duplex, head: Buffer) => void;
}

const SAFETY_HEADERS = {
  'Content-Security-Policy': "default-src 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

export function createHandlers(site: Site, output: SiteOutput): Handlers {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.use(async (context, next) => {
    for (const [name, value] of Object.entries(SAFETY_HEADERS)) context.header(name, value);
    const refusal = checkPlace(context.env.incoming.headers, site);
    return refusal ? context.json({ error: refusal.error }, refusal.status) : next();
  });
  app.use('/api/*', async (context, next) => {
    const refusal = checkToken(context.env.incoming.headers, site);
    return refusal ? context.json({ error: refusal.error }, refusal.status) : next();
  });
  app.get('*', servePages());
  app.onError((error, context) => {
    output.report('warning', `A dashboard request failed: ${error.message}`);
    return context.json({ error: error.message }, 500);
  });

  return {
    answer: getRequestListener(app.fetch),
    upgrade(request, socket) {
      const { status } = checkPlace(request.headers, site) ?? checkToken(request.headers, site) ?? { status: 404 };
      socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\nConnection: close\r\n\r\n`);
    },
  };
}
