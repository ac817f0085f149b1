// Traffic with a credential in every place that one can travel. Each holds PLANTED, followed by the name of its place.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect as connectHttp2, createServer as createHttp2Server } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';

export const PLANTED = 'Pl4nted';
/** Travels beside the credentials, and must come out wherever they must not. */
export const INNOCENT = 'Inn0cent';

export const planted = (place) => `${PLANTED}7${place}9zQ4xw`;

const base64url = (text) => Buffer.from(text).toString('base64url');

export const HEADERS = {
  authorization: `Bearer ${planted('bearer')}`,
  'proxy-authorization': `Basic ${btoa(`ann:${planted('basic')}`)}`,
  cookie: `session=${planted('cookie')}`,
  'x-api-key': planted('apikey'),
  'x-a2a-notification-token': planted('notification'),
  'x-tenant': planted('redacted'),
};

export const FIELDS = {
  note: INNOCENT,
  password: planted('password'),
  access_token: planted('access'),
  credentials: { user: 'ann', pass: planted('nested') },
  ssn: planted('ssn'),
  config: JSON.stringify({ client_secret: planted('inner') }),
  file: `https://ann:${planted('userinfo')}@files.example/a?X-Amz-Signature=${planted('presigned')}`,
  pasted: `use ${base64url('{"alg":"none"}')}.${base64url('{}')}.${planted('jwt')} or sk-${planted('shapedkey')}`,
};

export const TEXT = `${INNOCENT} ${FIELDS.file} ${FIELDS.pasted} ${FIELDS.config}`;

const JSON_TYPE = { 'content-type': 'application/json' };
const STREAM_TYPE = { 'content-type': 'text/event-stream' };
const ECHO = `${planted('bearer')} and ${planted('apikey')} are not valid`;
const rpc = (fields) => JSON.stringify({ jsonrpc: '2.0', id: 1, ...fields });
const hook = {
  url: `https://hooks.example/a?t=${planted('hookurl')}`,
  token: planted('hooktoken'),
  authentication: { schemes: ['Bearer'], credentials: planted('hookcredentials') },
};
const message = {
  messageId: 'm1',
  role: 'user',
  parts: [
    { kind: 'text', text: TEXT },
    { kind: 'data', data: FIELDS },
  ],
  metadata: FIELDS,
};
const task = {
  kind: 'task',
  id: 't1',
  contextId: 'c1',
  status: { state: 'auth-required', message },
  history: [message],
};
const send = rpc({ method: 'message/send', params: { message, configuration: { pushNotificationConfig: hook } } });
const answer = rpc({ result: task });
const card = {
  ...{ name: 'Scripted', url: `https://ann:${planted('cardurl')}@agent.example/?key=${planted('cardkey')}` },
  ...{ version: '1', capabilities: {}, skills: [], authentication: { credentials: planted('card') } },
  securitySchemes: {
    a: { type: 'apiKey', in: 'header', name: 'X-Door' },
    b: { type: 'apiKey', in: 'query', name: 'door' },
  },
};
const cutInside = (body, place) => body.slice(0, body.indexOf(planted(place)) + PLANTED.length + 3);

