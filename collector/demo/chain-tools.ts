import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { type AgentPorts, openAgentPorts } from './agent-ports.ts';

const VERSION = '2025-11-25';
const SESSION = 'mcp-session-id';
export const UNKNOWN_SKU = 'ZZZ-000';

interface Rpc {
  id?: number;
  method: string;
  params?: { arguments?: { sku?: string } };
}

export interface ToolResult {
  content: [{ type: 'text'; text: string }];
  isError?: boolean;
}

async function reserveStock(sku = UNKNOWN_SKU): Promise<ToolResult> {
  // Now and then the database is what makes the whole chain slow.
  await sleep(randomInt(4) === 0 ? randomInt(900, 1800) : randomInt(40, 200));
  const isError = sku === UNKNOWN_SKU;
  const text = isError ? `No shelf holds ${sku}.` : `Reserved ${sku} on shelf ${randomInt(1, 40)}.`;
  return { content: [{ type: 'text', text }], isError };
}

/** An MCP server with one tool. It is written out, since the MCP SDK is only a development dependency. */
export function startToolServer(): Promise<AgentPorts> {
  const app = express();
  app.post('/mcp', express.json(), async (request, response) => {
    const { id, method, params } = request.body as Rpc;
    if (id === undefined) return void response.status(202).end();
    const result =
      method === 'initialize'
        ? {
            protocolVersion: VERSION,
            capabilities: { tools: {} },
            serverInfo: { name: 'Stock tools', version: '1.0.0' },
          }
        : await reserveStock(params?.arguments?.sku);
    if (method === 'initialize') response.set(SESSION, randomUUID());
    response.json({ jsonrpc: '2.0', id, result });
  });
  return openAgentPorts(app);
}

export async function connectTools(
  url: string,
  fetchImpl: typeof fetch,
): Promise<(sku: string) => Promise<ToolResult>> {
  let lastId = 0;
  let session: string | null = null;
  const post = (rpc: object): Promise<Response> =>
    fetchImpl(`${url}/mcp`, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        'mcp-protocol-version': VERSION,
        ...(session !== null && { [SESSION]: session }),
      },
      body: JSON.stringify({ jsonrpc: '2.0', ...rpc }),
    });
  const call = async (method: string, params: object): Promise<ToolResult> => {
    const response = await post({ id: ++lastId, method, params });
    session ??= response.headers.get(SESSION);
    return ((await response.json()) as { result: ToolResult }).result;
  };
  const clientInfo = { name: 'Warehouse agent', version: '1.0.0' };
  await call('initialize', { protocolVersion: VERSION, capabilities: {}, clientInfo });
  await post({ method: 'notifications/initialized' });
  return (sku) => call('tools/call', { name: 'reserve_stock', arguments: { sku } });
}
