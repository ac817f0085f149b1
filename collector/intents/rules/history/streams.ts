import type { TrafficRecord } from '../../../model/record.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import { objectsIn, workOf } from '../../../protocols/a2a/parts.ts';
import type { Call } from '../../../protocols/codec.ts';
import { isPastLimit, type Seen } from '../rule.ts';
import { fingerprint } from './recent.ts';

const MAX_ARTIFACTS = 1000;
const TAIL_LENGTH = 32;

/** When the agent says that it wrote a status update. */
export function writtenAt(record: TrafficRecord): number | undefined {
  const timestamp = workOf(record).statusUpdate?.status?.timestamp;
  return typeof timestamp === 'string' ? Date.parse(timestamp) || undefined : undefined;
}

/** Tells updates apart without reading their content, which is spelt differently in each binding. */
export function updatePrint(record: TrafficRecord): number | undefined {
  const { statusUpdate, artifactUpdate } = workOf(record);
  const name = statusUpdate ? record.state : artifactUpdate?.artifact?.artifactId;
  return (statusUpdate ?? artifactUpdate) ? fingerprint(name, record.text?.length) : undefined;
}

export interface Stream {
  lastEventAt: number;
  /** Whether it began with a direct Message. */
  direct: boolean;
  /** Whether every artifact of the task so far is in `artifacts`. */
  knowsArtifacts: boolean;
  /** By the fingerprint of each artifact's id: whether its last chunk has come. */
  artifacts: Map<number, boolean>;
  lastEvent?: 'past a limit' | 'unfinished';
  /** The first status update that had a timestamp. */
  firstStamp?: { writtenAt: number; arrivedAt: number };
  /** The prints of its latest updates. */
  tail: number[];
}

export class StreamHistory {
  readonly #streams = new WeakMap<Call, Stream>();

  get(call: Call): Stream | undefined {
    return this.#streams.get(call);
  }

  learn({ record, call, facts, message: { time } }: Seen<A2aFacts>): void {
    const { task, message, artifactUpdate } = workOf(record);
    let stream = this.#streams.get(call);
    if (!stream) {
      const knowsArtifacts = facts.taskId === undefined;
      stream = { lastEventAt: time, direct: message !== undefined, knowsArtifacts, artifacts: new Map(), tail: [] };
      this.#streams.set(call, stream);
    }
    stream.lastEventAt = time;
    if (task && facts.answers === 1) stream.knowsArtifacts = true;
    for (const { artifactId } of objectsIn(task?.artifacts)) mark(stream, artifactId, false);
    if (artifactUpdate) mark(stream, artifactUpdate.artifact?.artifactId, artifactUpdate.lastChunk === true);
    if (record.unreadable !== undefined) stream.knowsArtifacts = false;
    stream.lastEvent = isPastLimit(record) ? 'past a limit' : record.cut && 'unfinished';
    const written = stream.firstStamp ? undefined : writtenAt(record);
    if (written !== undefined) stream.firstStamp = { writtenAt: written, arrivedAt: time };
    const print = updatePrint(record);
    if (print !== undefined && stream.tail.push(print) > TAIL_LENGTH) stream.tail.shift();
  }
}

function mark(stream: Stream, artifactId: unknown, finished: boolean): void {
  if (stream.artifacts.size < MAX_ARTIFACTS) stream.artifacts.set(fingerprint(artifactId), finished);
  else stream.knowsArtifacts = false;
}
