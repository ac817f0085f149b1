import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';
import type { Side } from '../../wire/events.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call } from '../codec.ts';
import type { McpMemory } from './calls.ts';

const MAX_NAME_LENGTH = 200;

/** From `initialize`, or from `_meta` since revision 2026-07-28. */
function nameIn(fields: JsonObject, key: 'clientInfo' | 'serverInfo'): string | undefined {
  const info = fields[key] ?? (isObject(fields._meta) ? fields._meta[`io.modelcontextprotocol/${key}`] : undefined);
  const name = isObject(info) ? asString(info.name) : undefined;
  return name !== undefined && name.length <= MAX_NAME_LENGTH ? name : undefined;
}

/** The names that the two ends of an exchange have given themselves. `scope` identifies their session. */
export class Parties {
  readonly #memory: McpMemory;
  readonly #call: Call;
  readonly #endpoint: string;
  #client: string | undefined;

  constructor(memory: McpMemory, call: Call) {
    this.#memory = memory;
    this.#call = call;
    this.#endpoint = call.connection.upstream + call.path;
  }

  readParams(params: JsonObject, scope: string): void {
    const name = nameIn(params, 'clientInfo');
    if (name === undefined) return;
    this.#client = name;
    this.#memory.clientNames.set(scope, name);
  }

  readResult(result: JsonObject, scope: string): void {
    const name = nameIn(result, 'serverInfo');
    if (name === undefined) return;
    const { connection, response } = this.#call;
    // The answer to `initialize` is the first to name the session.
    const sessionId = response && headerValue(response.headers, 'mcp-session-id');
    const session = sessionId === undefined ? scope : `${connection.upstream} ${sessionId}`;
    this.#memory.serverNames.set(this.#endpoint, name).set(session, name);
    if (this.#client !== undefined) this.#memory.clientNames.set(session, this.#client);
  }

  name(record: TrafficRecord, writer: Side, scope: string): void {
    const { serverNames, clientNames } = this.#memory;
    const server = serverNames.get(scope) ?? serverNames.get(this.#endpoint);
    const client = this.#client ?? clientNames.get(scope);
    record.from = (writer === 'client' ? client : server) ?? record.from;
    record.to = (writer === 'client' ? server : client) ?? record.to;
  }
}
