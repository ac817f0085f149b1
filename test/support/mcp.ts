// A server and a client of the official MCP SDK, on each transport.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { InMemoryTaskStore } from '@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import express from 'express';
import { z } from 'zod';

/** Streamable HTTP that answers with event streams, with JSON, or without sessions; and the older HTTP with SSE. */
export const MCP_TRANSPORTS = ['streams', 'json', 'stateless', 'sse'];

const said = (text) => ({ content: [{ type: 'text', text }] });

function createServer() {
  const taskStore = new InMemoryTaskStore();
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const server = new McpServer({ name: 'Weather tools', version: '1.0.0' }, { taskStore, capabilities });
  const inputSchema = { city: z.string(), password: z.string().optional() };
  server.registerTool('forecast', { inputSchema }, ({ city }) => said(`Rain in ${city}`));
  server.registerTool('broken', {}, ({ requestInfo }) => {
    throw new Error(`The radar refused ${requestInfo.headers['x-api-key'] ?? 'us'}.`);
  });
  server.registerTool('slow', {}, async ({ _meta, sendNotification, signal }) => {
    const params = { progressToken: _meta.progressToken, progress: 1, message: 'Scanning' };
    await sendNotification({ method: 'notifications/progress', params });
    if (!signal.aborted) await once(signal, 'abort');
    return said('Stopped');
  });
  server.registerTool('ask', {}, async ({ requestId }) => {
    const requestedSchema = { type: 'object', properties: { city: { type: 'string' } } };
    const question = { message: 'Which city?', requestedSchema };
    const { content } = await server.server.elicitInput(question, { relatedRequestId: requestId });
    return said(`Sun in ${content.city}`);
  });
  server.experimental.tasks.registerToolTask(
    'survey',
    { inputSchema: {}, execution: { taskSupport: 'required' } },
    {
      async createTask(_, { taskStore: store }) {
        const task = await store.createTask({ pollInterval: 5 });
        setImmediate(() => store.storeTaskResult(task.taskId, 'completed', said('Surveyed')));
        return { task };
      },
      getTask: (_, { taskId, taskStore: store }) => store.getTask(taskId),
      getTaskResult: (_, { taskId, taskStore: store }) => store.getTaskResult(taskId),
    },
  );
  server.registerResource('map', 'weather://map', {}, ({ href }) => ({ contents: [{ uri: href, text: 'A map' }] }));
  return server;
}

export async function startMcpServer(kind = 'streams') {
  const sessions = new Map();
  const app = express().use(express.json());
  app.all('/mcp', async (request, response) => {
    let transport = sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: kind === 'stateless' ? undefined : randomUUID,
        enableJsonResponse: kind === 'json',
        onsessioninitialized: (id) => void sessions.set(id, transport),
      });
      await createServer().connect(transport);
    }
    await transport.handleRequest(request, response, request.body);
  });
  app.get('/sse', async (_, response) => {
    const transport = new SSEServerTransport('/messages', response);
    sessions.set(transport.sessionId, transport);
    await createServer().connect(transport);
  });
  app.post('/messages', (request, response) =>
    sessions.get(request.query.sessionId).handlePostMessage(request, response, request.body),
  );
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { port: server.address().port, close: () => void server.close().closeAllConnections() };
}

export async function connectMcp(origin, kind = 'streams', headers = {}) {
  const client = new Client({ name: 'Planner', version: '1.0.0' }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { city: 'Lima' } }));
  const [Transport, path] = kind === 'sse' ? [SSEClientTransport, '/sse'] : [StreamableHTTPClientTransport, '/mcp'];
  await client.connect(new Transport(new URL(path, origin), { requestInit: { headers } }));
  return client;
}
