import type { IntentSummary } from '../model/intent.ts';
import type { TrafficRecord } from '../model/record.ts';
import { STATES } from '../model/states.ts';
import { referencesOf, traceParentOf } from '../model/trace.ts';
import { headerValues, valuesAt } from './paths.ts';

/** A record or an intent's summary, which name their common fields alike. */
export type Subject = Partial<Omit<TrafficRecord, 'findings'> & IntentSummary> &
  Pick<TrafficRecord, 'findings' | 'time'>;

export interface Field {
  name: string;
  /** How a value is written and compared. `json` is a name, or a number when it follows `>` or `<`. */
  kind: 'name' | 'id' | 'words' | 'json' | 'number' | 'duration' | 'size' | 'time' | 'since' | 'until';
  help: string;
  example: string;
  /** Every value it can have. */
  choices?: readonly string[];
  /** The name goes on, as in `payload.sku`. */
  nested?: true;
  /** An intent matches when one of its records does. Other fields are read from its summary. */
  perRecord?: true;
  /** It has few distinct values, and the store keeps a list of them. */
  facet?: true;
  /** One value, several, or `undefined`. */
  read: (subject: Subject, path: readonly string[]) => unknown;
}

function ofFindings(key: 'code' | 'severity'): Field['read'] {
  return ({ findings }) => (findings.length === 0 ? undefined : findings.map((finding) => finding[key]));
}

const timeOf = ({ time }: Subject): number => Date.parse(time);

