import type { A2aPayload } from '../../model/a2a.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import type { Transport } from '../../model/record.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call, Dialogue, Message } from '../codec.ts';
import type { Content } from '../content.ts';
import type { Agents } from './agents.ts';
import { cardVersion, looksLikeCard, type Card } from './card.ts';
import { readAnswerError, withGrpcDetails } from './errors.ts';
import type { A2aFacts, Recognised } from './facts.ts';
import type { GrpcMethod } from './grpc.ts';
import { clientNamesTasks, OPERATIONS, UNNAMED_OPERATIONS, type Version } from './operations.ts';
import { textOf } from './parts.ts';
import { gatherSend, PROTO_03_SPELLING, SPELLING, type Spelling } from './payloads.ts';
import { queryParams, statedVersionOf } from './request-line.ts';
import { idOf, nameTask, showSend, showWork } from './show.ts';

const MAX_METHOD_LENGTH = 100;

/** What the exchanges of one capture share. */
export interface Surroundings {
  agents: Agents;
  onCard: (card: unknown) => void;
  unnamedSends: number;
}

/** One A2A exchange, in any dialect. */
export class A2aDialogue implements Dialogue {
  readonly protocol = 'a2a';
  readonly version: Version;
  readonly transport: Transport;
  readonly method: string;
  readonly shape: Dialogue['shape'];
  readonly #facts: A2aFacts;
  readonly #surroundings: Surroundings;
  readonly #spelling: Spelling;
  readonly #grpc: GrpcMethod | undefined;

