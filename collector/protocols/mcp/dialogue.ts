import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';
import type { Side } from '../../wire/events.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call, Dialogue, Message } from '../codec.ts';
import type { Content } from '../content.ts';
import { digestId, isRpcId, type McpMemory, type RpcCall } from './calls.ts';
import { Parties } from './parties.ts';
import { describeRequest, errorOf, stateOfTask, textOfResult } from './results.ts';

/** Each of these is an intent. All other calls are housekeeping. */
const WORK = new Set(['tools/call', 'resources/read', 'prompts/get']);
const MAX_WAITING = 1000;
const MAX_METHOD_LENGTH = 200;

/** The older transport names a session by the query of the address that its stream announces. */
export function streamSession(call: Call, target: string): string {
  return `${call.connection.upstream} ${target.slice(target.indexOf('?') + 1)}`;
}

export class McpDialogue implements Dialogue {
  readonly protocol = 'mcp';
  readonly transport = 'jsonrpc';
  readonly version: string | undefined;
  readonly method: string;
  readonly #memory: McpMemory;
  readonly #call: Call;
  readonly #parties: Parties;
  /** The session, or this exchange alone where there is none: every client numbers its requests from the start. */
  #scope: string;
  #sessionId: string | undefined;
  #own: RpcCall | undefined;
  #listening = false;

