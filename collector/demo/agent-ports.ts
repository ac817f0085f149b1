import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';

/** PEM text. On a server, `ca` makes a client certificate a must. */
export interface Certificates {
  ca?: Buffer;
  cert?: Buffer;
  key?: Buffer;
}

export interface AgentPorts {
  /** The origin of the card, JSON-RPC and REST, such as `http://127.0.0.1:40001`. */
  url: string;
  port: number;
  grpcPort: number;
  grpc: Server;
  close(): Promise<void>;
}

/** Opens an HTTP port and a gRPC port on loopback. Routes and services can be added afterwards. */
export async function openAgentPorts(app: RequestListener, tls?: Certificates): Promise<AgentPorts> {
  const requestCert = tls?.ca !== undefined;
  const http = tls ? createSecureServer({ ...tls, requestCert }, app) : createServer(app);
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const { port } = http.address() as AddressInfo;

  const grpc = new Server();
  const credentials =
    tls?.cert && tls.key
      ? ServerCredentials.createSsl(tls.ca ?? null, [{ cert_chain: tls.cert, private_key: tls.key }], requestCert)
      : ServerCredentials.createInsecure();
  const grpcPort = await promisify(grpc.bindAsync.bind(grpc))('127.0.0.1:0', credentials);

  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`,
    port,
    grpcPort,
    grpc,
    async close() {
      grpc.forceShutdown();
      http.close();
      http.closeAllConnections();
      await once(http, 'close');
    },
  };
}
