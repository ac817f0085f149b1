import type { A2aPayload } from '../../model/a2a.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import { toRoleName, toStateName } from './enums.ts';
import { listOf, rearranged, same, shape, withoutUndefined, type Translate } from './respell.ts';

// Translation goes by what an object holds, not by the call's version, so that a mix of dialects still reads.

const partFields = shape(
  { raw: same, url: same, filename: same, mediaType: same, metadata: same },
  {
    kind: null,
    type: null,
    bytes: 'raw',
    fileWithBytes: 'raw',
    uri: 'url',
    fileWithUri: 'url',
    name: 'filename',
    fileName: 'filename',
    mimeType: 'mediaType',
  },
);

function flattenFile(part: JsonObject): JsonObject {
  if (isObject(part.file)) {
    const { file, ...rest } = part;
    return { ...file, ...rest };
  }
  if ((part.kind ?? part.type) !== 'file' || typeof part.data !== 'string') return part;
  const { data: raw, ...rest } = part;
  return { raw, ...rest };
}

/** The 0.3 proto wraps data once more. The same shape is plain data in 1.0, so only the dialect tells. */
function unwrapData(part: JsonObject): JsonObject {
  const wrapped = isObject(part.data) && part.kind === undefined && Object.keys(part.data).join() === 'data';
  return wrapped ? { ...part, data: (part.data as JsonObject).data } : flattenFile(part);
}

/** 0.1 tells artifacts apart by `index`. */
function nameByIndex(artifact: JsonObject): JsonObject {
  if (typeof artifact.index !== 'number') return artifact;
  const { index, ...rest } = artifact;
  return { artifactId: String(index), ...rest };
}

/** The informal dialect may put the state and the message on the task itself, or give the status as a word. */
function gatherStatus(task: JsonObject): JsonObject {
  if (isObject(task.status) || (task.state ?? task.status ?? task.message) === undefined) return task;
  const { state, status, message, ...rest } = task;
  const spoken = typeof message === 'string' ? { role: 'agent', parts: [{ text: message }] } : message;
  return { ...rest, status: withoutUndefined({ state: state ?? status, message: spoken }) };
}

/** 0.1 has the chunk flags inside the artifact. */
function liftChunkFlags(update: JsonObject): JsonObject {
  if (!isObject(update.artifact) || !('append' in update.artifact || 'lastChunk' in update.artifact)) return update;
  const { append, lastChunk, ...artifact } = update.artifact;
  return withoutUndefined({ append, lastChunk, ...update, artifact });
}

const KINDS = new Map<unknown, string>([
  ['task', 'task'],
  ['message', 'message'],
  ['status-update', 'statusUpdate'],
  ['artifact-update', 'artifactUpdate'],
]);
const WRAPPERS = ['task', 'statusUpdate', 'artifactUpdate', 'status_update', 'artifact_update', 'msg'];

/** Which 1.0 wrapper a bare object belongs in; `wrapped` if it has one. */
function wrapperOf(value: JsonObject): string | undefined {
  if (value.kind !== undefined && KINDS.has(value.kind)) return KINDS.get(value.kind);
  for (const wrapper of WRAPPERS) if (isObject(value[wrapper])) return 'wrapped';
  if (isObject(value.artifact)) return 'artifactUpdate';
  if (value.status !== undefined || value.state !== undefined) return 'final' in value ? 'statusUpdate' : 'task';
  if (value.artifacts !== undefined) return 'task';
  if (isObject(value.message)) return 'wrapped';
  if (value.role !== undefined || value.parts !== undefined) return 'message';
  return (value.id ?? value.taskId ?? value.task_id) === undefined ? undefined : 'task';
}

export interface WorkSpelling {
  message: Translate;
  task: Translate;
  /** An answer, stream event or push notification; `undefined` for what is none of them. */
  event(value: unknown): A2aPayload | undefined;
}

function workSpelling(flattenPart: (part: JsonObject) => JsonObject): WorkSpelling {
  const parts = listOf(rearranged(flattenPart, partFields));
  const ids = { taskId: same, contextId: same, metadata: same };
  const message = shape(
    { ...ids, messageId: same, role: toRoleName, parts, referenceTaskIds: same, extensions: same },
    { kind: null, content: 'parts' },
  );
  const artifact = rearranged(nameByIndex, shape({ artifactId: same, name: same, description: same, parts }));
  const status = shape({ state: toStateName, message, timestamp: same }, { update: 'message' });
  const task = rearranged(
    gatherStatus,
    shape(
      { id: same, contextId: same, status, artifacts: listOf(artifact), history: listOf(message), metadata: same },
      { kind: null, taskId: 'id', sessionId: 'contextId' },
    ),
  );
  const updateAliases = { kind: null, final: null, id: 'taskId', sessionId: 'contextId' };
  const statusUpdate = rearranged(gatherStatus, shape({ ...ids, status }, updateAliases));
  const artifactUpdate = rearranged(
    liftChunkFlags,
    shape({ ...ids, artifact, append: same, lastChunk: same }, updateAliases),
  );
  const wrapped = shape({ task, message, statusUpdate, artifactUpdate }, { msg: 'message' });
  return {
    message,
    task,
    event(value) {
      const wrapper = isObject(value) ? wrapperOf(value) : undefined;
      if (wrapper === undefined) return undefined;
      return wrapped(wrapper === 'wrapped' ? value : { [wrapper]: value }) as A2aPayload;
    },
  };
}

export const WORK = workSpelling(flattenFile);
/** For 0.3 over REST and gRPC. */
export const PROTO_03_WORK = workSpelling(unwrapData);
