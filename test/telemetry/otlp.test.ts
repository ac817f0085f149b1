import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { otlpEndpoint } from '../../collector/outputs/otlp/endpoint.ts';
import { createOtlpSink } from '../../collector/outputs/otlp/sink.ts';
import { openCapture } from '../support/capture.ts';
import { freePort, startTap } from '../support/cli.ts';
import { connectMcp, startMcpServer } from '../support/mcp.ts';
import { startOtlpReceiver } from '../support/otlp.ts';
import { collect, connect, startAgent } from '../support/sdk.ts';

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const PARENT = '00f067aa0ba902b7';

describe('through a tap', () => {
  let receiver, spans, task, streamed, failed;
  const spanOf = (name, taskId) =>
    spans.find((span) => span.name === name && span.attributes['a2a.task.id'] === taskId);

  beforeAll(async () => {
    const [agent, tools] = await Promise.all([startAgent(), startMcpServer('sse')]);
    receiver = await startOtlpReceiver();
    const env = {
      OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url,
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=blue',
      OTEL_SERVICE_NAME: 'shop',
      OTEL_RESOURCE_ATTRIBUTES: 'k8s.namespace.name=prod',
    };
    const tap = await startTap([agent.port, agent.grpcPort, tools.port], ['--source', 'shop-0'], { env });
    const client = await connect(tap.url);
    const traced = await connect(tap.url, { binding: 'grpc', headers: { traceparent: `00-${TRACE}-${PARENT}-01` } });
    task = await client.send('confidential order', { messageId: 'message-0123456789' });
    await client.get(task.taskId);
    await client.get('nope').catch(() => {});
    [streamed] = await collect(client.stream('stream confidential words'));
    failed = await traced.send('fail');
    const mcp = await connectMcp(tap.urls[2], 'sse');
    await mcp.callTool({ name: 'forecast', arguments: { city: 'confidential' } });
    await mcp.callTool({ name: 'broken' });
    await mcp.close();
    await Promise.all([agent.close(), tools.close()]);
    await tap.stop();
    spans = receiver.spans();
  });

  afterAll(() => receiver.close());

  test('the standard variables name the endpoint, its headers and the service', () => {
    expect(receiver.requests[0]).toMatchObject({ path: '/v1/traces', headers: { 'x-team': 'blue' } });
    const resource = { 'service.name': 'shop', 'k8s.namespace.name': 'prod', 'service.instance.id': 'shop-0' };
    expect(spans[0].resource).toMatchObject(resource);
  });

  test('a call is a span by the A2A conventions', () => {
    const span = spanOf('SendMessage', task.taskId);
    expect(span).toMatchObject({ kind: 'server', failed: false, parentSpanId: '' });
    expect(span.durationMs).toBeGreaterThan(0);
    expect(span.attributes).toMatchObject({
      'a2a.method.name': 'SendMessage',
      'a2a.message.id': 'message-0123456789',
      'a2a.task.state': 'TASK_STATE_COMPLETED',
      'a2a.protocol.version': '1.0',
      'gen_ai.conversation.id': task.contextId,
      'gen_ai.agent.name': 'Test agent',
      'gen_ai.agent.version': '1.0.0',
      'server.address': '127.0.0.1',
      'client.address': '127.0.0.1',
    });
  });

  test("without a traceparent, a task's calls share a trace of their own", () => {
    const { traceId } = spanOf('SendMessage', task.taskId);
    expect(spans.filter((span) => span.traceId === traceId).map(({ name }) => name)).toEqual([
      'SendMessage',
      'GetTask',
    ]);
  });

  test('a stream has its states as events, and not as the one state of the conventions', () => {
    const { attributes, events } = spanOf('SendStreamingMessage', streamed.taskId);
    expect(events.map(({ state }) => state)).toEqual(['submitted', 'working', 'completed']);
    expect(attributes).not.toHaveProperty(['a2a.task.state']);
    expect(attributes['a2a_debugger.intent.state']).toBe('completed');
  });

  test('an error inside HTTP 200 is an error, with its reason', () => {
    const attributes = { 'error.type': 'TASK_NOT_FOUND', 'http.response.status_code': 200 };
    expect(spanOf('GetTask', 'nope')).toMatchObject({ failed: true, attributes });
  });

  test("a failed task is an error too, under its caller's span, and gRPC keeps its name", () => {
    const span = spanOf('lf.a2a.v1.A2AService/SendMessage', failed.taskId);
    expect(span).toMatchObject({ traceId: TRACE, parentSpanId: PARENT, failed: true });
    expect(span.attributes).toMatchObject({ 'error.type': 'TASK_STATE_FAILED', 'rpc.status_code': 'OK' });
  });

  test('findings are events', () => {
    const events = spans.flatMap((span) => span.events).filter(({ name }) => name === 'a2a_debugger.finding');
    expect(events[0]).toMatchObject({ code: expect.any(String), hint: expect.any(String) });
  });

  test('an MCP call lasts until its answer, which comes on another exchange', () => {
    const calls = spans.filter(({ name }) => name.startsWith('tools/call'));
    expect(calls).toMatchObject([
      {
        name: 'tools/call forecast',
        attributes: { 'gen_ai.tool.name': 'forecast', 'a2a_debugger.intent.state': 'completed' },
      },
      { name: 'tools/call broken', failed: true, attributes: { 'error.type': 'tool_error' } },
    ]);
  });

  test('no payload is sent', () => {
    expect(receiver.requests.map(({ body }) => body).join('')).not.toMatch(/confidential|The radar refused/);
  });
});

