import type { Task } from '../../../model/a2a.ts';
import { isObject, type JsonObject } from '../../../model/json.ts';
import { A2A_ERRORS, detailsOf, errorInfoIn, isTaskNotFound } from '../../../protocols/a2a/errors.ts';
import { OPERATIONS } from '../../../protocols/a2a/operations.ts';
import { objectsIn, statusOf, textOfParts, workOf } from '../../../protocols/a2a/parts.ts';
import { clip, info, quote, warning } from '../rule.ts';
import { answerHeader, answers, failures, messages, responses, STREAMS, type A2aRule, type A2aSeen } from './scope.ts';

const ERROR_DOMAIN = 'a2a-protocol.org';

/** The rules that give a failed call's own reason. */
const EXPLANATIONS = new Set([
  'card-not-found',
  'version-mismatch',
  'task-forgotten',
  'part-oversized',
  'auth-missing',
  'auth-refused',
  'scope-mismatch',
  'webhook-failed',
  'stream-refused',
]);

const HINTS = new Map<unknown, string>([
  [
    'TASK_NOT_FOUND',
    'Check the id, and that the call reaches the replica and tenant that made the task. A client must not make up a task id.',
  ],
  ['TASK_NOT_CANCELABLE', 'The task has ended, or the agent cannot stop it. Fetch it with GetTask.'],
  [
    'PUSH_NOTIFICATION_NOT_SUPPORTED',
    'Poll or stream instead, or give the agent a push store and declare pushNotifications.',
  ],
  ['UNSUPPORTED_OPERATION', "Compare the call with the card's capabilities, and check that the task has not ended."],
  [
    'CONTENT_TYPE_NOT_SUPPORTED',
    "Compare the parts' media types and acceptedOutputModes with the card's input and output modes.",
  ],
  ['EXTENSION_SUPPORT_REQUIRED', "List the card's required extensions in the A2A-Extensions header."],
  ['INVALID_PARAMS', "Look at the request's own findings, and at the error's data in the payload."],
  ['METHOD_NOT_FOUND', 'The agent does not have this method. Check its version and its capabilities.'],
  ['RESOURCE_EXHAUSTED', 'Send less, or less often. gRPC takes messages up to 4 MiB by default.'],
]);

/** The error's code, name and words. */
function describeError({ record: { error } }: A2aSeen): string {
  const name = [error?.reason && clip(error.reason), error?.code].filter(Boolean).join(' ');
  return error?.message === `HTTP ${name}` ? name : `${name}: ${quote(error?.message)}`;
}

function errorShapeFault({ record: { error, status }, facts }: A2aSeen, sent: JsonObject): string | undefined {
  const { transport } = facts;
  if (!error || transport === 'http') return undefined;
  const details = detailsOf(sent);
  const errorInfo = errorInfoIn(details);
  if (details.some((detail) => !('@type' in detail))) return 'has details without @type';
  const lawful = errorInfo && A2A_ERRORS.get(error.reason ?? '')?.[transport];
  const code = transport === 'rest' ? status : error.code;
  // An error in the middle of a REST stream has no status of its own.
  if (lawful && code !== undefined && !lawful.includes(code)) return `should have the code ${lawful.join(' or ')}`;
  if (lawful && errorInfo.domain !== ERROR_DOMAIN)
    return `has the domain ${quote(errorInfo.domain)}, not "${ERROR_DOMAIN}"`;
  return !errorInfo && transport !== 'jsonrpc' && isTaskNotFound(error, facts)
    ? 'has no ErrorInfo to name it'
    : undefined;
}

function listFault({ facts }: A2aSeen, list: JsonObject): string | undefined {
  const tasks = objectsIn(list.tasks as Task[]);
  const times = tasks.map(({ status }) => Date.parse(quote(status?.timestamp).slice(1, -1))).filter(Number.isFinite);
  if (times.some((time, index) => time > (times[index - 1] ?? Infinity))) return 'is not sorted newest first';
  const withArtifacts = tasks.some(({ artifacts }) => objectsIn(artifacts).length > 0);
  const unasked = withArtifacts && facts.options?.includeArtifacts !== true;
  return unasked ? 'has artifacts, though includeArtifacts was not set' : undefined;
}

