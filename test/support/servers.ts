import { once } from 'node:events';
import { createServer as createHttpServer, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { afterAll } from 'vitest';

const servers = [];
const sockets = new Set();

afterAll(() => {
  for (const server of servers) server.close();
  for (const socket of sockets) socket.destroy();
});

function keep(socket) {
  sockets.add(socket);
  return socket.on('error', () => {}).on('close', () => sockets.delete(socket));
}

/** Listens on a free port until the test file ends, and returns the port. */
export async function serve(server, host = '127.0.0.1') {
  servers.push(server.on('connection', keep));
  await once(server.listen(0, host), 'listening');
  return server.address().port;
}

export async function dial(port, host = '127.0.0.1') {
  const socket = keep(connect({ port, host, allowHalfOpen: true, noDelay: true }));
  await once(socket, 'connect');
  return socket;
}

/** Everything that a socket receives until its peer ends. Unlike `buffer(socket)`, it leaves the socket open. */
export async function received(socket) {
  const chunks = [];
  await once(
    socket.on('data', (chunk) => chunks.push(chunk)),
    'end',
  );
  return Buffer.concat(chunks);
}

export const A2A_HEADERS = { 'content-type': 'application/json', 'a2a-version': '1.0' };

export function sendBody(text, messageId = crypto.randomUUID(), method = 'SendMessage') {
  return JSON.stringify({
    jsonrpc: '2.0',
    id: 1,
    method,
    params: { message: { messageId, role: 'ROLE_USER', parts: [{ text }] } },
  });
}

export function rpcResult(result) {
  return JSON.stringify({ jsonrpc: '2.0', id: 1, result });
}

export function task(id, state, text) {
  const artifacts = text === undefined ? undefined : [{ artifactId: 'answer', parts: [{ text }] }];
  return { task: { id, contextId: 'context', status: { state: `TASK_STATE_${state}` }, artifacts } };
}

/** A request handler that completes every send with the text "done". */
export function completing(request, response) {
  request.resume().on('end', () => {
    response.setHeader('content-type', 'application/json');
    response.end(rpcResult(task(crypto.randomUUID(), 'COMPLETED', 'done')));
  });
}

export function startAgent(handler = completing, host) {
  return serve(createHttpServer({ maxHeaderSize: 1 << 20 }, handler), host);
}

/** One HTTP call by Node's own client: a send, unless `options` say otherwise. */
export async function call(url, { body = sendBody('hello'), ...options } = {}) {
  const request = (url.startsWith('https') ? httpsRequest : httpRequest)(url, {
    method: 'POST',
    headers: A2A_HEADERS,
    agent: false,
    ...options,
  });
  const [response] = await once(request.end(request.method === 'GET' ? undefined : body), 'response');
  const bytes = await buffer(response);
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
}
