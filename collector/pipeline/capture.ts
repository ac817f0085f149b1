import { readFileSync } from 'node:fs';
import { Diagnosis } from '../intents/diagnosis.ts';
import { Tracker } from '../intents/tracker.ts';
import { loadSchema } from '../keys/schema-file.ts';
import { watchKeyring } from '../keys/watch.ts';
import type { Entry } from '../model/batch.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { IntentSummary } from '../model/intent.ts';
import type { Lines } from '../model/lines.ts';
import { createGap, type Report } from '../model/notes.ts';
import type { TrafficRecord } from '../model/record.ts';
import { searchableOf } from '../outputs/store/terms.ts';
import { StoreWriter } from '../outputs/store/writer.ts';
import { A2aCodec } from '../protocols/a2a/codec.ts';
import type { Message } from '../protocols/codec.ts';
import { Decoder } from '../protocols/decoder.ts';
import { EnvelopeCodec } from '../protocols/envelope/codec.ts';
import { Masker } from '../protocols/masking/masker.ts';
import { McpCodec } from '../protocols/mcp/codec.ts';
import type { WireEvent } from '../wire/events.ts';
import type { CaptureSettings } from './settings.ts';

const TICK_MS = 1000;

export interface Flushed {
  entries: Entry[];
  /** Each entry's record as JSON. */
  lines: Lines;
  /** Why they are not in the database. */
  error?: Error;
}

/** Wire events in, stored records out: decoding, tracking and the store, joined. It is synchronous throughout. */
export class Capture {
  readonly masker: Masker;
  readonly #keyring: ReturnType<typeof watchKeyring>;
  readonly #store: StoreWriter;
  readonly #tracker: Tracker;
  readonly #decoder: Decoder;
  #nextTick = 0;

  /** Throws a `UserError` for a bad keyring, schema or threshold; a bad database is only reported, by `flush`. */
  constructor(settings: CaptureSettings, report: Report = () => undefined) {
    const schema = loadSchema(settings.proto);
    const { limits, source, thresholds, routes } = settings;
    const diagnosis = new Diagnosis({ thresholds, routes, cardKeys: readCardKeys(settings.cardKeys) });
    const keyring = (this.#keyring = watchKeyring(settings.keys, (level, message) => report(level, 'keys', message)));
    const store = (this.#store = new StoreWriter(settings.db, settings.retention));
    const tracker = (this.#tracker = new Tracker({
      diagnosis,
      source,
      openIntents: limits.openIntents,
      findStored: (...sought) => store.findIntent(...sought),
      readStored: (key) => store.intent(key),
    }));
    const masker = (this.masker = new Masker({ fingerprintKey: store.fingerprintKey(), redact: settings.redact }));
    const codecs = [
      new EnvelopeCodec({ keys: () => keyring.current(), schema }),
      new McpCodec(),
      new A2aCodec({ onCard: (card) => masker.learnCard(card) }),
    ];
    const emit = (message: Message): void => {
      tracker.message(message);
      // By the end of the batch, its payload would have left the processor's cache.
      message.searchable = searchableOf(message.record);
    };
    this.#decoder = new Decoder({ codecs, limits, source, emit }, masker);
  }

  accept(event: WireEvent): void {
    try {
      // An imported capture has no clock but that of its events.
      if (event.time >= this.#nextTick) {
        this.#nextTick = event.time + TICK_MS;
        this.#tracker.tick(event.time);
      }
      if (event.kind === 'notice') this.#tracker.notice({ ...event, detail: this.masker.forCall().text(event.detail) });
      else this.#decoder.accept(event);
    } catch (error) {
      // One message that trips the decoder must not cost the others. Its error could quote it, so only the place shows.
      const place = error instanceof Error ? error.stack?.split('\n').find((line) => /^\s+at /.test(line)) : '';
      const message = `Decoding failed on one message, ${place?.trim() ?? ''}. This is a bug in a2a-debugger.`;
      this.note(createGap(event.time, 'decoder-failed', 1, message));
    }
  }

  /** Lets rules that wait for time fire, and retention run. */
  tick(now: number): void {
    const { orphans } = this.#decoder;
    this.#decoder.orphans = 0;
    if (orphans > 0) {
      const message = `${orphans} records were lost, as their calls began before decoding restarted.`;
      this.note(createGap(now, 'worker-restarted', orphans, message));
    }
    this.#tracker.tick(now);
    this.#store.maintain(now);
  }

  note(record: TrafficRecord, intent?: IntentSummary): void {
    this.#tracker.note(record, intent);
  }

  /** `origin` marks the records as not captured here. */
  flush(origin?: number): Flushed {
    const batch = this.#tracker.takeBatch();
    if (origin !== undefined) for (const entry of batch.entries) Object.assign(entry, { origin });
    const { lines, saved, error } = this.#store.append(batch);
    if (saved) this.#tracker.stored(saved);
    return { entries: batch.entries, lines, error };
  }

  close(): void {
    this.#keyring.close();
    this.#store.close();
  }
}

function readCardKeys(file: string | undefined): string | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError(`Cannot read --card-keys: ${messageOf(error)}`);
  }
}
