import { expect, test } from 'vitest';
import { MAX_CHAIN_INTENTS } from '../../collector/intents/chains/gather.ts';
import { chainOf } from '../../collector/outputs/store/chain-lookup.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { openCapture } from '../support/capture.ts';
import { A2A_HEADERS, rpcResult } from '../support/servers.ts';

const TRACEPARENT = '00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01';
const outbound = (host) => ({ direction: 'outbound', upstream: `http://${host}` });

/** Starts a send, and returns what answers it with a task of this id. */
function send(capture, id, { fields, headers, connection } = {}) {
  const message = { messageId: `m-${id}`, role: 'ROLE_USER', parts: [{ text: id }], ...fields };
  const body = { jsonrpc: '2.0', id: 1, method: 'SendMessage', params: { message } };
  const call = capture.begin({ headers: { ...A2A_HEADERS, ...headers }, body }, connection);
  capture.now += 5;
  return () => {
    const task = { id, contextId: message.contextId ?? `c-${id}`, status: { state: 'TASK_STATE_COMPLETED' } };
    call.respond({ body: rpcResult({ task }) });
    call.end();
    capture.now += 5;
  };
}

function callTool(capture, _meta) {
  const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'forecast', _meta } };
  capture.exchange({ body }, { body: rpcResult({ content: [] }) }, outbound('tools'));
}

function chainFrom(capture, preview) {
  const { intentKey } = capture.intents().find((intent) => intent.preview === preview);
  return chainOf(new StoreReader(capture.db), intentKey);
}

const outline = (capture, preview) =>
  chainFrom(capture, preview).nodes.map(({ intent, evidence }) =>
    [intent.preview, ...evidence.map(({ kind }) => kind)].join(' '),
  );

test('a tool call is inside the one intent that was open, from either end', async () => {
  const capture = openCapture({ source: 'pod "1" *' });
  const answer = send(capture, 'a (OR) "b"');
  callTool(capture);
  answer();
  for (const from of ['forecast', 'a (OR) "b"'])
    expect(outline(capture, from)).toEqual(['a (OR) "b"', 'forecast timing']);
});

test('with two open it is linked to neither, unless its _meta carries a trace', async () => {
  for (const [meta, expected] of [
    [undefined, ['a']],
    [{ traceparent: TRACEPARENT }, ['a', 'forecast traceparent']],
  ]) {
    const capture = openCapture();
    const answers = [send(capture, 'a', { headers: { traceparent: TRACEPARENT } }), send(capture, 'b')];
    callTool(capture, meta);
    answers.forEach((answer) => answer());
    expect(outline(capture, 'a')).toEqual(expected);
    expect(outline(capture, 'b')).toEqual(['b']);
  }
});

test('references and a context are followed both ways, through a long conversation', async () => {
  const capture = openCapture();
  const fields = { contextId: 'talk' };
  for (let turn = 0; turn < MAX_CHAIN_INTENTS + 50; turn++) send(capture, `turn${turn}`, { fields })();
  const answers = [send(capture, 'a', { fields }), send(capture, 'busy')];
  send(capture, 'b', { fields, connection: outbound('b') })();
  send(capture, 'c', { fields: { referenceTaskIds: ['b'] }, connection: outbound('c') })();
  answers.forEach((answer) => answer());
  for (const from of ['a', 'b', 'c']) expect(outline(capture, from)).toEqual(['a', 'b context', 'c reference']);
  expect(chainFrom(capture, 'a').truncated).toBe(false);
});

test('a chain past the limit says that it is cut', async () => {
  const capture = openCapture();
  const headers = { traceparent: TRACEPARENT };
  const answer = send(capture, 'root', { headers });
  for (let n = 0; n < MAX_CHAIN_INTENTS + 50; n++) send(capture, `t${n}`, { headers, connection: outbound('b') })();
  answer();
  const { nodes, truncated } = chainFrom(capture, `t${MAX_CHAIN_INTENTS + 40}`);
  expect([nodes.length, nodes[0].intent.intentId, truncated]).toEqual([MAX_CHAIN_INTENTS, 'root', true]);
});
