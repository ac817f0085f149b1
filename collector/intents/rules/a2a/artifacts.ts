import { isTerminal } from '../../../model/states.ts';
import { objectsIn, workOf } from '../../../protocols/a2a/parts.ts';
import { fingerprint } from '../history/recent.ts';
import { contentPrint } from '../history/tasks.ts';
import { quote } from '../rule.ts';
import { answers, events, lostEvents, STREAMS, taskName, type A2aRule } from './scope.ts';

export const ARTIFACT_RULES = [
  {
    code: 'artifact-append-unknown',
    severity: 'warning',
    about:
      'A chunk has `append: true` for an artifact that was never started. It is quiet on a stream that joined without a snapshot of the task.',
    hint: 'Send the first chunk with append: false, and keep one artifactId for all chunks. Some SDKs drop such chunks while the task completes.',
    on: events(STREAMS),
    check: (seen) => {
      const { record, facts, history, call } = seen;
      const { append, artifact } = workOf(record).artifactUpdate ?? {};
      if (append !== true || lostEvents(seen)) return undefined;
      const stream = history.streams.get(call);
      if (
        !(stream?.knowsArtifacts ?? facts.taskId === undefined) ||
        stream?.artifacts.has(fingerprint(artifact?.artifactId))
      )
        return undefined;
      return `A chunk is appended to the artifact ${quote(artifact?.artifactId)}, which was never started.`;
    },
  },
  {
    code: 'artifact-after-last-chunk',
    severity: 'info',
    about: 'A chunk is appended to an artifact after the one marked `lastChunk`.',
    hint: 'Set lastChunk on the final chunk only. Clients may have shown or saved the artifact by then.',
    on: events(STREAMS),
    check: ({ record, history, call }) => {
      const { append, artifact } = workOf(record).artifactUpdate ?? {};
      const finished = append === true && history.streams.get(call)?.artifacts.get(fingerprint(artifact?.artifactId));
      return finished
        ? `A chunk is appended to the artifact ${quote(artifact?.artifactId)} after its last chunk.`
        : undefined;
    },
  },
  {
    code: 'artifact-changed',
    severity: 'warning',
    about:
      "An artifact is updated after its task's end, or differs between two snapshots of the finished task. Merged text chunks and a newly signed URL are no change.",
    hint: 'Finish every artifact before the terminal status, and store it rather than make it anew on each read. A revision belongs in a new task.',
    on: answers(),
    check: (seen) => {
      const { record, facts, memory } = seen;
      const { task, artifactUpdate } = workOf(record);
      if (artifactUpdate && isTerminal(facts.earlierState)) {
        return `The artifact ${quote(artifactUpdate.artifact?.artifactId)} is updated after the task was ${facts.earlierState ?? ''}.`;
      }
      const before = facts.taskId !== undefined && isTerminal(record.state) ? memory?.task?.artifacts : undefined;
      const changed =
        before &&
        objectsIn(task?.artifacts).find((artifact) => {
          const id = fingerprint(artifact.artifactId);
          const namesakes = before.filter((earlier) => earlier.id === id);
          return namesakes.length > 0 && !namesakes.map(({ content }) => content).includes(contentPrint(artifact));
        });
      return (
        changed &&
        `The artifact ${quote(changed.artifactId)} of task ${taskName(seen)} differs from what it was when the task had ended.`
      );
    },
  },
] satisfies A2aRule[];
