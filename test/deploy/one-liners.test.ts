import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { freePort, jsonLines, startTap } from '../support/cli.ts';
import { INVENTORY, ORDER, peerRuns, startPeer } from '../support/peer.ts';
import { findProgram, missing } from '../support/programs.ts';
import { runSession } from '../support/sdk-session.ts';
import { connect, FAILURE, QUESTION, startAgent } from '../support/sdk.ts';

const page = readFileSync(new URL('../../docs/kubernetes.md', import.meta.url), 'utf8');
const oneLiners = Object.fromEntries([...page.matchAll(/^# (.+)\n(logs \|.+)$/gm)].map((match) => match.slice(1)));

describe.skipIf(missing(findProgram('jq') && peerRuns(), "jq and peer.py's packages"))('the jq one-liners', () => {
  let log, session, waiting, envelope, forged;

  beforeAll(async () => {
    const [agent, peer] = await Promise.all([startAgent(), startPeer()]);
    const tap = await startTap([agent.port, peer.httpPort, await freePort()], ['--keys', peer.sidecarKeys]);
    const client = await connect(tap.url);
    session = await runSession(client);
    waiting = await client.send('ask again');
    envelope = await peer.send({ http: tap.ports[1] });
    forged = await peer.send({ http: tap.ports[1], fault: 'bad-signature' });
    await fetch(tap.urls[2]);
    await Promise.all([tap.stop(), agent.close(), peer.close()]);
    log = tap.lines.map((line) => JSON.stringify(line)).join('\n');
  });

  const checks = {
    'Who asked whom for what': (output) => {
      expect(jsonLines(output)).toContainEqual(expect.objectContaining({ to: 'Test agent', asked: 'count the stock' }));
      const asked = { sku: 'ABC-123', warehouse: 'NYC' };
      expect(jsonLines(output)).toContainEqual({ from: ORDER, to: INVENTORY, method: 'Intent', asked });
    },
    'Decrypted envelopes, both ways': (output) =>
      expect(jsonLines(output).slice(0, 2)).toMatchObject([
        { type: 'request', intentId: envelope.intentId, signature: 'valid', payload: { sku: 'ABC-123' } },
        { type: 'response', intentId: envelope.intentId, signature: 'valid', payload: envelope.response },
      ]),
    'Intents that failed, and why': (output) =>
      expect(jsonLines(output)).toEqual([
        { intentId: session.failed.taskId, why: FAILURE },
        { intentId: forged.intentId, why: expect.any(String) },
      ]),
    'Warnings and errors, with what to do': (output) => expect(output).toMatch(/^[a-z-]*signature[a-z-]*: .+\. .+/m),
    'One intent, from its first request on (set ID)': (output) =>
      expect(jsonLines(output).map(({ type }) => type)).toEqual([
        'request',
        ...session.streamed.map(() => 'event'),
        'response',
      ]),
    'A streamed answer, put back together (set ID)': (output) => expect(output).toBe('echo: stream one two three'),
    'Tasks that are waiting for input': (output) =>
      expect(jsonLines(output)).toEqual([{ intentId: waiting.taskId, text: QUESTION }]),
    'The five slowest calls': (output) => {
      const durations = jsonLines(log).flatMap(({ type, durationMs }) => (type === 'response' ? [durationMs] : []));
      expect(jsonLines(output).map(({ durationMs }) => durationMs)).toEqual(
        durations.sort((a, b) => b - a).slice(0, 5),
      );
    },
    'Calls by method': (output) =>
      expect(JSON.parse(output)).toMatchObject({ SendMessage: 6, SendStreamingMessage: 2, CancelTask: 1, Intent: 2 }),
    'Envelopes that could not be read or verified': (output) =>
      expect(jsonLines(output)).toMatchObject([{ intentId: forged.intentId, from: ORDER, signature: 'invalid' }]),
    "The debugger's own troubles, and what it dropped": (output) => expect(output).toMatch(/^Cannot reach http:.*\n$/),
  };

  test('all have a check here', () => expect(Object.keys(oneLiners)).toEqual(Object.keys(checks)));

  test.each(Object.keys(checks))('%s', (title) => {
    const env = { ...process.env, ID: session.streamed[0].taskId };
    const script = `logs() { cat; }; ${oneLiners[title]}`;
    checks[title](execFileSync('sh', ['-c', script], { input: log, env, encoding: 'utf8' }));
  });
});
