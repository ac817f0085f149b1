import { isActive, isTerminal } from '../../../model/states.ts';
import { formatDuration } from '../../../model/units.ts';
import { broke, type Drop } from '../history/envelopes.ts';
import { clip, info, STOP } from '../rule.ts';
import { envelopes, type EnvelopeRule } from './scope.ts';

const SHORTEST_INTERVAL_MS = 5000;
const INTERVAL_TOLERANCE = 0.05;

/** The span that three drops share. Streams that one restart cut together do not count. */
function regularSpan(drops: Drop[], span: 'lifeMs' | 'idleMs'): number | undefined {
  const spans = drops.map((drop) => drop[span]);
  const shortest = Math.min(...spans);
  const apart = drops.every(
    ({ time }, index) => time - (drops[index - 1]?.time ?? -Infinity) > shortest * INTERVAL_TOLERANCE,
  );
  const alike = Math.max(...spans) <= shortest * (1 + INTERVAL_TOLERANCE);
  return drops.length === 3 && shortest >= SHORTEST_INTERVAL_MS && apart && alike ? shortest : undefined;
}

export const CONTROL_RULES = [
  {
    code: 'abort-unconfirmed',
    severity: 'warning',
    about:
      "A sender's abort got no `Aborted`, and the intent did not end. An intent that completed all the same is `info`. A receiver's own abort needs no confirmation.",
    hint: 'Check that the receiver reads its control stream between steps, and that the stream reaches the replica that runs the intent.',
    on: envelopes('control', 'response'),
    check: ({ record, intent }) =>
      intent?.state === 'aborting' && record.state === 'completed'
        ? info('The intent completed after the sender had asked to abort it.')
        : undefined,
    timer: {
      after: 'abort-confirm',
      watch: ({ record, intent, whole, settings }, waiting) => {
        if (isTerminal(record.state)) return STOP;
        if (record.state !== 'aborting' || waiting || !whole || isTerminal(intent?.state)) return undefined;
        return `The abort has had no confirmation for ${formatDuration(settings.thresholds['abort-confirm'])}.`;
      },
    },
  },
  {
    code: 'control-not-resumed',
    severity: 'warning',
    about:
      'A control stream broke while its intent ran, and was reopened without `ResumeIntent`. If no new stream is seen it is `info`, since it may have reopened on another replica.',
    hint: 'Reopen the stream within 5 seconds, and send ResumeIntent with the last stage. Until then an abort has no effect.',
    on: envelopes(),
    timer: {
      after: 'control-resume',
      watch: ({ record, intent, whole, settings }, waiting) => {
        if (isTerminal(record.state) || record.method === 'resume') return STOP;
        const span = (): string => formatDuration(settings.thresholds['control-resume']);
        if (waiting && record.type === 'request' && record.method === 'StreamControl') {
          return `The control stream was reopened after a break, but no ResumeIntent followed within ${span()}.`;
        }
        if (waiting || !broke(record) || !whole || !isActive(intent?.state)) return undefined;
        return info(
          `The control stream broke (${clip(record.error?.message ?? 'the sender hung up')}), and was not reopened here within ${span()}.`,
        );
      },
    },
  },
  {
    code: 'keepalive',
    severity: 'warning',
    about: 'An HTTP/2 peer sent GOAWAY `too_many_pings`, or three control streams in a row broke after the same time.',
    hint: "Ping every 30 s with a 10 s timeout on both sides, let the server permit that rate, and keep it under any proxy's idle timeout.",
    on: { ...envelopes('response'), methods: ['StreamControl'], troubled: true },
    check: (seen) => {
      const { envelopes: history } = seen.history;
      const drop = history.dropOf(seen);
      const drops = drop ? [...(history.drops.get(seen.call.connection.upstream) ?? []), drop] : [];
      const [life, idle] = [regularSpan(drops, 'lifeMs'), regularSpan(drops, 'idleMs')];
      if (life !== undefined) return `Three control streams in a row broke ${formatDuration(life)} after they opened.`;
      return idle === undefined
        ? undefined
        : `Three control streams in a row broke after ${formatDuration(idle)} of silence.`;
    },
    notice: ({ notice, detail, side }) =>
      notice === 'goaway' && detail.includes('too_many_pings')
        ? `The ${side} closed the connection with GOAWAY too_many_pings: its peer pings more often than it permits.`
        : undefined,
  },
  {
    code: 'heartbeat-missed',
    severity: 'warning',
    about:
      'An agent that used to register regularly has stopped, yet still sends intents. Silence alone is `info`, since the agent may have exited.',
    hint: 'Call Register every 30 seconds from a task that survives errors. The directory drops an agent that stops, and its token lapses.',
    on: envelopes('request'),
    check: ({ record: { identity, method }, history, message, settings }) => {
      const last = method === 'Intent' && identity ? history.envelopes.registrations.get(identity.agentId) : undefined;
      if (!last || last.count < 2 || history.lostAt >= last.time) return undefined;
      const gapMs = message.time - last.time;
      if (gapMs <= settings.thresholds['register-gap']) return undefined;
      return `${clip(identity?.agentId ?? '')} still sends intents, but last registered ${formatDuration(gapMs)} ago.`;
    },
    timer: {
      after: 'register-gap',
      key: ({ record }) => record.identity && clip(record.identity.agentId),
      watch: ({ record: { identity, method }, settings }) => {
        if (method !== 'Register' || !identity) return undefined;
        return info(
          `${clip(identity.agentId)} has not registered for ${formatDuration(settings.thresholds['register-gap'])}. It may have exited.`,
        );
      },
    },
  },
] satisfies EnvelopeRule[];
