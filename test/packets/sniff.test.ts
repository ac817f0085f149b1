import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { freePort, jsonLines, run, spawnCli, start, startTap, tempFolder } from '../support/cli.ts';
import { peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { runSession } from '../support/sdk-session.ts';
import { connect, SDK_BINDINGS, startAgent } from '../support/sdk.ts';

const DEVICE = process.platform === 'linux' ? 'lo' : 'lo0';
// This opens the device and compiles a filter, but captures nothing.
const mayCapture = spawnSync('tcpdump', ['-i', DEVICE, '-p', '-d', 'tcp port 1']).status === 0;
const newDb = () => join(tempFolder(), 'capture.db');

async function startSniff(ports, ...args) {
  const db = newDb();
  const sniff = await start(['sniff', ...ports, '--db', db, '--no-ui', ...args]);
  onTestFinished(() => sniff.stop());
  return { ...sniff, db };
}

async function startTcpdump(ports) {
  const child = spawn('tcpdump', [
    '-i',
    DEVICE,
    '-p',
    '-U',
    '-B',
    '32768',
    '-w',
    '-',
    `tcp port ${ports.join(' or ')}`,
  ]);
  onTestFinished(() => child.kill());
  await once(createInterface({ input: child.stderr }), 'line');
  return child;
}

/** All that is stored, but for times, the caller's port, and the order of calls that overlap. */
async function contentOf(db) {
  const [records, intents] = await Promise.all(['query', 'intents'].map((command) => run([command, '--db', db])));
  const varying = { id: 0, exchange: 0, intentKey: 0, time: 0, durationMs: 0, client: 0 };
  const fields = (line) => Object.entries(line).filter(([key]) => !(key in varying));
  // Only the tap rewrites cards.
  const calls = records.lines.filter(({ method }) => method !== 'GetAgentCard');
  // Each database has its own key for the fingerprints of credentials.
  const text = (line) =>
    JSON.stringify(fields(line).sort(([a], [b]) => a.localeCompare(b))).replace(/masked-\w+/g, 'masked');
  return [calls, intents.lines].map((lines) => lines.map(text).sort());
}

describe.skipIf(missing(mayCapture, 'tcpdump with the right to capture'))('with tcpdump', () => {
  test.skipIf(missing(peerRuns(), "peer.py's Python packages"))(
    'the same traffic gives the same records through tap, sniff, a live pipe and a saved pcap',
    async () => {
      const agents = { '1.3': await startAgent(), '0.3': await startAgent({ sdk: '0.3' }) };
      const peer = await startPeer();
      onTestFinished(() => Promise.all([peer, ...Object.values(agents)].map((server) => server.close())));
      const ports = [...Object.values(agents).flatMap(({ port, grpcPort }) => [port, grpcPort])];
      ports.push(peer.httpPort, peer.grpcPort);
      const keys = ['--keys', peer.sidecarKeys];

      const [tap, sniff, tcpdump] = await Promise.all([
        startTap(ports, keys),
        startSniff(ports, ...keys),
        startTcpdump(ports),
      ]);
      const [pipedDb, savedDb, pcap] = [newDb(), newDb(), []];
      const piped = spawnCli(['import', '-', '--db', pipedDb, ...keys]);
      let printed = '';
      piped.stdout.on('data', (text) => (printed += text));
      tcpdump.stdout.on('data', (chunk) => pcap.push(chunk)).pipe(piped.stdin);

      const { intentId } = await peer.send({ http: tap.ports[4], grpc: tap.ports[5] });
      const sessions = [];
      for (const { sdk, binding } of SDK_BINDINGS) {
        sessions.push(await runSession(await connect(tap.urls[sdk === '1.3' ? 0 : 2], { sdk, binding })));
      }
      const last = await (await connect(tap.url)).send('the last call');

      // Both show it while they are still running.
      const isLast = (line) => line.intentId === last.taskId && line.state === 'completed';
      await sniff.waitFor(isLast);
      await vi.waitFor(() => expect(jsonLines(printed).some(isLast)).toBe(true), { timeout: 30_000 });
      tcpdump.kill();
      expect(await Promise.all([tap.stop(), sniff.stop(), once(piped, 'close')])).toEqual([0, 0, [0, null]]);
      const file = join(tempFolder(), 'saved.pcap');
      writeFileSync(file, Buffer.concat(pcap));
      expect((await run(['import', file, '--db', savedDb, ...keys])).code).toBe(0);

      const [tapped, ...passive] = await Promise.all([tap.db, sniff.db, pipedDb, savedDb].map(contentOf));
      expect(tapped[1]).toHaveLength(sessions.flatMap(({ intents }) => intents).length + 2);
      expect(sniff.lines).toContainEqual(
        expect.objectContaining({ intentId, state: 'completed', signature: 'valid', payload: expect.anything() }),
      );
      for (const content of passive) expect(content).toEqual(tapped);
    },
  );

  test('sniff joins a kept-alive connection, and a call just before SIGTERM is not lost', async () => {
    const server = createServer((request, response) => response.end('{}'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    server.keepAliveTimeout = 0;
    const { port } = server.address();
    const client = new Client(`http://127.0.0.1:${port}`, { keepAliveTimeout: 60_000 });
    const call = async (path) => (await client.request({ method: 'GET', path })).body.dump();

    await call('/before');
    const sniff = await startSniff([port]);
    await call('/after');
    expect(await sniff.stop()).toBe(0);
    expect(sniff.lines.filter(({ type }) => type !== 'log')).toMatchObject([
      { type: 'request', http: { path: '/after' } },
      { type: 'response', status: 200 },
    ]);
    expect(sniff.lines).toContainEqual(expect.objectContaining({ message: expect.stringContaining('older than') }));
  });

  test('an unknown interface is named', async () => {
    const { code, lines } = await run(['sniff', await freePort(), '--interface', 'nope0', '--db', newDb(), '--no-ui']);
    expect(code).toBe(1);
    expect(lines).toMatchObject([{ event: 'failed', message: expect.stringMatching(/nope0.*--interface/) }]);
  });
});

test('without tcpdump, or the right to capture, sniff says what to do', async () => {
  const PATH = tempFolder();
  const args = ['sniff', await freePort(), '--db', newDb(), '--no-ui'];
  const absent = await run(args, { env: { PATH } });
  expect(absent).toMatchObject({ code: 1, stderr: '' });
  expect(absent.lines).toMatchObject([{ message: expect.stringContaining('needs tcpdump') }]);

  // What tcpdump 4.99 prints for a user other than root.
  const refusal = "tcpdump: any: You don't have permission to perform this capture on that device";
  writeFileSync(join(PATH, 'tcpdump'), `#!/bin/sh\necho "${refusal}" >&2\nexit 1\n`, { mode: 0o755 });
  const refused = await run(args, { env: { PATH } });
  expect(refused).toMatchObject({ code: 1, stderr: '' });
  expect(refused.lines).toMatchObject([{ message: expect.stringMatching(/permission.*root or CAP_NET_RAW/) }]);
});

test('only a port number reaches the capture filter', async () => {
  const { code, stderr } = await run(['sniff', '9000 or udp'], { env: { PATH: '' } });
  expect(code).toBe(2);
  expect(JSON.parse(stderr).message).toContain('"9000 or udp" is not a port');
});
