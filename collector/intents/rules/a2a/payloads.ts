import type { Part } from '../../../model/a2a.ts';
import { isObject } from '../../../model/json.ts';
import { formatSize } from '../../../model/units.ts';
import { objectsIn, workOf } from '../../../protocols/a2a/parts.ts';
import { info, isMalformed, quote, type Verdict } from '../rule.ts';
import type { Flaw } from '../schema/checks.ts';
import { describeFlaws, flawsOf } from '../schema/flaws.ts';
import { answerHeader, answers, messages, requestHeader, SENDS, type A2aRule, type A2aSeen } from './scope.ts';

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;

/** Reports the schema flaws of one kind. `lead` follows "The request" or "The answer". */
export function schemaCheck(kinds: Flaw['kind'][], lead: (seen: A2aSeen) => string) {
  return (seen: A2aSeen): Verdict | undefined => {
    const all = flawsOf(seen);
    if (all.length === 0) return undefined;
    const subject = seen.record.type === 'request' ? 'The request' : 'The answer';
    return describeFlaws(
      `${subject} ${lead(seen)}`,
      all.filter(({ kind }) => kinds.includes(kind)),
    );
  };
}

const invalid = schemaCheck(['invalid'], ({ facts }) => `breaks the schema of A2A ${facts.version}`);
const badBase64 = schemaCheck(['base64'], () => 'has a file that is not valid base64');
const urlSafe = schemaCheck(['url-safe'], () => 'has a file that standard base64 decoders reject or corrupt');

function rpcFault({ record, message: { wire }, call }: A2aSeen): string | undefined {
  if (!isObject(wire)) return Array.isArray(wire) ? 'is a batch, which A2A agents do not take' : 'is not an object';
  if (wire.jsonrpc !== '2.0') return `has ${quote(wire.jsonrpc)} as its jsonrpc member, not "2.0"`;
  if (record.type === 'request') {
    if (typeof wire.method !== 'string') return 'has no method';
    return wire.id === undefined ? 'has no id, which makes it a notification that gets no answer' : undefined;
  }
  if (wire.error == null) return 'result' in wire ? undefined : 'has neither result nor error';
  if (wire.result != null) return 'has both result and error';
  const shaped = isObject(wire.error) && Number.isInteger(wire.error.code) && typeof wire.error.message === 'string';
  return shaped || call.response?.status !== 200 ? undefined : 'has an error without an integer code and a message';
}

function sizeOf({ text, raw }: Part): { kind: 'text' | 'file'; bytes: number } {
  if (typeof text === 'string') return { kind: 'text', bytes: Buffer.byteLength(text) };
  return { kind: 'file', bytes: typeof raw === 'string' ? Buffer.byteLength(raw, 'base64') : 0 };
}

/** Long texts are routine outside the informal dialect. */
function oversizedPart({ record, facts, settings }: A2aSeen): Verdict | undefined {
  for (const [index, part] of objectsIn(workOf(record).message?.parts).entries()) {
    if (part.text !== undefined && facts.version !== 'informal') continue;
    const { kind, bytes } = sizeOf(part);
    const limit = settings.thresholds[`${kind}-part`];
    if (bytes > limit)
      return info(`Part ${index} is a ${kind} of ${formatSize(bytes)}, over the common limit of ${formatSize(limit)}.`);
  }
  return undefined;
}