  constructor(call: Call, recognised: Recognised, surroundings: Surroundings, grpc?: GrpcMethod) {
    const { operation, version, transport, rpcMethod, pathParams } = recognised;
    const unnamed = operation === UNNAMED_OPERATIONS.unknown;
    this.version = version;
    this.transport = transport;
    this.method = (unnamed ? rpcMethod?.slice(0, MAX_METHOD_LENGTH) : undefined) ?? operation.name;
    this.shape = operation.streams ? 'server-stream' : 'unary';
    this.#surroundings = surroundings;
    this.#spelling = version === '0.3' && (transport === 'rest' || grpc) ? PROTO_03_SPELLING : SPELLING;
    this.#grpc = grpc;
    this.#facts = {
      operation,
      version,
      transport,
      rpcMethod,
      pathParams,
      statedVersion: statedVersionOf(call),
      agent: surroundings.agents.find(call),
      rpcId: undefined,
      taskId: undefined,
      contextId: undefined,
      options: undefined,
      blocking: false,
      body: undefined,
      sentError: undefined,
      answers: 0,
      state: undefined,
      earlierState: undefined,
      concluded: false,
    };
  }

  request(message: Message, content: Content): void {
    const { record } = message;
    const facts = (message.facts = this.#facts);
    record.to = facts.agent?.name ?? record.to;
    try {
      this.#readRequest(message, content);
    } finally {
      // Even a send that cannot be read is a unit of work, and its answer may name a task.
      if (facts.operation.sends && facts.taskId === undefined) {
        record.intentId = record.messageId ?? this.#standIn(message);
        record.state = 'submitted';
        message.provisional = true;
      }
    }
  }

  item(message: Message, content: Content): void {
    this.#begin(message);
    if (message.record.side === 'server') this.#readAnswer(message, content, this.#json(content, 'decodeResponse'));
  }

  response(message: Message, content: Content): void {
    const { record, call } = message;
    this.#begin(message);
    const status = call.response?.status ?? 0;
    if (call.grpc && record.error) {
      if (!record.ended && status === 200) this.#facts.sentError = withGrpcDetails(record.error, call.trailers ?? []);
    } else if (status >= 300) {
      // A refusal may come from a gateway, in any form.
      const json = content.tryJson();
      if (json !== undefined) this.#readAnswer(message, content, json);
    } else if (!content.empty) {
      const json =
        this.#facts.operation.answer === 'nothing' ? this.#anyJson(content) : this.#json(content, 'decodeResponse');
      this.#readAnswer(message, content, json);
    }
    if (message.provisional && this.version === 'informal') {
      nameTask(message, headerValue(record.http?.headers ?? [], 'x-task-id'));
    }
  }

  #begin(message: Message): void {
    const facts = (message.facts = this.#facts);
    facts.body = facts.sentError = undefined;
    facts.earlierState = facts.state;
  }

  #standIn({ time }: Message): string {
    return `unnamed-${Math.floor(time).toString(36)}-${++this.#surroundings.unnamedSends}`;
  }

  /** Protobuf goes through JSON text, so that it is masked and limited in depth like any other body. */
  #json(content: Content, decode: 'decodeRequest' | 'decodeResponse'): unknown {
    if (!this.#grpc) return content.json();
    if (content.fault !== undefined) throw new Error(content.fault);
    const text = content.derive(Buffer.from(JSON.stringify(this.#grpc[decode](content.bytes))));
    const json = text.json();
    content.masked = text.masked;
    return json;
  }

  /** A webhook may answer a plain `OK`. */
  #anyJson(content: Content): unknown {
    return this.transport === 'jsonrpc' || this.#grpc ? this.#json(content, 'decodeResponse') : content.tryJson();
  }

  #readRequest(message: Message, content: Content): void {
    const { record } = message;
    const facts = this.#facts;
    const { operation, pathParams } = facts;
    const isPush = operation === UNNAMED_OPERATIONS.push;
    const isConfig = operation.name.includes('Config');
    facts.taskId = record.intentId = idOf(isConfig ? pathParams?.taskId : pathParams?.id);
    const bodiless = content.empty && !this.#grpc && !operation.sends && !isPush;
    const sent = (message.wire = bodiless ? undefined : this.#json(content, 'decodeRequest'));
    const call = this.transport === 'jsonrpc' && isObject(sent) ? sent : undefined;
    let params = (facts.body = call ? call.params : sent);
    facts.rpcId = call?.id;
    if (isPush) {
      record.payload = this.#spelling.answers.work(params);
      showWork(message, facts);
      return;
    }
    if (pathParams && !operation.sends) params = { ...queryParams(record), ...(isObject(params) && params) };
    if (clientNamesTasks(this.version) && operation.sends && isObject(params))
      params = gatherSend({ ...pathParams, ...params });
    const payload = this.#spelling.request(operation, params, call !== undefined && this.version !== '1.0');
    record.payload = payload ?? sent;
    if (!isObject(payload)) return;
    if (operation.sends) {
      showSend(record, facts, payload);
      return;
    }
    const whole = { ...payload, ...pathParams };
    record.payload = whole;
    facts.options = { ...whole, metadata: undefined };
    if (operation === UNNAMED_OPERATIONS.unknown)
      record.text = textOf(this.#spelling.request(OPERATIONS.send, payload, false) as A2aPayload);
    else facts.taskId = record.intentId = idOf(isConfig ? whole.taskId : whole.id);
  }

  #readAnswer(message: Message, content: Content, sent: unknown): void {
    const { record, call } = message;
    const facts = this.#facts;
    message.wire = record.payload = sent;
    facts.answers += 1;
    const refused = (call.response?.status ?? 0) >= 400 || content.eventName === 'error';
    const failure = readAnswerError(sent, facts, refused, record.error);
    if (failure) {
      record.error = failure.error;
      facts.sentError = failure.sent;
      facts.concluded = true;
      return;
    }
    const body = (facts.body = isObject(sent) && this.transport === 'jsonrpc' && 'result' in sent ? sent.result : sent);
    // Without its `result`, the id of a JSON-RPC answer would pass for that of a task.
    if (body === sent && isObject(sent) && 'jsonrpc' in sent) return;
    const { answer } = facts.operation;
    record.payload = this.#spelling.answers[answer](body) ?? sent;
    if (answer === 'work') showWork(message, facts);
    else if (answer === 'card' && looksLikeCard(body)) this.#learnCard(message, content, body);
  }

  #learnCard({ record, call }: Message, content: Content, sent: JsonObject): void {
    const facts = this.#facts;
    const card = record.payload as Card;
    this.#surroundings.onCard(sent);
    if (facts.operation === OPERATIONS.extendedCard) {
      if (facts.agent) facts.agent.card = { ...facts.agent.card, capabilities: card.capabilities };
      return;
    }
    const version = (record.version = cardVersion(sent));
    if ('signatures' in sent) facts.signedCard = JSON.parse(content.text()) as JsonObject;
    this.#surroundings.agents.learn(call, card, version, content.bytes.length);
  }
}
