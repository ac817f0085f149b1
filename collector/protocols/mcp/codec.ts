import { asString, isObject } from '../../model/json.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call, Codec, Dialogue } from '../codec.ts';
import type { Content } from '../content.ts';
import { McpMemory } from './calls.ts';
import { McpDialogue, streamSession } from './dialogue.ts';

// Not `tasks/`, which A2A 0.x has too.
const MCP_METHOD =
  /^(?:initialize$|ping$|(?:tools|resources|prompts|completion|logging|notifications|subscriptions)\/|server\/discover$)/;

/** The Model Context Protocol, over Streamable HTTP and over the older HTTP with SSE. */
export class McpCodec implements Codec {
  readonly #memory = new McpMemory();

  open(call: Call, content: Content): Dialogue | undefined {
    const method = call.grpc ? undefined : this.#methodOf(call, content);
    return method === undefined ? undefined : new McpDialogue(this.#memory, call, method);
  }

  #methodOf(call: Call, content: Content): string | undefined {
    const { method: verb, headers, target } = call.request;
    const declared =
      (headerValue(headers, 'mcp-session-id') ?? headerValue(headers, 'mcp-protocol-version')) !== undefined;
    if (verb === 'DELETE') return declared ? 'session/close' : undefined;
    if (verb === 'GET') {
      if (!headerValue(headers, 'accept')?.includes('text/event-stream')) return undefined;
      // The older transport opens with a bare GET, which only its customary path gives away.
      return declared || /\/(?:sse|mcp)\/?$/.test(call.path) ? 'session/listen' : undefined;
    }
    if (verb !== 'POST') return undefined;
    const body = content.tryJson();
    const first: unknown = Array.isArray(body) ? body[0] : body;
    const method = isObject(first) ? asString(first.method) : undefined;
    if (method !== undefined && MCP_METHOD.test(method)) return method;
    const { eventStreams } = this.#memory;
    if (!declared && !(eventStreams.size > 0 && eventStreams.has(streamSession(call, target)))) return undefined;
    return method ?? headerValue(headers, 'mcp-method') ?? 'unknown';
  }
}
