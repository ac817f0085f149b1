import { describe, expect, test } from 'vitest';
import { assemble } from '../../collector/intents/assemble.ts';
import { grpcMethod } from '../../collector/protocols/a2a/grpc.ts';
import { openCapture } from '../support/capture.ts';
import { fixture, playRecording } from './traffic.ts';

const textOf = (tap, intentId) => assemble(tap.records().filter((record) => record.intentId === intentId)).text;
const alarms = (findings) => [
  ...new Set(findings.filter(({ severity }) => severity !== 'info').map(({ code }) => code)),
];

describe.each(['1', '0.3'].flatMap((sdk) => ['jsonrpc', 'rest', 'grpc'].map((transport) => ({ sdk, transport }))))(
  'the recording of A2A $sdk over $transport',
  ({ sdk, transport }) => {
    const exchanges = fixture(`recordings/sdk-${sdk}-${transport}`);

    test('gives the same intents as every other', async () => {
      const tap = openCapture();
      playRecording(tap, exchanges);
      const [cardRequest, card, ...records] = tap.records();

      expect(cardRequest.method).toBe('GetAgentCard');
      expect(card.payload.supportedInterfaces.map(({ protocolBinding }) => protocolBinding)).toEqual([
        'JSONRPC',
        'HTTP+JSON',
        'GRPC',
      ]);
      expect(tap.intents().map(({ intentId, state }) => [state, textOf(tap, intentId)])).toEqual([
        ['completed', 'pong'],
        ['completed', 'echo: hello ✓'],
        ['completed', 'echo: stream me ✓'],
        ['completed', 'echo: Paris ✓'],
        ['canceled', undefined],
        ['unknown', undefined],
      ]);
      const requests = records.filter(({ type }) => type === 'request');
      const name = `Echo agent (A2A ${sdk})`;
      for (const request of requests)
        expect(request).toMatchObject({ version: sdk === '1' ? '1.0' : '0.3', transport, to: name });
      expect(requests[0].payload).toEqual({
        message: { messageId: requests[0].intentId, role: 'ROLE_USER', parts: [{ text: 'ping' }] },
        configuration: {},
      });
      expect(requests.slice(-2).map(({ method, payload }) => [method, payload])).toEqual([
        ['CancelTask', { id: tap.intents()[4].intentId }],
        ['GetTask', { id: 'no-such-task' }],
      ]);
      expect(records.at(-1).error).toMatchObject({
        reason: expect.stringMatching(/NOT_FOUND$/),
        message: 'Task not found: no-such-task',
      });
    });

    test('has a finding only on the call that failed', async () => {
      const tap = openCapture();
      playRecording(tap, exchanges);
      expect(
        tap
          .records()
          .slice(0, -1)
          .flatMap(({ findings }) => findings),
      ).toEqual([]);
      expect(
        tap
          .records()
          .at(-1)
          .findings.map(({ code }) => code),
      ).toEqual(['call-failed']);
    });
  },
);

test.each(['1', '0.3'])('gRPC requests of A2A %s encode back to the bytes that the SDK sent', (sdk) => {
  for (const { request } of fixture(`recordings/sdk-${sdk}-grpc`).slice(1)) {
    const method = grpcMethod(Object.fromEntries(request.headers)[':path']);
    const bytes = Buffer.from(request.framesHex[0], 'hex').subarray(5);
    expect(method.encodeRequest(method.decodeRequest(bytes))).toEqual(bytes);
  }
});

const FAULTS = {
  'card-advertises-wildcard-address': ['card-address-unreachable'],
  'v1-method-sent-to-v03-agent': ['version-mismatch'],
  'stream-ends-while-working': ['stream-ended-early'],
  'stream-request-answered-with-json-error': ['stream-refused'],
  'append-to-unknown-artifact': ['artifact-append-unknown'],
  'message-to-completed-task': ['task-already-finished', 'call-failed'],
  'failed-task-inside-http-200': ['task-failed'],
  'v03-status-message-missing-required-fields': ['payload-invalid'],
};

test.each(fixture('cases'))('the case $name gets its result', async ({ name, exchanges, fault, task, text }) => {
  const tap = openCapture();
  for (const { request, response } of exchanges) tap.exchange(request, response);
  tap.wait(2 * 3_600_000);

  expect(alarms(tap.findings())).toEqual(fault ? FAULTS[name] : []);
  expect(tap.records().filter(({ protocol, unreadable }) => protocol !== 'a2a' || unreadable)).toEqual([]);
  if (task) expect(tap.intents()).toMatchObject([{ intentId: task.id, state: task.state }]);
  if (text) expect(textOf(tap, task.id)).toBe(text);
});
