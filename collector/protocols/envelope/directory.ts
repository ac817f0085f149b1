import type { Keyring } from '../../keys/keyring.ts';
import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { Dialogue, Message } from '../codec.ts';
import type { Content } from '../content.ts';
import type { EnvelopeFacts } from './facts.ts';
import { byNumber, wholeFields, type Field } from './fields.ts';
import { parseIdentity } from './identity.ts';
import { masked, showIdentity, withhold } from './reveal.ts';
import { readNamed, type MethodTypes } from './schema.ts';

const OPAQUE = /[\w+/=-]{40}/;
const EXPLANATION = /^(error|error_?message|message|reason)$/i;

/** One `Register` call. Both of its messages carry a credential, so neither is stored as bytes. */
export class DirectoryDialogue implements Dialogue {
  readonly protocol = 'envelope';
  readonly transport = 'grpc';
  readonly method = 'Register';
  readonly publicHeaders = [];
  readonly #types: MethodTypes;
  readonly #keyring: Keyring;
  #agentId: string | undefined;

  constructor(types: MethodTypes, keyring: Keyring) {
    this.#types = types;
    this.#keyring = keyring;
  }

  request(message: Message, content: Content): void {
    const facts: EnvelopeFacts = (message.facts = {});
    const fields = fieldsOf(message, content);
    const carrier = fields.find((field) => identityIn(field) !== undefined);
    const named = readNamed(this.#types.client, content.bytes);
    showIdentity(message, facts, carrier && identityIn(carrier), this.#keyring);
    if (named?.aih !== undefined && !carrier) facts.identityFault = 'malformed';
    this.#agentId = message.record.identity?.agentId;
    message.record.from = this.#agentId ?? message.record.from;
    const carrierName = carrier && this.#types.client.fieldsById[carrier.number]?.name;
    const rest = named
      ? Object.fromEntries(Object.entries(named).filter(([name]) => name !== carrierName))
      : byNumber(fields.filter((field) => field !== carrier));
    // An identity in a form that we cannot read still has a signature somewhere.
    const payload = maskStrings(message, content, rest, (name, text) => name === 'endpoint' || !OPAQUE.test(text));
    message.record.payload = payload;
    facts.endpoint = asString(payload.endpoint);
  }

  item(message: Message): void {
    withhold(message);
    message.record.unreadable = 'a further message on a call that should have one';
  }

  response(message: Message, content: Content): void {
    const { record } = message;
    message.facts = {};
    record.to = this.#agentId ?? record.to;
    if (content.empty) return;
    const fields = fieldsOf(message, content);
    let named = readNamed(this.#types.server, content.bytes);
    // An "error" beside a success is the token under another number.
    if (named?.success === true && named.error !== undefined) named = undefined;
    const refused = named !== undefined && named.success !== true && 'success' in this.#types.server.fields;
    // The token may have any name or number, so only the reason for a refusal stays in clear.
    const payload = maskStrings(
      message,
      content,
      named ?? byNumber(fields),
      (name) => refused && EXPLANATION.test(name),
    );
    record.payload = payload;
    if (refused) record.error ??= { message: asString(payload.error) ?? 'the directory refused the registration' };
  }
}

function fieldsOf(message: Message, content: Content): Field[] {
  if (!content.empty) withhold(message);
  if (content.fault !== undefined) throw new Error(content.fault);
  return wholeFields(content.bytes);
}

/** The field as a header value, if it holds an identity: serialized, or as the header's own base64. */
function identityIn({ value }: Field): string | undefined {
  if (typeof value === 'bigint') return undefined;
  const candidates = [value.toString('base64'), value.toString('latin1')];
  return candidates.find((candidate) => parseIdentity(candidate)?.expiresAt !== undefined);
}

function maskStrings(
  message: Message,
  content: Content,
  object: JsonObject,
  isPublic: (name: string, text: string) => boolean,
): JsonObject {
  const mask = (name: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => mask(name, item));
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mask(key, item)]));
    if (typeof value !== 'string') return value;
    return isPublic(name, value)
      ? masked(message, content, { [name]: value })[name]
      : masked(message, content, { directory_token: value }).directory_token;
  };
  return mask('', object) as JsonObject;
}
