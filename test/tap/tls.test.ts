import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, writeFileSync } from 'node:fs';
import { createSecureServer, createServer as createHttp2Server, connect as connectHttp2 } from 'node:http2';
import { createServer as createHttpsServer } from 'node:https';
import { createServer as createNetServer } from 'node:net';
import { join } from 'node:path';
import { Duplex } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { describe, expect, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { run, startTap, tempFolder } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { call, completing, dial, serve, startAgent } from '../support/servers.ts';

const noOpenssl = missing(findProgram('openssl'), 'openssl');

describe.skipIf(noOpenssl)('TLS', async () => {
  if (noOpenssl) return;
  const authority = createAuthority();
  const [agent, own, caller] = ['agent', 'tap', 'caller'].map((name) => authority.issue(name));
  const stranger = createAuthority('other-ca').issue('stranger');
  const listening = ['--tls-cert', own.cert, '--tls-key', own.key];
  const trusting = ['--upstream-ca', authority.ca];
  const presenting = ['--upstream-cert', own.cert, '--upstream-key', own.key];
  const secure = async (server) => `https://127.0.0.1:${await serve(server)}`;
  const mutualAgent = () => secure(createHttpsServer({ ...agent.pem, requestCert: true }, completing));
  const findingTexts = async (tap, count) =>
    (await tap.waitForAll(({ type }) => type === 'finding', count)).map(({ findings }) => findings[0].message);

  async function handshake(port, options) {
    const socket = connect({ port, host: '127.0.0.1', ca: agent.pem.ca, ...options });
    await once(socket, 'secureConnect');
    const seen = { protocol: socket.alpnProtocol, name: socket.getPeerCertificate().subject.CN };
    socket.end();
    return seen;
  }

  test('mutual TLS works on both legs, and a caller without a good certificate is named as such', async () => {
    const tap = await startTap(
      [await mutualAgent()],
      [...listening, '--client-ca', authority.ca, ...trusting, ...presenting],
    );
    (await dial(tap.port)).end();
    expect((await call(tap.url, caller.pem)).status).toBe(200);
    await tap.waitFor(({ state }) => state === 'completed');
    await expect(call(tap.url, { ca: caller.pem.ca })).rejects.toThrow();
    await expect(call(tap.url, { ...stranger.pem, ca: caller.pem.ca })).rejects.toThrow();
    expect(await findingTexts(tap, 2)).toEqual([
      expect.stringContaining('PEER_DID_NOT_RETURN_A_CERTIFICATE'),
      expect.stringMatching(/SELF_SIGNED|UNABLE_TO/),
    ]);
  });

  test('both legs end up on one HTTP version', async () => {
    const version = (request, response) => response.end(request.httpVersion);
    const upstreams = [
      await secure(createSecureServer(agent.pem, version)),
      await secure(createHttpsServer(agent.pem, version)),
      await startAgent(version),
      `h2c://127.0.0.1:${await serve(createHttp2Server(version))}`,
    ];
    const tap = await startTap(upstreams, [...listening, ...trusting]);
    const agreed = await Promise.all(tap.ports.map((port) => handshake(port, { ALPNProtocols: ['h2', 'http/1.1'] })));
    expect(agreed.map(({ protocol }) => protocol)).toEqual(['h2', 'http/1.1', 'http/1.1', 'h2']);
    for (const url of [tap.urls[0], tap.urls[3]]) {
      const session = connectHttp2(url, { ca: agent.pem.ca });
      expect(await readText(session.request())).toBe('2.0');
      session.close();
    }
  });

  test('a failed handshake with the upstream is a 502 and a finding that names the cause', async () => {
    const upstreams = [
      await secure(createHttpsServer(stranger.pem, completing)),
      await secure(createHttpsServer(authority.issue('misnamed', 'DNS:other.example').pem, completing)),
      await mutualAgent(),
      `https://127.0.0.1:${await startAgent()}`,
    ];
    const tap = await startTap(upstreams, trusting);
    for (const url of tap.urls) expect((await call(url)).status).toBe(502);
    const causes = [
      /SELF_SIGNED|UNABLE_TO/,
      /ALTNAME_INVALID/,
      /CERTIFICATE_REQUIRED/,
      /WRONG_VERSION_NUMBER|PACKET_LENGTH/,
    ];
    expect(await findingTexts(tap, 4)).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    expect((await call((await startTap([upstreams[0]], ['--insecure'])).url)).status).toBe(200);
  });

  test('certificates reload when they change, and a bad file leaves the old ones in use', async () => {
    const [before, after] = [authority.issue('before'), authority.issue('after')];
    const tap = await startTap([await startAgent()], ['--tls-cert', before.cert, '--tls-key', before.key]);
    writeFileSync(before.cert, 'half-written');
    await tap.waitFor(({ event, level }) => event === 'certificates' && level === 'warning');
    expect((await handshake(tap.port)).name).toBe('before');
    for (const part of ['cert', 'key']) copyFileSync(after[part], before[part]);
    await tap.waitFor(({ event, level }) => event === 'certificates' && level === 'info');
    expect((await handshake(tap.port)).name).toBe('after');
  });

  test('a caller that offers only HTTP/1.0 is served', async () => {
    const tap = await startTap([await startAgent()], listening);
    expect((await handshake(tap.port, { ALPNProtocols: ['http/1.0'] })).protocol).toBe('http/1.0');
  });

  test('a caller that resets right behind its handshake is let go', async () => {
    const agentSide = createNetServer({ allowHalfOpen: true });
    const tap = await startTap([await serve(agentSide)], [...listening, '--grace', '1h']);
    const raw = await dial(tap.port);
    let flights = 0;
    // The tap finds the caller's last flight and the reset together, and fails to send its session tickets.
    const wire = new Duplex({
      read() {},
      write(bytes, _encoding, done) {
        if (++flights === 2) tap.child.kill('SIGSTOP');
        raw.write(bytes, done);
      },
    });
    raw.on('data', (bytes) => wire.push(bytes));
    const socket = connect({ socket: wire, ca: agent.pem.ca, servername: 'localhost' }).on('error', () => {});
    await once(socket, 'secureConnect');
    await new Promise((written) => socket.write('GET / HTTP/1.1\r\n\r\n', written));
    await once(raw.resetAndDestroy(), 'close');
    tap.child.kill('SIGCONT');
    const [upstream] = await once(agentSide, 'connection');
    upstream.resume().write('HTTP/1.1 200 OK\r\n\r\nnever ending');
    expect((await tap.waitFor(({ type }) => type === 'response')).ended).toBe('client-closed');
    expect(await tap.stop()).toBe(0);
  });

  function saved(text) {
    const file = join(tempFolder(), 'saved.pem');
    writeFileSync(file, text);
    return file;
  }

  test('PEM is read on one line, and with escaped line ends', async () => {
    const cert = saved(`${own.pem.cert}${own.pem.ca}`.replaceAll('\n', ' '));
    const key = saved(String(own.pem.key).replaceAll('\n', '\\n'));
    const tap = await startTap([await startAgent()], ['--tls-cert', cert, '--tls-key', key]);
    expect((await handshake(tap.port)).name).toBe('tap');
  });

  test.each([
    ['is empty', '', 'no BEGIN'],
    [
      'is of another type',
      generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }),
      'not the key',
    ],
  ])('a key that %s is refused', async (_, text, message) => {
    const { code, stdout } = await run(['tap', '0=9', '--tls-cert', own.cert, '--tls-key', saved(text)], {
      cwd: tempFolder(),
    });
    expect([code, JSON.parse(stdout).message]).toEqual([1, expect.stringContaining(message)]);
  });

  test('the client certificate is not lent to strangers', async () => {
    const { code, stdout } = await run(['tap', `0.0.0.0:0=${await mutualAgent()}`, ...listening, ...presenting], {
      cwd: tempFolder(),
    });
    expect([code, JSON.parse(stdout).message]).toEqual([2, expect.stringContaining('--client-ca')]);
  });
});