const send = (messageId, text = 'hello') => ({
  headers: { 'a2a-version': '1.0' },
  body: {
    jsonrpc: '2.0',
    id: 1,
    method: 'SendMessage',
    params: { message: { messageId, role: 'ROLE_USER', parts: [{ text }] } },
  },
});
const reply = {
  body: { jsonrpc: '2.0', id: 1, result: { message: { messageId: 'r', role: 'ROLE_AGENT', parts: [{ text: 'hi' }] } } },
};

async function exportOnce(entries, options = {}) {
  const receiver = await startOtlpReceiver();
  const sink = createOtlpSink({ url: receiver.url.replace('//', '//ann:p%40ss@'), report: () => {}, ...options });
  sink.write(entries);
  await sink.close();
  receiver.close();
  return receiver;
}

test('payloads are sent on request, cut to a bound, and a password in the URL becomes a header', async () => {
  const capture = openCapture();
  capture.exchange(send('m1', 'x'.repeat(100_000)), reply);
  const receiver = await exportOnce(capture.entries(), { payloads: true });
  const [{ attributes }] = receiver.spans();
  expect(attributes['a2a_debugger.request.payload']).toMatch(/"text":"x{8000,8192}…$/);
  expect(attributes['a2a_debugger.answer.payload']).toContain('"hi"');
  expect(attributes).not.toHaveProperty(['a2a.task.id']);
  expect(receiver.requests[0].headers.authorization).toBe(`Basic ${btoa('ann:p@ss')}`);
});

test('a call made during one inbound intent links to it as a guess, and an open call is sent at the end', async () => {
  const capture = openCapture();
  capture.begin(send('inbound'));
  capture.exchange(send('outbound'), reply, { direction: 'outbound', upstream: 'http://other' });
  const [outbound, inbound] = (await exportOnce(capture.entries())).spans();
  expect(outbound).toMatchObject({
    kind: 'client',
    links: [{ spanId: inbound.spanId, 'a2a_debugger.link.guess': true }],
  });
  expect(inbound.attributes['a2a_debugger.ended']).toBe('capture-ended');
});

test('OTEL_TRACES_SAMPLER samples', async () => {
  const capture = openCapture();
  for (let n = 0; n < 200; n++) capture.exchange(send(`m${n}`), reply);
  vi.stubEnv('OTEL_TRACES_SAMPLER', 'traceidratio').stubEnv('OTEL_TRACES_SAMPLER_ARG', '0.25');
  const { length } = (await exportOnce(capture.entries())).spans();
  vi.unstubAllEnvs();
  expect(length).toBeGreaterThan(20);
  expect(length).toBeLessThan(80);
});

describe('the OTEL_* variables', () => {
  afterEach(() => vi.unstubAllEnvs());

  async function exportWith(variables) {
    const capture = openCapture();
    for (const [id, flags] of [['sampled', '01'], ['unsampled', '00'], ['root']]) {
      const call = send(id);
      const headers = { ...call.headers, ...(flags && { traceparent: `00-${TRACE}-${PARENT}-${flags}` }) };
      capture.exchange({ ...call, headers }, reply);
    }
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`OTEL_${name}`, value);
    const warnings = [];
    const receiver = await exportOnce(capture.entries(), { report: (_, message) => warnings.push(message) });
    const ids = receiver.spans().map(({ attributes }) => attributes['a2a.message.id']);
    return { ids: ids.sort(), warnings, requests: receiver.requests.length };
  }

  test.each([
    [{}, ['root', 'sampled']],
    [{ TRACES_SAMPLER: 'always_on' }, ['root', 'sampled', 'unsampled']],
    [{ TRACES_SAMPLER: 'always_off' }, []],
    [{ TRACES_SAMPLER: ' ParentBased_Always_Off ' }, ['sampled']],
    [{ TRACES_SAMPLER: 'parentbased_traceidratio', TRACES_SAMPLER_ARG: '0' }, ['sampled']],
    [{ ATTRIBUTE_VALUE_LENGTH_LIMIT: '2' }, ['ro', 'sa']],
    [{ ATTRIBUTE_VALUE_LENGTH_LIMIT: '2', SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT: '3' }, ['roo', 'sam']],
  ])('%o send %o', async (variables, ids) => {
    expect(await exportWith(variables)).toMatchObject({ ids, warnings: [] });
  });

  test('set the size of a batch', async () => {
    expect(await exportWith({ BSP_MAX_EXPORT_BATCH_SIZE: '1' })).toMatchObject({ requests: 2 });
  });

  test.each([
    ['TRACES_SAMPLER', 'xray'],
    ['TRACES_SAMPLER_ARG', '25'],
    ['BSP_MAX_EXPORT_BATCH_SIZE', '0'],
    ['BSP_SCHEDULE_DELAY', '5s'],
    ['BSP_EXPORT_TIMEOUT', 'Infinity'],
  ])('name a bad %s, and go on without it', async (name, value) => {
    expect(await exportWith({ TRACES_SAMPLER: 'parentbased_traceidratio', [name]: value })).toMatchObject({
      ids: ['root', 'sampled'],
      warnings: [expect.stringContaining(`OTEL_${name} is ignored. Set it to `)],
    });
  });
});

