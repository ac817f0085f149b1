import { isActive, isTerminal } from '../../../model/states.ts';
import { formatDuration } from '../../../model/units.ts';
import { workOf } from '../../../protocols/a2a/parts.ts';
import { updatePrint, writtenAt } from '../history/streams.ts';
import { endedBefore } from '../history/tasks.ts';
import { hasFinding, info, isMalformed, quote, STOP } from '../rule.ts';
import { answerHeader, answers, events, lostEvents, responses, STREAMS, taskName, type A2aRule } from './scope.ts';

export const STREAM_RULES = [
  {
    code: 'stream-ended-early',
    severity: 'warning',
    about:
      "The agent's side closed or cut a stream while its task was still under way. A stream may close at a terminal or interrupted state. A client may leave at any time, which is `info`.",
    hint: "Publish a final status before the executor returns. If the time repeats, raise the proxy's read or idle timeout, or send SSE comments as a keepalive. Clients can go on with SubscribeToTask.",
    on: responses(STREAMS),
    check: (seen) => {
      const { record, call, facts, intent, history, message } = seen;
      const refused = record.error !== undefined && record.ended === undefined;
      if (!call.streamed || facts.concluded || refused || record.ended === 'capture-ended' || lostEvents(seen))
        return undefined;
      if ((facts.state !== undefined && !isActive(facts.state)) || isTerminal(intent?.state)) return undefined;
      const stream = history.streams.get(call);
      // The closing event may be the one that could not be read.
      if (stream?.lastEvent === 'past a limit' || (stream?.lastEvent === 'unfinished' && !record.ended))
        return undefined;
      const progress = stream
        ? `${formatDuration(message.time - stream.lastEventAt)} after its last event, while the task was ${facts.state ?? 'unfinished'}`
        : 'before its first event';
      const when = `the stream after ${formatDuration(record.durationMs ?? 0)}, ${progress}.`;
      if (record.ended === 'client-closed')
        return info(
          `The client left ${when}`,
          'That is lawful. If it was not meant, look at the timeouts of the client and of any proxy before the tap.',
        );
      return `The agent's side ${record.ended ? 'cut' : 'closed'} ${when}`;
    },
  },
  {
    code: 'stream-left-open',
    severity: 'warning',
    about: 'A stream stays open after a terminal state, a direct reply or `final: true`.',
    hint: 'Close the response after the last event (in the JavaScript SDK, call eventBus.finished()). Clients wait for that, and each open stream holds a connection.',
    on: answers(),
    timer: {
      after: 'stream-close',
      key: ({ call }) => call,
      watch: ({ record, facts, settings }, waiting) => {
        if (record.type === 'response') return STOP;
        const over = isTerminal(record.state) && !isTerminal(facts.earlierState);
        const marked = facts.concluded && record.state !== undefined && record.state !== facts.earlierState;
        if (waiting || !(over || marked)) return undefined;
        return `The stream is still open ${formatDuration(settings.thresholds['stream-close'])} after its last event, in the state ${record.state ?? ''}.`;
      },
    },
  },
  {
    code: 'stream-misframed',
    severity: 'error',
    about:
      'A stream is not valid server-sent events, an event is not one JSON document, or a streaming call got a plain answer. CRLF, comments and several `data:` lines are lawful.',
    hint: 'Answer with Content-Type: text/event-stream, and write each event as "data: ", one line of JSON, and a blank line.',
    on: answers(),
    check: (seen) => {
      const { record, message, call, facts } = seen;
      if (call.grpc) return undefined;
      if (record.type === 'event') {
        // Only the end of the call tells whether an unfinished event was misframed, or cut with its connection.
        if (record.cut) return undefined;
        if (message.misframed !== undefined)
          return `Clients lose all or part of event ${call.items}: ${message.misframed}.`;
        if (!isMalformed(record)) return undefined;
        const glued = /\}\n\{/.test(record.text ?? '')
          ? ' It holds two, so the blank line between them is missing.'
          : '';
        return `Event ${call.items} is not one JSON document: ${quote(record.text)}.${glued}`;
      }
      if (call.streamed) {
        const unfinished = !record.ended && seen.history.streams.get(call)?.lastEvent === 'unfinished';
        return unfinished ? 'The last event has no blank line after it, so clients drop it.' : undefined;
      }
      if (record.error || record.status !== 200) return undefined;
      const asEvents = record.unreadable !== undefined && /^\s*(?:data|event):/.test(record.text ?? '');
      if (!asEvents && !(facts.operation.streams && facts.body !== undefined && facts.version !== 'informal'))
        return undefined;
      const sent = asEvents ? 'events' : 'one plain answer to a streaming call';
      return `The agent sent ${sent} with the Content-Type ${answerHeader(seen, 'content-type') ?? 'missing'}.`;
    },
  },
  {
    code: 'stream-buffered',
    severity: 'warning',
    about:
      'Status updates that the agent stamped well apart arrived together, after a silence at least as long. Only differences are compared, so the two clocks need not agree.',
    hint: 'Something between the agent and the tap holds events back. Send X-Accel-Buffering: no or set proxy_buffering off, leave event streams out of compression, and flush each event.',
    thresholds: ['buffering'],
    on: events(),
    check: (seen) => {
      const { record, call, history, message, settings } = seen;
      // A HAR file has no times for single events, and gives them all that of the head.
      const gathered = call.connection.listener === undefined && message.time === call.respondedAt;
      const first = history.streams.get(call)?.firstStamp;
      const written = first && !gathered ? writtenAt(record) : undefined;
      if (!first || written === undefined || hasFinding(seen, 'stream-buffered')) return undefined;
      const [writtenApart, arrivedApart] = [written - first.writtenAt, message.time - first.arrivedAt];
      const heldMs = writtenApart - arrivedApart;
      // Events that were written before the call began are a replay of history.
      if (heldMs <= settings.thresholds.buffering || first.arrivedAt - call.startedAt < heldMs * 0.9) return undefined;
      return `Two events written ${formatDuration(writtenApart)} apart arrived ${formatDuration(arrivedApart)} apart, so the first was held up for ${formatDuration(heldMs)}.`;
    },
  },
  {
    code: 'stream-order',
    severity: 'warning',
    about:
      'A 1.0 stream is not one Message, or a Task followed by updates; or any stream has an update after a terminal state. A closing snapshot is lawful.',
    hint: 'Publish the Task first, then its updates, and the terminal status last. Clients stop reading at a Message or a terminal state.',
    on: events(STREAMS),
    check: (seen) => {
      const { record, facts, history, call } = seen;
      const { task, message, statusUpdate, artifactUpdate } = workOf(record);
      if (statusUpdate && record.state && isTerminal(facts.earlierState) && record.state !== facts.earlierState) {
        return `The state ${record.state} follows ${facts.earlierState ?? ''}, which is final.`;
      }
      if (facts.version !== '1.0' || lostEvents(seen) || !(task ?? message ?? statusUpdate ?? artifactUpdate))
        return undefined;
      if (call.items > 1)
        return history.streams.get(call)?.direct
          ? `Event ${call.items} follows a Message, which must be the only one.`
          : undefined;
      if (task ?? (message && facts.operation.sends)) return undefined;
      const text = `The stream begins with ${message ? 'a Message' : 'an update'}, not with its Task.`;
      // The official SDKs stream whatever an executor publishes for a task that the client already has.
      return facts.operation.sends && facts.taskId !== undefined ? info(text) : text;
    },
  },
  {
    code: 'streams-differ',
    severity: 'warning',
    about: 'Two 1.0 streams of one task both reached its end, with different updates or in a different order.',
    hint: 'Give every subscriber its own copy of each event. Readers that share one queue take events from each other.',
    on: events(STREAMS),
    check: (seen) => {
      const { record, facts, history, call, memory } = seen;
      const last = isTerminal(record.state) && !isTerminal(facts.earlierState) ? updatePrint(record) : undefined;
      const other = last === undefined ? undefined : memory?.task?.tail;
      if (!other || !seen.whole || endedBefore(seen)) return undefined;
      const own = [...(history.streams.get(call)?.tail ?? []), last];
      const shared = Math.min(own.length, other.length);
      if (own.slice(-shared).join() === other.slice(-shared).join()) return undefined;
      return `Two streams of task ${taskName(seen)} differ within their last ${shared} updates.`;
    },
  },
] satisfies A2aRule[];
