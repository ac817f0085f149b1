import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assemble } from '../../collector/intents/assemble.ts';
import { grpcMethod } from '../../collector/protocols/a2a/grpc.ts';
import { OPERATIONS } from '../../collector/protocols/a2a/operations.ts';
import { SPELLING } from '../../collector/protocols/a2a/payloads.ts';
import { openCapture } from '../support/capture.ts';
import * as a2a from './traffic.ts';

const { card, card03, endpoint, fetchCard, informal, json, JSON_TYPE, message, message03, result, rpc, task, V1 } = a2a;

async function recordsOf(request, response = json({})) {
  const tap = openCapture();
  tap.exchange(request, response);
  return tap.records();
}

test('clean 1.0 JSON is neither translated nor copied', () => {
  const params = { message: message({ parts: [{ data: { kind: 'x', task_id: 1 } }] }), configuration: {} };
  const answer = { task: task('completed', { artifacts: [a2a.artifact('x')], history: [message()] }) };
  expect(SPELLING.request(OPERATIONS.send, params, false)).toBe(params);
  expect(SPELLING.answers.work(answer)).toBe(answer);
});

describe('parts', () => {
  const file = { raw: 'AAEC', filename: 'a.bin', mediaType: 'x/y' };
  const link = { url: 'https://files.test/a' };
  const data = { data: { data: 1 } };
  const unnamed = { ...file, filename: undefined };
  const older = (tag) => [
    { [tag]: 'file', file: { bytes: 'AAEC', name: 'a.bin', mimeType: 'x/y' } },
    { [tag]: 'file', file: { uri: link.url } },
    { [tag]: 'data', ...data },
  ];
  const content = [{ file: { fileWithBytes: 'AAEC', mimeType: 'x/y' } }, { file: { fileWithUri: link.url } }, { data }];
  const proto03 = { message: message({ parts: undefined, content }) };
  const grpc = (path, body) => ({
    grpc: true,
    path,
    headers: V1,
    body: grpcMethod(path).encodeRequest(JSON.parse(JSON.stringify(body))),
  });
  const loose = [{ kind: 'file', mimeType: 'x/y', fileName: 'a.bin', data: 'AAEC' }, ...older('kind').slice(1)];

  test.each([
    ['0.1', file, rpc('tasks/send', { id: 't1', message: { role: 'user', parts: older('type') } })],
    ['0.3', file, rpc('message/send', { message: message03({ parts: older('kind') }) })],
    ['0.3', unnamed, { path: '/v1/message:send', body: proto03 }],
    ['0.3', unnamed, grpc('/a2a.v1.A2AService/SendMessage', proto03)],
    ['1.0', file, grpc('/lf.a2a.v1.A2AService/SendMessage', { message: message({ parts: [file, link, data] }) })],
    ['1.0', file, { path: '/v1/message:send', headers: V1, body: { message: message({ parts: [file, link, data] }) } }],
    ['informal', file, informal({ message: { role: 'user', parts: loose } })],
  ])('of %s have one spelling (%#)', async (version, first, request) => {
    const [record] = await recordsOf(request);
    expect(record).toMatchObject({ version, method: 'SendMessage', state: 'submitted' });
    expect(record.payload.message.role).toBe('ROLE_USER');
    expect(record.payload.message.parts).toEqual([first, link, data]);
  });
});

test('a 0.1 stream is joined by its own task id, and its artifacts by index', async () => {
  const tap = openCapture();
  const piece = (text, fields) => ({ id: 't1', artifact: { parts: [{ type: 'text', text }], ...fields } });
  const params = { id: 't1', sessionId: 's1', message: { role: 'user', parts: [{ type: 'text', text: 'hi' }] } };
  a2a
    .openStream(tap, rpc('tasks/sendSubscribe', params))
    .emit(
      { id: 't1', status: { state: 'working' }, final: false },
      piece('one ', { index: 0 }),
      piece('!', { index: 1 }),
    )
    .emit(piece('two', { index: 0, append: true }), { id: 't1', status: { state: 'completed' }, final: true })
    .end();
  tap.exchange(rpc('tasks/get', { id: 't1' }), result({ id: 't1', sessionId: 's1', status: { state: 'completed' } }));

  expect(tap.intents()).toMatchObject([{ intentId: 't1', contextId: 's1', state: 'completed', findings: [] }]);
  expect(new Set(tap.records().map(({ version }) => version))).toEqual(new Set(['0.1']));
  expect(assemble(tap.records()).text).toBe('one two!');
});