describe('a dead endpoint', () => {
  test('that never answers holds a bounded queue, and every lost span is counted', async () => {
    vi.stubEnv('OTEL_BSP_MAX_QUEUE_SIZE', '600');
    const receiver = await startOtlpReceiver({ answers: false });
    const capture = openCapture();
    for (let n = 0; n < 2000; n++) capture.exchange(send(`m${n}`), reply);
    const reports = [];
    const sink = createOtlpSink({ url: receiver.url, payloads: false, report: (_, message) => reports.push(message) });
    sink.write(capture.entries());
    await sink.close();
    receiver.close();
    vi.unstubAllEnvs();
    // Closing sends all that was kept.
    expect(receiver.spans()).toHaveLength(600);
    expect(reports).toEqual([expect.stringContaining('queue is full'), expect.stringContaining(': 2000 (')]);
  });

  test('that refuses is reported without its password, and traffic passes', async () => {
    const agent = await startAgent();
    const url = `http://ann:hunter2@127.0.0.1:${await freePort()}`;
    const env = { OTEL_BSP_SCHEDULE_DELAY: '1', OTEL_EXPORTER_OTLP_TIMEOUT: '200' };
    const tap = await startTap([agent.port], ['--otlp', url], { env });
    expect((await (await connect(tap.url)).send('hello')).state).toBe('completed');
    expect((await tap.waitFor(({ event }) => event === 'otlp')).message).toContain('ECONNREFUSED');
    expect(await tap.stop()).toBe(0);
    expect(JSON.stringify(tap.lines)).not.toContain('hunter2');
    await agent.close();
  });
});

describe('the endpoint', () => {
  const base = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://c:4318/' };

  test.each([
    ['https://c/otel/', base, 'https://c/otel/v1/traces'],
    ['http://c/v1/traces', {}, 'http://c/v1/traces'],
    [undefined, { ...base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://d/in' }, 'http://d/in'],
    [undefined, { ...base, OTEL_SDK_DISABLED: 'true' }, undefined],
    [undefined, { ...base, OTEL_TRACES_EXPORTER: 'none' }, undefined],
    [undefined, {}, undefined],
  ])('of %s and %j is %s', (option, env, expected) =>
    expect(otlpEndpoint(option, expect.unreachable, env)).toBe(expected),
  );

  test('is refused when the option is wrong, while a variable only warns', () => {
    expect(() => otlpEndpoint('localhost:4318', expect.unreachable, {})).toThrow('such as http://localhost:4318');
    const warn = vi.fn();
    expect(otlpEndpoint(undefined, warn, { ...base, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })).toBeUndefined();
    expect(warn).toHaveBeenCalledWith(expect.stringContaining('gRPC'));
  });
});
