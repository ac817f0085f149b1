import type { Keyring } from '../keys/keyring.ts';
import { loadSchema } from '../keys/schema-file.ts';
import { watchKeyring, type WatchedKeyring } from '../keys/watch.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { IntentSummary } from '../model/intent.ts';
import { formatDuration, formatSize } from '../model/units.ts';
import type { StoreReader } from '../outputs/store/reader.ts';
import { Capture, type Flushed } from '../pipeline/capture.ts';
import type { CaptureSettings } from '../pipeline/settings.ts';
import type { Schema } from '../protocols/envelope/schema.ts';
import { decryptStored } from '../protocols/envelope/stored.ts';
import type { Masker } from '../protocols/masking/masker.ts';
import { planA2a } from './a2a-plan.ts';
import { planEnvelope } from './envelope-plan.ts';
import type { Step } from './json-path.ts';
import { isSettled, type Original } from './original.ts';
import type { Plan, ReplayOptions } from './plan.ts';
import { Recorder } from './recorder.ts';
import { learnSecretNames } from './secret-names.ts';
import { Session } from './session.ts';
import { readTls } from './tls.ts';
import { judge, type Verdict } from './verdict.ts';

export const DEFAULT_TIMEOUT_MS = 5 * 60_000;

export interface PlannedReplay extends Plan {
  original: Original;
  /** How the replay departs from the original. Playing it can add more. */
  notes: Set<string>;
}

export interface RunningReplay {
  session: Session;
  verdict: Promise<Verdict>;
}

export interface ReplayerOptions {
  settings: CaptureSettings;
  reader: StoreReader;
  onStored: (flushed: Flushed) => void;
}

export function isReplayable({ protocol }: IntentSummary): boolean {
  return protocol === 'envelope' || protocol === 'a2a';
}

/** Reads intents from a database, sends them again, and captures what happens into the same database. */
export class Replayer {
  readonly masker: Masker;
  readonly #reader: StoreReader;
  readonly #tlsFiles: CaptureSettings['upstreamTls'];
  readonly #budgetBytes: number;
  readonly #keys: WatchedKeyring;
  readonly #schema: Schema;
  readonly #capture: Capture;
  readonly #recorder: Recorder;

  constructor({ settings, reader, onStored }: ReplayerOptions) {
    // A tap that writes the same database has its own cap, which a replay must not undercut.
    const capture = new Capture({ ...settings, retention: { maxBytes: Infinity } });
    this.#reader = reader;
    this.#tlsFiles = settings.upstreamTls;
    this.#budgetBytes = settings.limits.budgetBytes;
    this.#keys = watchKeyring(settings.keys, () => undefined);
    this.#schema = loadSchema(settings.proto);
    this.#capture = capture;
    this.#recorder = new Recorder(capture, settings.limits, onStored);
    this.masker = capture.masker;
  }

  get keyring(): Keyring {
    return this.#keys.current();
  }

  load(summary: IntentSummary): Original {
    if (!isReplayable(summary)) {
      throw new UserError(`Only envelope and A2A intents can be replayed, and this one is ${summary.protocol}.`);
    }
    const entries = this.#reader.entriesOf(summary.intentKey).map((stored) => ({
      ...stored,
      record: decryptStored(stored, this.keyring, this.masker).record,
    }));
    return { summary, entries };
  }

  /** Sends nothing. Expiry times are set here, so a plan is played at once or not at all. */
  plan(original: Original, options: ReplayOptions): PlannedReplay {
    const notes = new Set<string>();
    const planning = { ...options, note: (text: string) => void notes.add(text) };
    if (options.mode === 'exact' && (options.edits.length > 0 || options.as !== undefined)) {
      throw new UserError('An exact replay sends the captured bytes, so it takes no edits and no other identity.');
    }
    if (options.mode === 'same-id' && options.as !== undefined) {
      throw new UserError("Under the original's id a replay keeps the original's identity. Choose one of the two.");
    }
    learnSecretNames(this.masker, original, options);
    const { protocol, state } = original.summary;
    if (!isSettled(state))
      notes.add(`The original was last seen as ${state}, so a replay that gets further will differ.`);
    const plan =
      protocol === 'envelope'
        ? planEnvelope(original, planning, this.keyring, this.#schema)
        : planA2a(original, planning);
    const outside = plan.calls.find(({ origin }) => options.allowed && !options.allowed.includes(origin));
    if (outside) {
      throw new UserError(
        `The dashboard may not send to ${outside.origin}. Choose another target, or restart with --allow-replay-to URL.`,
      );
    }
    return { ...plan, original, notes };
  }

  start(
    planned: PlannedReplay,
    { ignored, timeoutMs }: { ignored: readonly Step[][]; timeoutMs: number },
  ): RunningReplay {
    const session = new Session(this.#recorder, readTls(this.#tlsFiles), planned.original.summary.intentId);
    void session
      .pause(timeoutMs)
      .then(() => session.stop(`The replay had not ended after ${formatDuration(timeoutMs)} (--timeout).`));
    void session
      .until(() => session.heldBytes > this.#budgetBytes)
      .then(() => session.stop(`The agent's answers passed ${formatSize(this.#budgetBytes)} (--budget).`));
    const played = planned.play(session).then(() => undefined, messageOf);
    const verdict = Promise.race([played, session.stopped]).then((fault) => {
      session.close();
      const judged = judge(planned.original, session, ignored, fault);
      this.#recorder.note(judged.record, session.intent);
      return judged;
    });
    return { session, verdict };
  }

  close(): void {
    this.#keys.close();
    this.#capture.close();
  }
}