test('the informal dialect is followed through send, heartbeat, poll and stream', async () => {
  const tap = openCapture();
  const path = '/a2a/task/t1';
  tap.exchange(informal(), json({ taskId: 't1', state: 'SUBMITTED' }));
  tap.exchange({ method: 'PATCH', path, body: { last_active_at: '2027-01-02T12:00:00Z' } }, { status: 204 });
  tap.exchange({ method: 'GET', path }, json({ status: { state: 'input_required' }, required_inputs: ['city'] }));
  const done = { status: 'Completed', artifacts: [{ artifactId: 'a', parts: [{ kind: 'text', text: 'done' }] }] };
  tap.exchange({ method: 'GET', path: `${path}/stream` }, { headers: a2a.SSE_TYPE, body: `${a2a.sse(done)}\n` });

  const requests = tap.records().filter(({ type }) => type === 'request');
  expect(requests.map(({ method }) => method)).toEqual(['SendMessage', 'Heartbeat', 'GetTask', 'SubscribeToTask']);
  expect(tap.records().flatMap(({ state }) => state ?? [])).toEqual([
    'submitted',
    'submitted',
    'input-required',
    'completed',
  ]);
  expect(tap.intents()).toMatchObject([{ intentId: 't1', version: 'informal', findings: [] }]);
  expect(assemble(tap.records()).text).toBe('done');
});

test('a mere acknowledgement does not complete an informal task', async () => {
  const [, answer] = await recordsOf(informal(), json({ message: 'accepted' }));
  expect(answer.state).not.toBe('completed');
});

test('an informal task may be named by X-Task-ID alone', async () => {
  const [, answer] = await recordsOf(
    informal({ taskId: undefined }),
    json({ state: 'working' }, 200, { 'X-Task-ID': 'k9' }),
  );
  expect(answer).toMatchObject({ intentId: 'k9', state: 'working' });
});