export const PAYLOAD_RULES = [
  {
    code: 'payload-unreadable',
    severity: 'error',
    about: 'A request or a successful answer is not the JSON or protobuf that its binding calls for, or is empty.',
    hint: "Look at the record's text. An HTML page comes from a login screen or a catch-all route; broken JSON, from a body that was built by hand.",
    on: messages(),
    check: (seen) => {
      const { record, call, facts } = seen;
      if (record.type === 'response' && record.size === undefined) {
        const owed = facts.operation.answer === 'work' && facts.version !== 'informal' && !call.streamed;
        const empty = owed && record.status === 200 && !record.error && !record.ended;
        return empty ? 'The agent answered 200 with no body.' : undefined;
      }
      // Bodies past the debugger's own limits, cards and stream events each have their own rule.
      if (!isMalformed(record)) return undefined;
      if (facts.operation.answer === 'card' && record.type !== 'request') return undefined;
      if (record.type === 'event' && !call.grpc) return undefined;
      if (record.type === 'response' && /^\s*(?:data|event):/.test(record.text ?? '')) return undefined;
      const type = (record.type === 'request' ? requestHeader : answerHeader)(seen, 'content-type');
      const body = record.size === undefined ? 'empty' : `${record.unreadable ?? ''} (Content-Type: ${type ?? 'none'})`;
      return `The ${record.type === 'request' ? 'request' : 'answer'} is ${body}.`;
    },
  },
  {
    code: 'rpc-invalid',
    severity: 'warning',
    about: 'A message is not valid JSON-RPC 2.0, or is not sent as JSON. Errors that a gateway writes are exempt.',
    hint: 'Send {"jsonrpc": "2.0", "id", "method", "params"} as application/json, and answer with the same id and one of result and error.',
    on: messages(),
    check: (seen) => {
      const { record, message, call, facts } = seen;
      if (facts.transport !== 'jsonrpc' || message.wire === undefined) return undefined;
      if (record.type !== 'request' && (call.response?.status ?? 0) >= 300) return undefined;
      const subject = record.type === 'request' ? 'request' : 'answer';
      const fault = rpcFault(seen);
      if (fault !== undefined) return `The JSON-RPC ${subject} ${fault}.`;
      if (record.type === 'event') return undefined;
      const type = answerHeader(seen, 'content-type');
      if (type === 'application/json' || /json/i.test(type ?? '')) return undefined;
      return `The JSON-RPC ${subject} has the Content-Type ${type ?? 'missing'}, not application/json.`;
    },
  },
  {
    code: 'rpc-id-mismatch',
    severity: 'error',
    about:
      "A JSON-RPC answer or stream event does not repeat its request's id. A null id is lawful on an error that came before the request was read.",
    hint: 'Echo the id with its type: 0 is an id, and 1 is not "1". Clients drop or reject an answer under another id.',
    on: answers(),
    check: ({ message: { wire }, facts: { rpcId }, record: { error }, call }) => {
      if (rpcId === undefined || !isObject(wire) || wire.id === rpcId || !('jsonrpc' in wire)) return undefined;
      const unread =
        error?.code === PARSE_ERROR || error?.code === INVALID_REQUEST || (call.response?.status ?? 0) >= 400;
      if ((wire.id == null && unread) || quote(wire.id) === quote(rpcId)) return undefined;
      return `The request has the id ${quote(rpcId)}, and the answer has ${quote(wire.id)}.`;
    },
  },
  {
    code: 'payload-invalid',
    severity: 'warning',
    about:
      'A message lacks a required field, or has a value of the wrong type; the finding gives the JSON path. It is `info` where the official SDKs let it pass. Unknown fields are lawful.',
    hint: "Mend the field at that path, or build the object with the SDK's own types. A strict reader rejects the whole message or task.",
    on: messages(),
    check: (seen) => {
      const flaws = flawsOf(seen);
      // The other version's shape is the cause, and these are only its effects.
      return flaws.length === 0 || flaws.some(({ kind, minor }) => kind === 'dialect' && !minor)
        ? undefined
        : invalid(seen);
    },
  },
  {
    code: 'payload-spelling',
    severity: 'info',
    about:
      'A message has snake_case names, numbers for enums, or a time that is not in UTC. ProtoJSON readers accept these, but senders must not use them.',
    hint: 'Write camelCase names, enums by name and times ending in Z. In Python, leave preserving_proto_field_name off.',
    on: messages(),
    check: schemaCheck(['spelling'], () => 'is not spelt as the specification asks'),
  },
  {
    code: 'base64-invalid',
    severity: 'warning',
    about:
      "A file's bytes are not valid base64. The URL-safe alphabet is lawful in ProtoJSON, and where the card's `encoding` declares it.",
    hint: 'Send standard, padded base64 on one line: base64 -w0, or b64encode rather than encodebytes or urlsafe_b64encode.',
    on: messages(),
    check: (seen) => {
      if (flawsOf(seen).length === 0) return undefined;
      const { agent, version } = seen.facts;
      const verdict = badBase64(seen);
      if (verdict !== undefined || /url/i.test(quote(agent?.card.encoding))) return verdict;
      const alphabet = urlSafe(seen);
      const mayBeDeclared = version === 'informal' && !agent && typeof alphabet === 'string';
      return mayBeDeclared ? info(`${alphabet} Its card, which may declare that, was not seen.`) : alphabet;
    },
  },
  {
    code: 'binary-in-data-part',
    severity: 'warning',
    about: 'A data part is a PDF, an image or an archive. It is `info` when the file is only one field of the data.',
    hint: 'Send it as a file part with its media type. Agents hand data parts to a model or a JSON parser as they are.',
    on: messages(),
    check: schemaCheck(['binary'], () => 'has a file in a data part'),
  },
  {
    code: 'part-oversized',
    severity: 'warning',
    about:
      'A send was refused as too large, or with 400 while a part was over the common limits. Such a part alone is `info`; the limit on text holds only for the informal dialect.',
    hint: 'Send a large file by URL and a long text as a file, or raise the body limit of the agent and its proxy (Express takes 100 kB, nginx 1 MB).',
    thresholds: ['text-part', 'file-part'],
    on: messages(SENDS),
    check: (seen) => {
      const { record, call } = seen;
      if (record.type === 'request') return oversizedPart(seen);
      if (!record.error) return undefined;
      const part = call.opening?.findings.find(({ code }) => code === 'part-oversized');
      const saysSo = /(?:payload|entity|request|body|part|file) (?:is )?too large|message larger than max/i.test(
        record.error.message,
      );
      if (!(record.status === 413 || saysSo || (part && record.status === 400))) return undefined;
      const refused = `The agent refused a request of ${formatSize(call.opening?.size ?? 0)}: ${quote(record.error.message)}.`;
      return part ? `${refused} ${part.message}` : refused;
    },
  },
] satisfies A2aRule[];
