import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { authority, listenError, type Address } from '../../model/address.ts';
import { SOCKET_OPTIONS } from './dial.ts';

/** Room for thousands of callers that reconnect at once. */
const BACKLOG = 4096;

export interface Listener {
  server: Server;
  /** The IP address and port that were bound. */
  bound: Address;
}

export async function listen(address: Address, what: string): Promise<Listener> {
  const server = createServer(SOCKET_OPTIONS);
  try {
    await once(server.listen({ ...address, backlog: BACKLOG }), 'listening');
  } catch (error) {
    throw listenError(error, what, address, 'Stop what holds it, or choose another.');
  }
  const { address: host, port } = server.address() as AddressInfo;
  return { server, bound: { host, port } };
}

export function peerOf({ remoteAddress = 'unknown', remotePort = 0 }: Socket): string {
  return authority({ host: remoteAddress.replace(/^::ffff:(?=\d+\.)/, ''), port: remotePort });
}