describe('push configs', () => {
  const hook = { id: 'p1', url: 'https://hooks.test/a' };
  const older = { ...hook, authentication: { schemes: ['Bearer'] } };
  const flat = { ...hook, taskId: 't1', authentication: { scheme: 'Bearer' } };
  const named = { name: 'tasks/t1/pushNotificationConfigs/p1', pushNotificationConfig: older };

  test.each([
    rpc('CreateTaskPushNotificationConfig', flat),
    rpc('tasks/pushNotificationConfig/set', { taskId: 't1', pushNotificationConfig: older }),
    rpc('tasks/pushNotification/set', { id: 't1', pushNotificationConfig: older }),
    { path: '/v1/tasks/t1/pushNotificationConfigs', body: { parent: 'tasks/t1', configId: 'p1', config: named } },
  ])('are flat in every dialect (%#)', async (request) => {
    const [record] = await recordsOf(request);
    expect(record).toMatchObject({ method: 'CreateTaskPushNotificationConfig', intentId: 't1' });
    expect(record.payload).toEqual(flat);
  });

  test.each([
    rpc('DeleteTaskPushNotificationConfig', { taskId: 't1', id: 'p1' }),
    rpc('tasks/pushNotificationConfig/delete', { id: 't1', pushNotificationConfigId: 'p1' }),
    { method: 'DELETE', path: '/tasks/t1/pushNotificationConfigs/p1' },
  ])('are named by task and id (%#)', async (request) => {
    expect((await recordsOf(request))[0].payload).toEqual({ taskId: 't1', id: 'p1' });
  });

  test('keep their token out of a gRPC record', async () => {
    const tap = openCapture();
    const path = '/a2a.v1.A2AService/CreateTaskPushNotificationConfig';
    const config = { pushNotificationConfig: { ...hook, token: 'hush-hush-hush' } };
    tap.exchange({ grpc: true, path, body: grpcMethod(path).encodeRequest({ parent: 'tasks/t1', config }) });
    const [{ record, raw }] = tap.entries();
    expect(record.payload.token).toMatch(/^\[masked-/);
    expect(raw).toBeUndefined();
  });
});

test.each([
  ['1.0', a2a.update('completed')],
  ['0.3', a2a.task03('completed')],
])('a push notification of %s finishes its task', async (version, body) => {
  const tap = openCapture();
  a2a.send(tap, 'working');
  tap.exchange(
    { path: '/hook', headers: JSON_TYPE, body },
    { body: 'OK' },
    { upstream: 'http://hooks.test', direction: 'outbound' },
  );
  expect(tap.records()[2]).toMatchObject({ method: 'PushNotification', version });
  expect(tap.intents()).toMatchObject([{ intentId: 't1', state: 'completed', findings: [] }]);
});

describe('cards', () => {
  test('are shown in 1.0 spelling', async () => {
    const tap = openCapture();
    const securitySchemes = { key: { type: 'apiKey', in: 'header', name: 'X-Desk' } };
    fetchCard(tap, card03({ securitySchemes, security: [{ key: [] }], supportsAuthenticatedExtendedCard: true }));
    expect(tap.records()[1].payload).toEqual(
      card({
        supportedInterfaces: [endpoint({ protocolVersion: '0.3' })],
        capabilities: { ...card().capabilities, extendedAgentCard: true },
        securitySchemes: { key: { apiKeySecurityScheme: { location: 'header', name: 'X-Desk' } } },
        securityRequirements: [{ schemes: { key: { list: [] } } }],
      }),
    );
    tap.exchange(rpc('message/send', { message: message03() }, { 'X-Desk': 'open sesame' }));
    expect(JSON.stringify(tap.records())).not.toContain('sesame');
  });

  test('tell 0.2 from 0.3', async () => {
    const tap = openCapture();
    fetchCard(tap, card03({ protocolVersion: '0.2.5' }), { path: '/.well-known/agent.json' });
    tap.exchange(rpc('message/send', { message: message03() }));
    expect(tap.records()[2].version).toBe('0.2');
  });

  test.each([
    ['a remote agent that advertises localhost', 'http://far.test:9000', []],
    ['a neighbour that has copied its URL', 'http://127.0.0.1:9005', [card()]],
  ])('do not lend a name from %s', async (_, upstream, ownCards) => {
    const tap = openCapture();
    for (const own of ownCards) fetchCard(tap, own);
    fetchCard(tap, card({ name: 'Other' }), { upstream });
    tap.exchange(a2a.sendRequest());
    expect(tap.records().at(-2).to).toBe(ownCards[0]?.name ?? '127.0.0.1:9000');
  });

  test('name each agent of a host by its path, on all of its ports', async () => {
    const tap = openCapture();
    for (const [name, port] of [
      ['a', 9001],
      ['b', 9002],
    ]) {
      const supportedInterfaces = [
        endpoint({ url: `https://public.test/${name}/rpc` }),
        endpoint({ url: `localhost:${port}` }),
      ];
      fetchCard(tap, card({ name, supportedInterfaces }), { path: `/${name}/.well-known/agent-card.json` });
    }
    for (const path of ['/a/rpc', '/b/rpc', '/c/rpc']) tap.exchange({ ...a2a.sendRequest(), path });
    tap.exchange(a2a.sendRequest(), {}, { upstream: 'http://127.0.0.1:9002' });
    const sends = tap.records().filter(({ method }) => method === 'SendMessage');
    expect(sends.map(({ type, from, to }) => (type === 'request' ? to : from)).join()).toBe(
      'a,a,b,b,127.0.0.1:9000,127.0.0.1:9000,b,b',
    );
  });
});

test.each([
  [{ path: '/message:send', body: '{"message": ' }, 'SendMessage'],
  [{ body: '{"jsonrpc":"2.0","method":"message/send","params":{' }, 'SendMessage'],
  [{ body: "{'jsonrpc': '2.0'" }, 'Unknown'],
  [{ headers: V1, body: 'hello' }, 'Unknown'],
  [{ path: '/a2a', body: 'hello' }, 'SendMessage'],
  [{ grpc: true, path: '/lf.a2a.v1.A2AService/GetTask', body: Buffer.from([0x12, 0x7f, 1]) }, 'GetTask'],
])('a malformed A2A request is kept and labelled (%#)', async (request, method) => {
  const tap = openCapture();
  tap.exchange(request, { status: 400 });
  const [{ record, raw }] = tap.entries();
  expect(record).toMatchObject({ protocol: 'a2a', method, unreadable: expect.stringContaining('not valid') });
  expect(Buffer.from(raw)).toEqual(Buffer.from(request.body));
});

test.each([
  { body: { jsonrpc: '2.0', id: 1, method: 'eth_blockNumber' } },
  { body: '{"jsonrpc":"2.0","method":"eth_call","params":[' },
  { method: 'GET', path: '/v1/tasks/7' },
  { method: 'GET', path: '/tasks' },
  { method: 'GET', path: '/.well-known/agents.json' },
  { path: '/api/chat', body: { id: 'x', message: { role: 'user', parts: [{ type: 'text', text: 'hi' }] } } },
  { path: '/jobs', body: { id: '7', status: 'completed' } },
  { grpc: true, path: '/grpc.health.v1.Health/Check', body: '' },
])('other traffic is left alone (%#)', async (request) => {
  expect((await recordsOf(request))[0].protocol).toBe('other');
});

test('a field of any wrong type costs no record, and trips no rule', async () => {
  const tap = openCapture();
  const history = [message({ parts: [{ raw: 'AA==' }, { data: {} }, { file: { bytes: 'AA==' } }] })];
  const whole = task('failed', {
    status: a2a.status('failed', { message: message() }),
    artifacts: [a2a.artifact('x')],
    history,
  });
  const configuration = {
    taskPushNotificationConfig: { url: 'http://hooks.test', authentication: { schemes: ['a'] } },
  };
  const secured = card({
    securityRequirements: [{ schemes: { a: { list: ['b'] } } }],
    securitySchemes: { a: { type: 'http' } },
    signatures: [{}],
  });
  const sample = {
    card: secured,
    params: { message: message({ taskId: 't1', contextId: 'c1' }), configuration },
    events: [{ task: whole }, a2a.chunk('y', { append: true }), a2a.update('completed', { timestamp: '' })],
    error: { code: 1, data: [{}] },
  };
  const pathsIn = (value) =>
    typeof value === 'object'
      ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((rest) => [key, ...rest])])
      : [];
  const oddValue = fc.constantFrom(null, 0, true, '', 'x', [], [null], [[]], {}, { toString: 1, valueOf: 1 });
  const methods = fc.constantFrom('SendStreamingMessage', 'message/stream', 'tasks/sendSubscribe');
  const paths = fc.constantFrom(...pathsIn(sample).filter((path) => path.join() !== 'events'));

  await fc.assert(
    fc.property(paths, oddValue, methods, (path, value, method) => {
      const spoiled = structuredClone(sample);
      path.slice(0, -1).reduce((holder, key) => holder[key], spoiled)[path.at(-1)] = value;
      fetchCard(tap, spoiled.card);
      a2a
        .openStream(tap, rpc(method, spoiled.params))
        .emit(...spoiled.events.filter((event) => typeof event === 'object'))
        .end();
      tap.exchange(rpc('ListTasks', spoiled.params), result({ tasks: [spoiled.events[0]?.task] }));
      tap.exchange({ path: '/hook', body: spoiled.events[0] });
      tap.exchange(informal(spoiled.params), json(spoiled.events[0]?.task));
      tap.exchange(rpc('GetTask', { id: 't1' }), json({ jsonrpc: '2.0', id: 1, error: spoiled.error }, 401));
      const records = tap.capture.flush().entries.map(({ record }) => record);
      expect(
        records.filter(({ type, unreadable }) => type === 'gap' || /^(?!not valid)/.test(unreadable ?? 'not valid')),
      ).toEqual([]);
      expect(['string', 'undefined']).toContain(typeof assemble(records).text);
    }),
    { numRuns: 300 },
  );
});
