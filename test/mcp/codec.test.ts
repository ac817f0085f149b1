import { expect, test } from 'vitest';
import { openCapture } from '../support/capture.ts';

const SESSION = { 'mcp-session-id': 's1', 'mcp-protocol-version': '2025-11-25' };
const STREAM = { 'content-type': 'text/event-stream' };
const call = (id, headers = SESSION, path = '/mcp') => ({
  ...{ path, headers },
  body: { jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'forecast' } },
});
const result = (id, fields = { content: [] }) => ({ jsonrpc: '2.0', id, result: fields });
const event = (rpc) => `data: ${JSON.stringify(rpc)}\n\n`;
const listen = (path, headers) => ({ method: 'GET', path, headers: { accept: 'text/event-stream', ...headers } });
const states = (capture) => capture.intents().map(({ state }) => state);

test('an answer that comes on a resumed stream ends its call', async () => {
  const capture = openCapture();
  capture.exchange(call(1), { headers: STREAM, chunks: ['id: e1\ndata: \n\n'] });
  expect(states(capture)).toEqual(['unknown']);
  capture.now += 100;
  capture.exchange(listen('/tools', { ...SESSION, 'last-event-id': 'e1' }), {
    headers: STREAM,
    chunks: [event(result(1))],
  });
  expect(capture.intents()).toMatchObject([{ state: 'completed', durationMs: 110 }]);
  expect(capture.records().at(-1).intentId).toBeUndefined();
});

test('a client that always uses one id still has an intent for each call', async () => {
  const capture = openCapture();
  for (const headers of [SESSION, SESSION, {}, {}]) capture.exchange(call(1, headers), { body: result(1) });
  expect(new Set(capture.intents().map(({ intentId }) => intentId)).size).toBe(4);
  expect(states(capture)).toEqual(Array(4).fill('completed'));
});

test('an HTTP refusal fails the call, and its text is kept', async () => {
  const capture = openCapture();
  capture.exchange(call(1), { status: 401, body: 'Who are you?' });
  expect(capture.intents()).toMatchObject([
    { state: 'failed', error: { code: 401, message: 'HTTP 401: Who are you?' } },
  ]);
});

test('a call whose event stream closes does not stay open', async () => {
  const capture = openCapture();
  const stream = capture.begin(listen('/sse'));
  stream.respond({ headers: STREAM });
  stream.item('event: endpoint\ndata: /messages/?session_id=ab\n\n');
  capture.exchange(call(1, {}, '/messages/?session_id=ab'), { status: 202, body: 'Accepted' });
  expect(states(capture)).toEqual(['working']);
  stream.end({ outcome: 'server-closed' });
  expect(states(capture)).toEqual(['unknown']);
});

test('a result that asks for input, as in revision 2026-07-28, is not a success', async () => {
  const capture = openCapture();
  const body = result(1, { resultType: 'input_required', inputRequests: {} });
  capture.exchange(call(1, { 'mcp-protocol-version': '2026-07-28' }), { body });
  expect(states(capture)).toEqual(['input-required']);
});

test('tasks/get is MCP only where a header says so', async () => {
  const capture = openCapture();
  const body = { jsonrpc: '2.0', id: 1, method: 'tasks/get', params: { id: 't1' } };
  for (const headers of [{}, SESSION]) capture.exchange({ headers, body }, { body: result(1) });
  expect(capture.records().map(({ protocol }) => protocol)).toEqual(['a2a', 'a2a', 'mcp', 'mcp']);
});