export const FAILURE_RULES = [
  {
    code: 'task-failed',
    severity: 'error',
    about:
      'A task ended as failed, or as rejected (a warning), inside a call that succeeded. The finding gives the reason from its status.',
    hint: "Look for the task's id in the agent's log. Clients must read status.state, since HTTP and JSON-RPC both report success.",
    on: messages(),
    check: (seen) => {
      const { record, intent } = seen;
      const { state } = record;
      if ((state !== 'failed' && state !== 'rejected') || intent?.state === state || record.error) return undefined;
      const work = workOf(record);
      const status = statusOf(work);
      const extras: JsonObject = { ...status, ...(work.task ?? work.statusUpdate) };
      const reasons = [extras.error_code, textOfParts(status?.message?.parts) ?? extras.error].filter(
        (reason) => reason != null,
      );
      const why =
        reasons.length > 0
          ? `: ${reasons.map((reason) => (typeof reason === 'string' ? clip(reason) : quote(reason))).join(', ')}`
          : ', with no reason given.';
      return state === 'failed' ? `Failed${why}` : warning(`Rejected${why}`);
    },
  },
  {
    code: 'stream-refused',
    severity: 'error',
    about:
      'A streaming call was refused with a plain JSON error under HTTP 200. That is lawful, but SSE clients read it as an empty stream that succeeded.',
    hint: 'Check the Content-Type before reading events, and read JSON as an error. If the agent does not stream, use SendMessage.',
    on: failures(STREAMS),
    check: (seen) => {
      const { record, call } = seen;
      if (call.grpc || call.streamed || record.status !== 200 || !record.error || record.ended) return undefined;
      return `${describeError(seen)}, sent as plain JSON inside HTTP 200 in place of the stream.`;
    },
  },
  {
    code: 'call-failed',
    severity: 'error',
    about:
      'A call got a JSON-RPC error, a gRPC status or an HTTP error that no other rule explains. A redirect is `info`.',
    hint: "Read the error in the record's payload, and look in the agent's log at that time.",
    on: answers(),
    check: (seen) => {
      const { record, call } = seen;
      const status = call.response?.status ?? 0;
      if (status > 300 && status < 400 && status !== 304 && record.method !== 'PushNotification') {
        const message = `The call was redirected (${status}) to ${quote(answerHeader(seen, 'location'))}.`;
        return info(
          message,
          'Put the final URL in the card, with its scheme and last slash. Many clients follow no redirect, or drop the body or the credential.',
        );
      }
      if (!record.error || record.ended || record.findings.some(({ code }) => EXPLANATIONS.has(code))) return undefined;
      const how = status >= 400 ? `under HTTP ${status}` : call.grpc ? 'as a gRPC status' : `inside HTTP ${status}`;
      const error = describeError(seen);
      const method = record.method ?? '';
      const message = error === `${status}` ? `HTTP ${status} from ${method}.` : `${error}, from ${method} ${how}.`;
      return { message, hint: HINTS.get(record.error.reason) };
    },
  },
  {
    code: 'error-malformed',
    severity: 'warning',
    about:
      'A 1.0 error has the wrong code for its reason, details without `@type`, or over REST or gRPC no `ErrorInfo`. The codes of both 1.0.0 and 1.0.1 are accepted.',
    hint: `Raise the SDK's own error types, or add a google.rpc.ErrorInfo with the reason and the domain ${ERROR_DOMAIN}. Clients tell errors apart by it.`,
    on: failures(),
    check: (seen) => {
      const { version, sentError } = seen.facts;
      const fault = version === '1.0' && sentError ? errorShapeFault(seen, sentError) : undefined;
      return fault && `The error ${describeError(seen)} ${fault}.`;
    },
  },
  {
    code: 'list-invalid',
    severity: 'warning',
    about:
      'A 1.0 task list is not sorted newest first, or has artifacts that were not asked for. A missing `nextPageToken` is `info`, since ProtoJSON leaves out an empty one.',
    hint: 'Sort by status time, newest first; leave out artifacts unless includeArtifacts is set; always write nextPageToken, empty on the last page.',
    on: responses([OPERATIONS.list.name]),
    check: (seen) => {
      const { record, facts } = seen;
      const { payload } = record;
      if (facts.version !== '1.0' || facts.body === undefined || !isObject(payload)) return undefined;
      const fault = listFault(seen, payload);
      if (fault !== undefined) return `The list ${fault}.`;
      return facts.transport !== 'grpc' && payload.nextPageToken === undefined
        ? info('The list has no nextPageToken.')
        : undefined;
    },
  },
] satisfies A2aRule[];