  constructor(memory: McpMemory, call: Call, method: string) {
    const { headers, target } = call.request;
    const { upstream, id, replayOf } = call.connection;
    this.#memory = memory;
    this.#call = call;
    this.#parties = new Parties(memory, call);
    this.method = method;
    this.version = headerValue(headers, 'mcp-protocol-version');
    this.#sessionId = headerValue(headers, 'mcp-session-id');
    this.#scope = this.#sessionId === undefined ? streamSession(call, target) : `${upstream} ${this.#sessionId}`;
    if (memory.eventStreams.has(this.#scope)) this.#sessionId ??= this.#scope.slice(upstream.length);
    if (this.#sessionId === undefined || replayOf !== undefined)
      this.#scope = `${id} ${call.startedAt} ${memory.next()}`;
  }

  request({ record }: Message, content: Content): void {
    if (!content.empty) this.#read(record, content.json(), 'client', this.#call.startedAt);
    this.#parties.name(record, 'client', this.#scope);
  }

  item({ record, time }: Message, content: Content): void {
    record.intentId = this.#own?.intentId;
    if (content.eventName === 'endpoint') {
      record.payload = { endpoint: content.text().trim() };
      this.#scope = streamSession(this.#call, content.text().trim());
      this.#memory.eventStreams.set(this.#scope, { waiting: new Set() });
      this.#listening = true;
    } else if (!content.empty) {
      // An event without data only gives the client an id to resume from.
      this.#read(record, content.json(), 'server', time);
    }
    this.#parties.name(record, 'server', this.#scope);
  }

  response({ record, time }: Message, content: Content): void {
    // The older transport acknowledges with the word "Accepted", and answers on the stream.
    const acknowledged = record.status === 202;
    // A listening stream serves many intents, and is not part of the last one that it carried.
    if (this.method === 'session/listen') record.intentId = undefined;
    const body = acknowledged ? undefined : content.tryJson();
    if (body !== undefined) this.#read(record, body, 'server', time);
    this.#parties.name(record, 'server', this.#scope);
    const { eventStreams } = this.#memory;
    if (this.#listening) {
      const [abandoned] = eventStreams.get(this.#scope)?.waiting ?? [];
      eventStreams.delete(this.#scope);
      if (abandoned) this.#unanswered(record, abandoned);
    } else if (this.#own && !this.#own.answered) {
      if (!acknowledged) this.#unanswered(record, this.#own);
      else if (WORK.has(this.method) && !this.#own.underWay) record.state = 'working';
    }
    // Throws the reason why the body is unreadable, now that the state is settled.
    if (body === undefined && !acknowledged && !content.empty) content.json();
  }

  /** The client can still fetch the answer by resuming, or may have left by choice, so only a refusal is a failure. */
  #unanswered(record: TrafficRecord, call: RpcCall): void {
    this.#memory.eventStreams.get(this.#scope)?.waiting.delete(call);
    if (!WORK.has(call.method) || record.ended === 'capture-ended') return;
    record.intentId = call.intentId;
    const refused = record.error !== undefined && !this.#call.streamed && record.ended !== 'client-closed';
    record.state = refused ? 'failed' : 'unknown';
  }

  #read(record: TrafficRecord, body: unknown, side: Side, time: number): void {
    // Revision 2025-03-26 allowed batches. A record has one intent, so a batch is shown whole and joins none.
    record.payload = body;
    if (!isObject(body)) return;
    const method = asString(body.method);
    if (method !== undefined) this.#readRequest(record, method, body, side, time);
    else if ('result' in body || 'error' in body) this.#readAnswer(record, body, side, time);
  }

  #readRequest(record: TrafficRecord, method: string, rpc: JsonObject, side: Side, time: number): void {
    const memory = this.#memory;
    const params = isObject(rpc.params) ? rpc.params : {};
    const meta = isObject(params._meta) ? params._meta : {};
    const related =
      memory.recall(this.#scope, 'progress', params.progressToken) ??
      memory.recall(this.#scope, side, params.requestId) ??
      memory.recall(this.#call.connection.upstream, 'task', params.taskId) ??
      this.#own ??
      (isRpcId(rpc.id) && method !== 'ping' && this.#listening ? this.#onlyWaiting() : undefined);
    if (related) related.underWay = true;
    const call: RpcCall = {
      method: method.length > MAX_METHOD_LENGTH ? 'unknown' : method,
      startedAt: time,
      intentId: related?.intentId,
    };
    record.method = method;
    record.payload = rpc.params;

    if (side === 'client' && WORK.has(method)) {
      call.intentId = this.#newIntentId(rpc.id);
      record.messageId = digestId(this.#sessionId, rpc.id, params.name ?? params.uri);
      record.state = 'submitted';
      record.text = describeRequest(params);
      const waiting = memory.eventStreams.get(this.#scope)?.waiting;
      if (waiting && waiting.size < MAX_WAITING) waiting.add(call);
    } else if (call.intentId !== undefined && !related?.answered) {
      if (method === 'notifications/progress') record.state = 'working';
      if (method === 'elicitation/create') record.state = 'input-required';
      if (method === 'notifications/cancelled' && related && WORK.has(related.method)) {
        record.state = 'canceled';
        this.#settle(related);
      }
    }
    if (method === 'notifications/tasks/status') record.state = stateOfTask(params);
    record.text ??= asString(params.message);
    record.intentId = call.intentId;
    this.#parties.readParams(params, this.#scope);

    if (!isRpcId(rpc.id)) return;
    memory.remember(this.#scope, side, rpc.id, call);
    memory.remember(this.#scope, 'progress', meta.progressToken, call);
    if (side === 'client') this.#own = call;
  }

  /** The older transport does not say which call a server's question is for. */
  #onlyWaiting(): RpcCall | undefined {
    const [only, another] = this.#memory.eventStreams.get(this.#scope)?.waiting ?? [];
    return another ? undefined : only;
  }

  /** Within a session the id comes from the traffic alone, so the caller's and the callee's sidecar agree on it. */
  #newIntentId(rpcId: unknown): string {
    const { startedAt, connection } = this.#call;
    const unique =
      this.#sessionId !== undefined && !connection.replayOf && !this.#memory.recall(this.#scope, 'client', rpcId);
    return unique ? digestId(this.#sessionId, rpcId) : digestId(connection.client, startedAt, this.#memory.next());
  }

  #readAnswer(record: TrafficRecord, rpc: JsonObject, side: Side, time: number): void {
    const result = isObject(rpc.result) ? rpc.result : {};
    record.payload = rpc.result ?? rpc.error;
    record.text = textOfResult(result);
    record.error = errorOf(rpc, record.text) ?? record.error;
    const call = this.#memory.recall(this.#scope, side === 'server' ? 'client' : 'server', rpc.id) ?? this.#own;
    if (!call) return;
    record.method = call.method;
    record.intentId = call.intentId;
    record.durationMs ??= Math.round((time - call.startedAt) * 1000) / 1000;
    this.#settle(call);
    this.#parties.readResult(result, this.#scope);
    if (call.intentId === undefined) return;
    if (isObject(result.task)) this.#memory.remember(this.#call.connection.upstream, 'task', result.task.taskId, call);
    record.state = stateAfter(call.method, result, record.error !== undefined);
  }

  #settle(call: RpcCall): void {
    call.answered = true;
    this.#memory.eventStreams.get(this.#scope)?.waiting.delete(call);
  }
}

function stateAfter(method: string, result: JsonObject, failed: boolean): TrafficRecord['state'] {
  if (method === 'elicitation/create') return 'working';
  const taskState = stateOfTask(result.task ?? result);
  if (taskState !== undefined || !(WORK.has(method) || method === 'tasks/result')) return taskState;
  if (failed) return 'failed';
  return result.resultType === 'input_required' ? 'input-required' : 'completed';
}
