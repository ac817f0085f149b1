import type { Keyring, PayloadKey } from '../../keys/keyring.ts';
import { asString, isObject } from '../../model/json.ts';
import type { CallError } from '../../model/record.ts';
import { headerValue } from '../../wire/head.ts';
import type { Dialogue, Message } from '../codec.ts';
import type { Content } from '../content.ts';
import { readEnvelope, shapeOf, type Envelope } from './envelope.ts';
import type { EnvelopeFacts } from './facts.ts';
import { textOf } from './fields.ts';
import { IDENTITY_HEADER } from './identity.ts';
import { masked, showEnvelope, showIdentity, showPayload } from './reveal.ts';

const REASON = /^[A-Z][A-Z0-9_]{2,}\b(?=$|:)/;
const MAX_ERROR_LENGTH = 300;

/** One `POST /a2a/v1/intent`. */
export class IntentDialogue implements Dialogue {
  readonly protocol = 'envelope';
  readonly transport = 'http';
  readonly method = 'Intent';
  readonly #keys: () => Keyring;
  #key: PayloadKey | undefined;

  constructor(keys: () => Keyring) {
    this.#keys = keys;
  }

  request(message: Message, content: Content): void {
    const { record, call } = message;
    const facts: EnvelopeFacts = (message.facts = {});
    record.state = 'submitted';
    this.#read(message, facts, content, (envelope) => (record.intentId = asString(envelope.intentId)));
    showIdentity(message, facts, headerValue(call.request.headers, IDENTITY_HEADER), this.#keys());
    if (!record.envelope) record.from = record.identity?.agentId ?? record.from;
  }

  item(message: Message, content: Content): void {
    message.facts = {};
    message.record.payload = content.json();
  }

  response(message: Message, content: Content): void {
    const { record, call } = message;
    const facts: EnvelopeFacts = (message.facts = {});
    const status = call.response?.status;
    // The agent may well have answered after the capture stopped.
    if (record.ended === 'capture-ended') return;
    if (status === undefined) record.state = 'failed';
    else if (status >= 300) {
      record.state = 'failed';
      record.error = this.#refusal(message, facts, content, status);
    } else if (!content.empty) {
      this.#read(message, facts, content);
      // The agent may have finished its work after the caller gave up.
      const cutShort = record.ended === 'client-closed' ? record.cut : record.ended;
      record.state = facts.malformed || cutShort ? 'failed' : 'completed';
      if (facts.malformed) record.error = { message: 'the answer is not an envelope' };
    } else if (status === 200 && !call.streamed) {
      record.state = 'failed';
      if (record.ended) return;
      facts.emptyAnswer = true;
      record.error = { code: status, message: 'HTTP 200 with an empty body' };
    }
  }

  #read(message: Message, facts: EnvelopeFacts, content: Content, onNamed?: (envelope: Envelope) => void): void {
    const { record } = message;
    const { envelope, fault } = readEnvelope(content.bytes);
    // Text can parse as a field or two by chance; a real start of an envelope names its target too.
    if (fault === undefined || (envelope.intentId !== '' && envelope.targetAgent !== '')) {
      onNamed?.(envelope);
      record.from = asString(envelope.sourceAgent) ?? record.from;
      record.to = asString(envelope.targetAgent) ?? record.to;
      showEnvelope(message, envelope, content);
    }
    if (content.fault !== undefined) record.unreadable = content.fault;
    else if (fault !== undefined) {
      facts.malformed = { shape: shapeOf(content.bytes), detail: fault };
      record.unreadable = `not an envelope: ${content.empty ? 'the body is empty' : fault}`;
      showBody(message, content);
    } else {
      const { seal, key } = showPayload(message, envelope, content, this.#keys(), this.#key);
      facts.seal = seal;
      this.#key = key;
    }
  }

  /** An error's body may be text, JSON or an envelope of its own. */
  #refusal(message: Message, facts: EnvelopeFacts, content: Content, status: number): CallError {
    const { record } = message;
    const { envelope, fault } = readEnvelope(content.bytes);
    if (fault === undefined && envelope.intentId === record.intentId) this.#read(message, facts, content);
    else showBody(message, content);
    const said = (record.text ?? errorIn(record.payload) ?? '').trim().slice(0, MAX_ERROR_LENGTH);
    const explained = said !== '' && !said.startsWith('<');
    return { code: status, reason: REASON.exec(said)?.[0], message: explained ? said : `HTTP ${status}` };
  }
}

function showBody(message: Message, content: Content): void {
  const json = content.tryJson();
  if (isObject(json)) message.record.payload = json;
  else if (textOf(content.bytes)) message.record.text = masked(message, content, content.text());
}

function errorIn(payload: unknown): string | undefined {
  if (!isObject(payload)) return asString(payload);
  return errorIn(payload.error) ?? asString(payload.reason) ?? asString(payload.code) ?? asString(payload.message);
}
