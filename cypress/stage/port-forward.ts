import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface PortForward {
  port: number;
  /** While it is down, every connection is closed. */
  setUp(up: boolean): void;
  close(): void;
}

/** Stands between the browser and the dashboard as `kubectl port-forward` does, and can break as that does. */
export async function forwardPort(target: number): Promise<PortForward> {
  const sockets = new Set<Socket>();
  let passing = true;
  const server = createServer((near) => {
    const far = connect(target, '127.0.0.1');
    const hangUp = (): void => {
      sockets.delete(near.destroy());
      far.destroy();
    };
    sockets.add(near);
    near.on('error', hangUp).on('close', hangUp).pipe(far).on('error', hangUp).pipe(near);
    if (!passing) hangUp();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function setUp(up: boolean): void {
    passing = up;
    if (!up) for (const socket of sockets) socket.destroy();
  }

  return {
    port: (server.address() as AddressInfo).port,
    setUp,
    close() {
      setUp(false);
      server.close();
    },
  };
}
