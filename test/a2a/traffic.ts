import { readFileSync } from 'node:fs';

export const fixture = (name) =>
  JSON.parse(readFileSync(new URL(`../fixtures/a2a/${name}.json`, import.meta.url), 'utf8'));

export const JSON_TYPE = { 'content-type': 'application/json' };
export const SSE_TYPE = { 'content-type': 'text/event-stream' };
export const V1 = { ...JSON_TYPE, 'a2a-version': '1.0' };

export const message = (fields = {}) => ({ messageId: 'm1', role: 'ROLE_USER', parts: [{ text: 'hi' }], ...fields });
export const message03 = (fields = {}) =>
  message({ kind: 'message', role: 'user', parts: [{ kind: 'text', text: 'hi' }], ...fields });
export const status = (state, fields = {}) => ({
  state: `TASK_STATE_${state.toUpperCase().replace('-', '_')}`,
  ...fields,
});
export const task = (state, fields = {}) => ({ id: 't1', contextId: 'c1', status: status(state), ...fields });
export const task03 = (state, fields = {}) => task(state, { kind: 'task', status: { state }, ...fields });
export const artifact = (text, artifactId = 'a') => ({ artifactId, parts: [{ text }] });
export const update = (state, fields) => ({
  statusUpdate: { taskId: 't1', contextId: 'c1', status: status(state, fields) },
});
export const chunk = (text, { artifactId, ...flags } = {}) => ({
  artifactUpdate: { taskId: 't1', contextId: 'c1', artifact: artifact(text, artifactId), ...flags },
});

export const card = (fields = {}) => ({
  name: 'Desk',
  description: 'Answers questions.',
  version: '1.0.0',
  capabilities: { streaming: true, pushNotifications: true },
  defaultInputModes: ['text/plain'],
  defaultOutputModes: ['text/plain'],
  skills: [{ id: 'ask', name: 'Ask', description: 'Answers.', tags: ['desk'] }],
  supportedInterfaces: [endpoint()],
  ...fields,
});
export const endpoint = (fields = {}) => ({
  url: 'http://127.0.0.1:9000/',
  protocolBinding: 'JSONRPC',
  protocolVersion: '1.0',
  ...fields,
});
export const card03 = (fields = {}) =>
  card({ supportedInterfaces: undefined, url: 'http://127.0.0.1:9000/', protocolVersion: '0.3.0', ...fields });

/** A JSON-RPC request. A 1.0 method gets its version header. */
export const rpc = (method, params, headers = {}) => ({
  headers: { ...(method.includes('/') ? JSON_TYPE : V1), ...headers },
  body: { jsonrpc: '2.0', id: 1, method, params },
});
export const json = (body, status = 200, headers = {}) => ({ status, headers: { ...JSON_TYPE, ...headers }, body });
export const result = (value) => json({ jsonrpc: '2.0', id: 1, result: value });
export const failure = (code, text = 'no', data = undefined) =>
  json({ jsonrpc: '2.0', id: 1, error: { code, message: text, data } });
export const sse = (value) => `data: ${JSON.stringify(value)}\n`;
export const sendRequest = (fields, headers) => rpc('SendMessage', { message: message(fields) }, headers);
export const informal = (fields = {}) => ({
  path: '/a2a',
  headers: JSON_TYPE,
  body: { taskId: 't1', message: { role: 'user', parts: [{ kind: 'text', text: 'hi' }] }, ...fields },
});

export function fetchCard(
  tap,
  body,
  { path = '/.well-known/agent-card.json', host = '127.0.0.1:9000', ...details } = {},
) {
  tap.exchange({ method: 'GET', path, headers: { host } }, json(body), details);
}

/** A send that leaves task t1 in a state. */
export function send(tap, state, taskFields, messageFields) {
  const configuration = { returnImmediately: true };
  tap.exchange(
    rpc('SendMessage', { message: message(messageFields), configuration }),
    result({ task: task(state, taskFields) }),
  );
}

export function poll(tap, state, fields) {
  tap.exchange(rpc('GetTask', { id: 't1' }), result(task(state, fields)));
}

/** Opens a 1.0 stream, and leaves it open. `emit` takes events, and numbers as pauses. */
export function openStream(tap, request = rpc('SendStreamingMessage', { message: message() })) {
  const call = tap.begin(request);
  call.respond({ headers: SSE_TYPE });
  call.emit = (...steps) => {
    for (const step of steps) {
      tap.wait(typeof step === 'number' ? step : 1);
      if (typeof step === 'object') call.item(sse({ jsonrpc: '2.0', id: 1, result: step }));
    }
    return call;
  };
  return call;
}

export const subscribe = (tap) => openStream(tap, rpc('SubscribeToTask', { id: 't1' }));

/** Plays a recording of the official SDK. */
export function playRecording(tap, exchanges) {
  for (const { request, response } of exchanges) {
    const pseudo = Object.fromEntries([...request.headers, ...response.headers]);
    const plain = ({ headers }) => headers.filter(([name]) => !name.startsWith(':'));
    const details = { upstream: `http://${pseudo[':authority'] ?? pseudo.host}` };
    if (request.line) {
      const [method, path] = request.line.split(' ');
      const answer = { ...response, status: Number(response.line.split(' ')[1]) };
      tap.exchange({ method, path, headers: request.headers, body: request.chunks.join('') }, answer, details);
      continue;
    }
    const unframe = (hex) => Buffer.from(hex, 'hex').subarray(5);
    const call = tap.begin(
      { grpc: true, path: pseudo[':path'], headers: plain(request), body: unframe(request.framesHex[0]) },
      details,
    );
    call.respond({ headers: plain(response) });
    for (const frame of response.framesHex) call.item(unframe(frame));
    call.end({ trailers: response.trailers ?? plain(response) });
  }
}