/** What no SDK would send: old dialects, echoes, and bodies that are broken, cut or compressed. */
export const SCRIPT = [
  [{ method: 'GET', path: '/.well-known/agent-card.json' }, { body: JSON.stringify(card) }],
  [
    {
      path: `/?door=${planted('learntquery')}&access_token=${planted('query')}`,
      headers: { 'x-door': planted('learnt') },
      body: send,
    },
    {
      headers: { 'set-cookie': `id=${planted('setcookie')}; Path=/`, 'x-debug': ECHO },
      body: answer,
      trailers: { 'x-auth-token': planted('trailer') },
    },
  ],
  [{ body: rpc({ method: 'tasks/send', params: { id: 't1', message, pushNotification: hook } }) }, { body: answer }],
  [
    {
      body: rpc({ method: 'tasks/pushNotificationConfig/set', params: { taskId: 't1', pushNotificationConfig: hook } }),
    },
    { body: rpc({ result: { taskId: 't1', pushNotificationConfig: hook } }) },
  ],
  [
    { method: 'GET', path: '/tasks/t1/pushNotificationConfigs', headers: { 'a2a-version': '1.0' } },
    { body: JSON.stringify({ configs: [{ taskId: 't1', ...hook }] }) },
  ],
  [{ method: 'GET', path: `/v1/tasks/t1?api_key=${planted('restquery')}` }, { body: JSON.stringify(task) }],
  [{ path: '/hook', body: JSON.stringify(task) }, {}],
  [
    { body: send },
    { body: rpc({ error: { code: -32603, message: ECHO, data: { request: HEADERS, echo: planted('hooktoken') } } }) },
  ],
  [
    { body: send },
    {
      status: 401,
      headers: { 'content-type': 'text/html', 'www-authenticate': `Bearer error="${ECHO}"` },
      body: `<p>${ECHO}`,
    },
  ],
  [{ body: send }, { status: 307, headers: { location: FIELDS.file } }],
  [{ body: send }, { status: 500, body: Buffer.concat([Buffer.of(0xff, 0xfe), Buffer.from(ECHO)]) }],
  [
    { body: send.replaceAll('"password"', String.raw`"p\u0061ssword"`) },
    { body: answer.replace('{', `{"id":{"token":"${planted('repeated')}"},`) },
  ],
  [
    { headers: { 'content-encoding': 'gzip' }, body: gzipSync(send) },
    { headers: { 'content-encoding': 'gzip' }, body: gzipSync(answer) },
  ],
  [
    { headers: { 'a2a-version': '1.0' }, body: cutInside(send, 'hookcredentials') },
    { body: cutInside(answer, 'userinfo') },
  ],
  [{ body: send }, { body: answer.replace(/}$/, `,"padding":"${'x'.repeat(70_000)}"}`) }],
  [
    { body: send.replace('message/send', 'message/stream') },
    {
      headers: STREAM_TYPE,
      body: `: ${ECHO}\n\ndata: ${answer}\n\n${answer}\n\nevent: error\ndata: ${ECHO}\n\ndata: ${cutInside(answer, 'password')}`,
    },
  ],
  [
    { method: 'GET', path: '/sse', headers: { accept: 'text/event-stream' } },
    { headers: STREAM_TYPE, body: `event: endpoint\ndata: /m?token=${planted('endpoint')}\n\n` },
  ],
  [
    {
      path: '/oauth/token',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: `client_secret=${planted('form')}`,
    },
    { body: JSON.stringify({ access_token: planted('issued') }) },
  ],
];

/** Answers each request as `script` says. `received` has the bodies that arrived. */
export async function startScriptedAgent(script) {
  const received = [];
  const server = createServer(async (incoming, response) => {
    received.push(await buffer(incoming));
    const { status = 200, headers, body = '', trailers } = script[incoming.headers['x-step']][1];
    response.writeHead(status, { ...JSON_TYPE, ...headers }).addTrailers(trailers ?? {});
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, received, close: () => void server.close().closeAllConnections() };
}

/** Gives the bodies of the answers. */
export async function playScript(script, url) {
  const answers = [];
  for (const [step, [{ method = 'POST', path = '/', headers, body }]] of script.entries()) {
    const outgoing = request(url + path, { method, headers: { ...JSON_TYPE, ...HEADERS, ...headers, 'x-step': step } });
    answers.push(await buffer((await once(outgoing.end(body), 'response'))[0]));
  }
  return answers;
}

/** Refuses every gRPC call with an error that repeats its credentials, and then says so again as it leaves. */
export async function startRefusingGrpcAgent() {
  const server = createHttp2Server().on('stream', (stream) => {
    const details = Buffer.concat([Buffer.of(8, 16, 18, ECHO.length), Buffer.from(ECHO)]).toString('base64');
    const status = { 'grpc-status': 16, 'grpc-message': encodeURIComponent(ECHO), 'grpc-status-details-bin': details };
    stream.session.goaway(11, stream.id, Buffer.from(`token=${planted('goaway')}`));
    stream.resume().respond({ 'content-type': 'application/grpc', ...status }, { endStream: true });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, close: () => void server.close() };
}

/** Sends a push config whose protobuf breaks off after the token. */
export async function sendBrokenGrpc(url) {
  const field = (number, text) => Buffer.concat([Buffer.of(number * 8 + 2, text.length), Buffer.from(text)]);
  const config = Buffer.concat([field(4, 'https://hooks.example'), field(5, planted('protobuf')), Buffer.of(50, 99)]);
  const session = connectHttp2(url).on('error', () => {});
  const path = '/lf.a2a.v1.A2AService/CreateTaskPushNotificationConfig';
  const stream = session.request({ ':method': 'POST', ':path': path, 'content-type': 'application/grpc', ...HEADERS });
  stream
    .on('error', () => {})
    .resume()
    .end(Buffer.concat([Buffer.of(0, 0, 0, 0, config.length), config]));
  await new Promise((resolve) => stream.on('close', resolve));
  session.destroy();
}
