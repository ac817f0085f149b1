import { describe, expect, onTestFinished, test } from 'vitest';
import { createAuthority } from '../support/certificates.ts';
import { run, startTap } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { runSession, SESSION_METHODS } from '../support/sdk-session.ts';
import { BINDINGS, connect, FAILURE, QUESTION, SDKS, startAgent } from '../support/sdk.ts';

const captured = ({ intentId, state, text = '' }) => ({ intentId, state, text });
const seen = ({ taskId, state, text, statusText }) => ({ intentId: taskId, state, text: statusText ?? text });

/** Runs a session on each binding, knowing only the tap's address, and holds the capture against what the client saw. */
async function expectFaithfulCapture(tap, sdk, tls?) {
  const earlier = tap.lines.length;
  const sessions = [];
  // Over TLS, grpc-js cannot call an IP address.
  const url = tls ? tap.url.replace('127.0.0.1', 'localhost') : tap.url;
  for (const binding of BINDINGS) sessions.push(await runSession(await connect(url, { sdk, binding, tls })));
  expect(await tap.stop()).toBe(0);
  const lines = tap.lines.slice(earlier);

  for (const [index, binding] of BINDINGS.entries()) {
    const { reply, sent, got, streamed, asked, answered, failed, interrupted, canceled } = sessions[index];
    expect([reply.text, answered.text]).toEqual(['echo: reply héllo 上海', 'echo: Lisbon']);
    expect([asked.statusText, failed.statusText, canceled.state]).toEqual([QUESTION, FAILURE, 'canceled']);

    const records = (type) => lines.filter((line) => line.type === type && line.transport === binding);
    expect(records('request').map(({ method }) => method)).toEqual(SESSION_METHODS);
    expect(new Set(records('request').map(({ version }) => version))).toEqual(new Set([sdk === '1.3' ? '1.0' : '0.3']));
    expect(records('response')).toHaveLength(SESSION_METHODS.length);
    const answers = records('response').filter(({ method }) => method !== 'SendStreamingMessage');
    expect(answers[0].text).toBe(reply.text);
    expect(answers.slice(1).map(captured)).toEqual([sent, got, asked, answered, failed, canceled].map(seen));
    expect(records('event').map(captured)).toEqual([...streamed, ...interrupted].map(seen));
  }

  const warnings = lines.flatMap(({ findings }) => findings).filter(({ severity }) => severity !== 'info');
  expect(warnings.filter(({ code }) => code !== 'task-failed')).toEqual([]);
  const intents = (await run(['intents', '--db', tap.db])).lines;
  expect(intents.map(captured)).toEqual(sessions.flatMap((session) => session.intents));
}

test.each(SDKS)('SDK %s works through the tap on every binding, and all that it saw is captured', async (sdk) => {
  const agent = await startAgent({ sdk });
  onTestFinished(() => agent.close());
  await expectFaithfulCapture(await startTap([agent.port, agent.grpcPort]), sdk);
});

describe.skipIf(missing(findProgram('openssl'), 'openssl'))('with mutual TLS on both legs', () => {
  test.each(SDKS)('SDK %s works on every binding, and a caller with no certificate is refused', async (sdk) => {
    // With a CA for each leg, the client cannot reach the agent except through the tap.
    const [outside, inside] = [createAuthority('outside'), createAuthority('inside')];
    const [listener, caller, dialer] = [
      outside.issue('tap', 'DNS:localhost'),
      outside.issue('caller'),
      inside.issue('tap'),
    ];
    const agent = await startAgent({ sdk, tls: inside.issue('agent').pem });
    onTestFinished(() => agent.close());
    const tap = await startTap(
      [agent.url, `https://localhost:${agent.grpcPort}`],
      [
        ...['--tls-cert', listener.cert, '--tls-key', listener.key, '--client-ca', outside.ca],
        ...['--upstream-cert', dialer.cert, '--upstream-key', dialer.key, '--upstream-ca', inside.ca],
      ],
    );
    await expect(connect(`https://localhost:${tap.port}`, { sdk, tls: { ca: caller.pem.ca } })).rejects.toThrow();
    const refusal = await tap.waitFor(({ type }) => type === 'finding');
    expect(refusal.findings[0].message).toMatch(/certificate/);
    await expectFaithfulCapture(tap, sdk, caller.pem);
  });
});