// prettier-ignore
export const FIELDS: readonly Field[] = [
  { name: 'state', kind: 'name', facet: true, choices: Object.keys(STATES), read: (it) => it.state,
    example: 'state:failed', help: "The state that a record reports; an intent's present state" },
  { name: 'from', kind: 'name', facet: true, read: (it) => it.from,
    example: 'from:*order*', help: "Who wrote the message; an intent's caller" },
  { name: 'to', kind: 'name', facet: true, read: (it) => it.to,
    example: 'to:*inventory*', help: 'Whom the message is for; the agent that an intent was sent to' },
  { name: 'method', kind: 'name', facet: true, read: (it) => it.method,
    example: '-method:GetTask', help: 'The method; for an intent, that of its first call' },
  { name: 'call', kind: 'name', facet: true, perRecord: true, read: (it) => it.method,
    example: 'call:CancelTask', help: "The method of any of an intent's calls" },
  { name: 'duration', kind: 'duration', read: (it) => it.durationMs,
    example: 'duration:>2s', help: 'How long an answer or an intent took' },
  { name: 'payload', kind: 'json', nested: true, perRecord: true, read: (it, path) => valuesAt(it.payload, path),
    example: 'payload.sku:ABC-123', help: 'A value in the payload, by its path' },
  { name: 'text', kind: 'words', perRecord: true, read: (it) => it.text,
    example: 'text:"out of stock"', help: 'Words in the text parts only' },
  { name: 'finding', kind: 'name', facet: true, read: ofFindings('code'),
    example: 'finding:*signature*', help: 'The code of a finding' },
  { name: 'severity', kind: 'name', facet: true, choices: ['error', 'warning', 'info'], read: ofFindings('severity'),
    example: 'severity:error,warning', help: 'The severity of a finding' },
  { name: 'error', kind: 'name', facet: true, perRecord: true,
    read: ({ error }) => error && [error.reason ?? '', error.code ?? ''],
    example: 'error:TASK_NOT_FOUND', help: 'The reason or code of an error' },
  { name: 'status', kind: 'number', facet: true, perRecord: true, read: (it) => it.status,
    example: 'status:5xx', help: 'The status of an answer' },
  { name: 'intent', kind: 'id', read: (it) => it.intentId,
    example: 'intent:inv-req-9a8b7c6d', help: 'The id of the intent, which for A2A is the task id' },
  { name: 'context', kind: 'id', read: (it) => it.contextId,
    example: 'context:c1', help: 'The A2A context id' },
  { name: 'message', kind: 'id', perRecord: true, read: (it) => it.messageId,
    example: 'message:m1', help: 'The id of a message' },
  { name: 'trace', kind: 'id', perRecord: true,
    read: (it) => it.type === 'request' ? traceParentOf(it as TrafficRecord)?.traceId : undefined,
    example: 'trace:4bf92f3577b34da6a3ce929d0e0e4736', help: 'The trace id in a request\'s traceparent' },
  { name: 'references', kind: 'id', perRecord: true,
    read: (it) => referencesOf(it as TrafficRecord),
    example: 'references:t1', help: "A task in a message's referenceTaskIds" },
  { name: 'during', kind: 'id', read: (it) => it.during,
    example: 'during:t1', help: 'The one inbound intent that was open when this call was made' },
  { name: 'replay', kind: 'id', read: (it) => it.replayOf ?? it.of,
    example: 'replay:t1', help: 'The intent that this one replays' },
  { name: 'time', kind: 'time', read: timeOf,
    example: 'time:>=2027-01-02T12:00', help: 'When a record passed or an intent began; UTC unless a zone is given' },
  { name: 'since', kind: 'since', read: timeOf,
    example: 'since:15m', help: 'No longer ago than this, or from this time on' },
  { name: 'until', kind: 'until', read: timeOf,
    example: 'until:1h', help: 'Longer ago than this, or before this time' },
  { name: 'type', kind: 'name', facet: true, perRecord: true, read: (it) => it.type,
    choices: ['request', 'response', 'event', 'control', 'finding', 'gap', 'replay', 'log'],
    example: 'type:request', help: 'The type of a record' },
  { name: 'protocol', kind: 'name', facet: true, choices: ['envelope', 'a2a', 'mcp', 'other'], read: (it) => it.protocol,
    example: 'protocol:a2a', help: 'The protocol' },
  { name: 'version', kind: 'name', facet: true, read: (it) => it.version,
    example: 'version:0.3', help: 'The dialect of the protocol' },
  { name: 'transport', kind: 'name', facet: true, choices: ['http', 'jsonrpc', 'rest', 'grpc'], read: (it) => it.transport,
    example: 'transport:grpc', help: 'The binding' },
  { name: 'direction', kind: 'name', facet: true, choices: ['inbound', 'outbound'], read: (it) => it.direction,
    example: 'direction:outbound', help: 'Whether the tapped agent got the call or made it' },
  { name: 'source', kind: 'name', facet: true, read: (it) => it.source,
    example: 'source:inventory-*', help: 'The pod or host that captured it' },
  { name: 'upstream', kind: 'name', facet: true, read: (it) => it.upstream,
    example: 'upstream:*:9000', help: 'The origin that a request went to' },
  { name: 'signature', kind: 'name', facet: true, perRecord: true, read: (it) => it.signature,
    choices: ['valid', 'invalid', 'unchecked', 'absent'],
    example: 'signature:invalid', help: "The result of checking an envelope's signature" },
  { name: 'unreadable', kind: 'name', facet: true, perRecord: true, read: (it) => it.unreadable,
    example: 'unreadable:*key*', help: 'Why a record has no payload' },
  { name: 'header', kind: 'json', nested: true, perRecord: true,
    read: (it, path) => headerValues(it.http, path.join('.').toLowerCase()),
    example: 'header.user-agent:python*', help: 'An HTTP header, by its name' },
  { name: 'path', kind: 'name', perRecord: true, read: (it) => it.http?.path,
    example: 'path:/v1/*', help: 'The path and query of a request' },
  { name: 'size', kind: 'size', perRecord: true, read: (it) => it.size,
    example: 'size:>1MiB', help: 'The size of a body on the wire' },
  { name: 'key', kind: 'number', read: (it) => it.intentKey,
    example: 'key:41', help: 'The intentKey, which unlike an id is unique in a database' },
  { name: 'exchange', kind: 'number', perRecord: true, read: (it) => it.exchange,
    example: 'exchange:17', help: 'The number that a request shares with its answer and events' },
  { name: 'id', kind: 'number', perRecord: true, read: (it) => it.id,
    example: 'id:40..60', help: 'The number of a record' },
];

/** Other names for fields. */
export const ALIASES: Readonly<Record<string, string>> = { task: 'intent', findings: 'finding' };

/** All that may stand before a colon. */
export const FIELD_NAMES = [...FIELDS.map(({ name }) => name), ...Object.keys(ALIASES), 'has'];

export const ID_FIELDS = FIELDS.filter(({ kind }) => kind === 'id');

export function fieldNamed(name: string): Field | undefined {
  return FIELDS.find((field) => field.name === name || field.name === ALIASES[name]);
}
