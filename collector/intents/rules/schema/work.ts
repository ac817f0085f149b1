import { isObject } from '../../../model/json.ts';
import { quote } from '../rule.ts';
import { anything, boolean, count, filledList, foreign, list, object, string, struct } from './checks.ts';
import type { Check, ObjectRules } from './checks.ts';
import { base64, notAFile, role, state, timestamp, type Style } from './values.ts';

export interface WorkSchema {
  send: Check;
  task: Check;
  /** The answer to a send, a stream event, or a push notification of 1.0. */
  event: Check;
}

const strings = list(string);

const PART_OF_10 = object(
  true,
  {
    text: string,
    raw: base64(true),
    url: string,
    data: notAFile,
    filename: string,
    mediaType: string,
    metadata: struct,
    kind: foreign('0.3', '1.0 has no kind', true),
    type: foreign('0.1', '1.0 has no type', true),
    file: foreign('0.3', '1.0 has raw or url'),
  },
  { oneOf: ['text', 'raw', 'url', 'data'] },
);

const PART_OF_03_PROTO = object(
  true,
  {
    text: string,
    file: object(
      true,
      { fileWithUri: string, fileWithBytes: base64(true) },
      { oneOf: ['fileWithUri', 'fileWithBytes'] },
    ),
    data: object(true, { data: notAFile }),
    raw: foreign('1.0', '0.3 has file.fileWithBytes'),
    url: foreign('1.0', '0.3 has file.fileWithUri'),
  },
  { oneOf: ['text', 'file', 'data'] },
);

const PART_OF_03_JSON = object(
  false,
  {
    kind: string,
    text: string,
    file: object(
      false,
      { bytes: base64(false), uri: string, name: string, mimeType: string },
      { oneOf: ['bytes', 'uri'] },
    ),
    data(value, walk) {
      notAFile(value, walk);
      struct(value, walk);
    },
    metadata: struct,
    type: foreign('0.1', '0.3 has kind', true),
    raw: foreign('1.0', '0.3 has file.bytes'),
    url: foreign('1.0', '0.3 has file.uri'),
  },
  {
    required: ['kind'],
    oneOf: ['text', 'file', 'data'],
    also({ kind, ...content }, walk) {
      if (typeof kind === 'string' && content[kind] == null)
        walk.report('invalid', `has kind ${quote(kind)}, and no such field`);
    },
  },
);

const PARTS: Record<Style, Check> = {
  '1.0': filledList(PART_OF_10),
  '0.3 proto': list(PART_OF_03_PROTO),
  '0.3 JSON': list(PART_OF_03_JSON),
};

