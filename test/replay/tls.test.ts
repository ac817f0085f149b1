import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { startTap } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { connect, startAgent } from '../support/sdk.ts';
import { openDashboard } from './support.ts';

describe.skipIf(missing(findProgram('openssl'), 'openssl'))('replaying to an agent with mutual TLS', () => {
  let plain, secure, tap, caller;

  beforeAll(async () => {
    const authority = createAuthority();
    caller = authority.issue('debugger');
    [plain, secure] = await Promise.all([startAgent(), startAgent({ tls: authority.issue('agent').pem })]);
    tap = await startTap([plain.port, plain.grpcPort]);
  });
  afterAll(() => Promise.all([plain.close(), secure.close()]));

  test.each(['jsonrpc', 'grpc'])('over %s it takes the CA and a client certificate', async (binding) => {
    const { taskId } = await (await connect(tap.url, { binding })).send('hello');
    const { intentKey } = await tap.waitFor((line) => line.intentId === taskId && line.type === 'response');
    const to = `https://localhost:${binding === 'grpc' ? secure.grpcPort : secure.port}`;
    const replayWith = (upstreamTls) => {
      const dashboard = openDashboard(tap, { allowReplayTo: [to], upstreamTls });
      onTestFinished(dashboard.close);
      return dashboard.replay({ intentKey, to });
    };

    expect((await replayWith(caller)).result.same).toBe(true);
    expect((await replayWith({ ...caller, ca: undefined })).error).toMatch(/cert|signature/i);
  });
});
