import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { startTap } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { connect, startAgent } from '../support/sdk.ts';
import { openDashboard } from './support.ts';

describe.skipIf(missing(findProgram('openssl'), 'openssl'))('replaying to an agent with mutual TLS', () => {
  let plain, secure, misnamed, tap, caller;

  beforeAll(async () => {
    const authority = createAuthority();
    caller = authority.issue('debugger');
    [plain, secure] = await Promise.all([startAgent(), startAgent({ tls: authority.issue('agent').pem })]);
    misnamed = await startAgent({ tls: authority.issue('misnamed', 'DNS:ip.invalid,IP:192.0.2.1').pem });
    tap = await startTap([plain.port, plain.grpcPort]);
  });
  afterAll(() => Promise.all([plain.close(), secure.close(), misnamed.close()]));

  test.each([
    ['jsonrpc', 'localhost'],
    ['jsonrpc', '127.0.0.1'],
    ['grpc', 'localhost'],
    ['grpc', '127.0.0.1'],
  ])('over %s to %s it takes the CA and a client certificate, and checks the name', async (binding, host) => {
    const { taskId } = await (await connect(tap.url, { binding })).send('hello');
    const { intentKey } = await tap.waitFor((line) => line.intentId === taskId && line.type === 'response');
    const replayWith = (upstreamTls, agent = secure) => {
      const to = `https://${host}:${binding === 'grpc' ? agent.grpcPort : agent.port}`;
      const dashboard = openDashboard(tap, { allowReplayTo: [to], upstreamTls });
      onTestFinished(dashboard.close);
      return dashboard.replay({ intentKey, to });
    };

    expect((await replayWith(caller)).result.same).toBe(true);
    expect((await replayWith({ ...caller, ca: undefined })).error).toMatch(/cert|signature/i);
    expect((await replayWith(caller, misnamed)).error).toMatch(/ALTNAME/);
  });
});
