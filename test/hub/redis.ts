import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { freePort, tempFolder } from '../support/cli.ts';
import { findProgram } from '../support/programs.ts';

export const REDIS_SERVER = findProgram('redis-server', 'valkey-server');

/** A Redis on loopback that keeps nothing when it is killed. `argsFor` gives the options for its port. */
export async function startRedis(argsFor = (port) => ['--port', port]) {
  const port = await freePort();
  const args = ['--bind', '127.0.0.1', '--save', '', '--dir', tempFolder(), ...argsFor(String(port))];
  let child;
  const server = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      child = spawn(REDIS_SERVER, args, { stdio: ['ignore', 'pipe', 'inherit'] });
      for await (const line of createInterface({ input: child.stdout })) {
        if (line.includes('Ready to accept')) return void child.stdout.resume();
      }
      throw new Error('Redis did not start.');
    },
    kill: () => child.kill('SIGKILL') && once(child, 'exit'),
    async call(...command) {
      const client = new Redis(port, '127.0.0.1', { protocol: 2 });
      return client.call(...command).finally(() => client.disconnect());
    },
  };
  await server.start();
  onTestFinished(() => server.kill());
  return server;
}