function workSchema(style: Style): WorkSchema {
  const proto = style !== '0.3 JSON';
  const parts = PARTS[style];
  /** An object that the 0.3 JSON schema tags with a `kind`. Readers need that only where several kinds can stand. */
  const tagged = (kind: string, fields: Record<string, Check>, required: string[]): Check => {
    const tag: Check = (value, walk) => {
      if (value !== kind) walk.report('invalid', `is ${quote(value)}, not "${kind}"`);
    };
    const common = {
      contextId: string,
      metadata: struct,
      kind: proto ? foreign('0.3 JSON-RPC', `${style} has no kind`, true) : tag,
    };
    return object(proto, { ...common, ...fields }, { required, expected: proto ? [] : ['kind'] });
  };
  const body: Record<string, Check> =
    style === '0.3 proto' ? { content: parts } : { parts, content: foreign('0.3 REST', `${style} has parts`) };
  const message = tagged(
    'message',
    { messageId: string, taskId: string, role: role(style), referenceTaskIds: strings, extensions: strings, ...body },
    ['messageId', 'role', style === '0.3 proto' ? 'content' : 'parts'],
  );
  const artifact = object(
    proto,
    { artifactId: string, name: string, description: string, parts, metadata: struct },
    { required: style === '0.3 proto' ? ['artifactId'] : ['artifactId', 'parts'] },
  );
  const status = object(proto, { state: state(style), message, timestamp: timestamp(style) }, { required: ['state'] });
  const task = tagged(
    'task',
    {
      id: string,
      status,
      artifacts: list(artifact),
      history: list(message),
      sessionId: foreign('0.1', `${style} has contextId`),
    },
    proto ? ['id', 'status'] : ['id', 'contextId', 'status'],
  );
  const final = style === '1.0' ? foreign('0.3', '1.0 ends a stream by closing it', true) : boolean;
  const ids = ['taskId', 'contextId'];
  const statusUpdate = tagged('status-update', { taskId: string, status, final }, [
    ...ids,
    'status',
    ...(proto ? [] : ['final']),
  ]);
  const artifactUpdate = tagged('artifact-update', { taskId: string, artifact, append: boolean, lastChunk: boolean }, [
    ...ids,
    'artifact',
  ]);
  const configuration = object(proto, {
    acceptedOutputModes: strings,
    historyLength: count,
    ...(style === '1.0'
      ? {
          returnImmediately: boolean,
          blocking: foreign('0.3', '1.0 has the opposite, returnImmediately'),
          pushNotificationConfig: foreign('0.3', '1.0 has taskPushNotificationConfig'),
        }
      : {
          blocking: boolean,
          returnImmediately: foreign('1.0', '0.3 has the opposite, blocking'),
          taskPushNotificationConfig: foreign('1.0', '0.3 has pushNotificationConfig'),
        }),
  });
  // ProtoJSON readers also take a field's name in the .proto file, which in 0.3 differs from its JSON name.
  const [inSend, inEvent] = style === '0.3 proto' ? [{ request: message }, { msg: message }] : [{}, {}];
  const sendRules: ObjectRules = style === '0.3 proto' ? { oneOf: ['message', 'request'] } : { required: ['message'] };
  const events = { task, message, statusUpdate, artifactUpdate, ...inEvent };
  return {
    send: object(proto, { message, configuration, metadata: struct, ...inSend }, sendRules),
    task,
    event: proto
      ? object(
          true,
          { ...events, kind: foreign('0.3 JSON-RPC', `${style} wraps the object, as in {"task": …}`) },
          { oneOf: Object.keys(events) },
        )
      : byKind({ task, message, 'status-update': statusUpdate, 'artifact-update': artifactUpdate }),
  };
}

function byKind(kinds: Record<string, Check>): Check {
  const checks = new Map<unknown, Check>(Object.entries(kinds));
  const wrapper = foreign('1.0', '0.3 has the bare object, with a kind');
  const untagged = object(
    false,
    { task: wrapper, message: wrapper, statusUpdate: wrapper, artifactUpdate: wrapper },
    {
      also: ({ kind }, walk) =>
        walk.report('invalid', `has ${quote(kind)} as its kind, not one of ${Object.keys(kinds).join(', ')}`),
    },
  );
  return (value, walk) => (checks.get(isObject(value) ? value.kind : undefined) ?? untagged)(value, walk);
}

/** 0.1 and the informal dialect have no strict readers, so only their files are checked. */
function looseSchema(): WorkSchema {
  const file = object(false, { bytes: base64(false) });
  const filePart = object(false, { file, data: base64(false) });
  const otherPart = object(false, { data: notAFile });
  const parts = list((part, walk) =>
    (isObject(part) && (part.kind ?? part.type) === 'file' ? filePart : otherPart)(part, walk),
  );
  const holder = object(false, { parts });
  const optional =
    (check: Check): Check =>
    (value, walk) =>
      (isObject(value) ? check : anything)(value, walk);
  const work: Check = object(false, {
    message: optional(holder),
    artifact: holder,
    artifacts: list(holder),
    status: optional((value, walk) => work(value, walk)),
    task: optional((value, walk) => work(value, walk)),
  });
  const send = object(false, { message: object(false, { parts }, { required: ['parts'] }) }, { required: ['message'] });
  return { send, task: optional(work), event: optional(work) };
}

export const WORK_SCHEMAS = {
  '1.0': workSchema('1.0'),
  '0.3 proto': workSchema('0.3 proto'),
  '0.3 JSON': workSchema('0.3 JSON'),
  loose: looseSchema(),
};
