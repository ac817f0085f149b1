import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { authority, listenError, type Address } from '../model/address.ts';
import { pathOf } from '../wire/head.ts';
import type { Metrics } from './metrics/registry.ts';

/**
 * Serves probes and metrics, and nothing captured. It looks at neither the agent nor the disk: a sidecar starts before
 * its agent, and its readiness counts towards the pod's. Returns its origin.
 */
export async function serveHealth(address: Address, isReady: () => boolean, metrics: Metrics): Promise<string> {
  const server = createServer((request, response) => {
    const answer = (status: number, body: string, type = 'text/plain'): void => {
      response.writeHead(status, { 'Content-Type': type }).end(body);
    };
    const path = pathOf(request.url ?? '');
    if (path === '/healthz') answer(200, 'ok\n');
    else if (path === '/readyz') answer(isReady() ? 200 : 503, isReady() ? 'ready\n' : 'not ready\n');
    else if (path === '/metrics') void metrics.render().then((text) => answer(200, text, metrics.contentType));
    else answer(404, 'This port has /healthz, /readyz and /metrics.\n');
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    throw listenError(error, 'The health server', address, 'Choose another with --health [HOST:]PORT.');
  }
  const { address: host, port } = server.address() as AddressInfo;
  return `http://${authority({ host, port })}`;
}
