import { EventEmitter } from 'node:events';
import type { Entry } from '../model/batch.ts';
import { messageOf, UserError } from '../model/errors.ts';
import type { IntentSummary } from '../model/intent.ts';
import type { TrafficRecord } from '../model/record.ts';
import type { State } from '../model/states.ts';
import type { ReplayAction } from '../outputs/api/replay-types.ts';
import type { OutgoingCall, RunningCall } from './call.ts';
import type { Recorder } from './recorder.ts';
import { sendGrpc } from './send-grpc.ts';
import { sendHttp } from './send-http.ts';
import type { TlsSettings } from './tls.ts';

const RECORD_BYTES = 500;

/** One replay while it runs: its calls, and the records that came of them. */
export class Session {
  readonly entries: Entry[] = [];
  /** The new intent, from its first record on. */
  intent: IntentSummary | undefined;
  /** What the user can do to it now. */
  actions: Partial<Record<ReplayAction, () => void>> = {};
  /** Roughly what its entries take up. */
  heldBytes = 0;
  /** Resolves with the reason when the replay is stopped short. */
  readonly stopped: Promise<string>;
  readonly #recorder: Recorder;
  readonly #tls: TlsSettings;
  readonly #replayOf: string;
  readonly #connectionId: number;
  readonly #running = new Set<RunningCall>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #closed = false;

  constructor(recorder: Recorder, tls: TlsSettings, replayOf: string) {
    this.#recorder = recorder;
    this.#tls = tls;
    this.#replayOf = replayOf;
    this.#connectionId = recorder.nextConnectionId();
    this.stopped = new Promise((resolve) => this.#changes.once('stop', resolve));
  }

  get state(): State {
    return this.intent?.state ?? 'unknown';
  }

  /** `onReply` hears of each record of the call after its request. */
  send(call: OutgoingCall, onReply?: (record: TrafficRecord) => void): RunningCall {
    if (this.#closed) throw new Error('the replay has ended');
    const connection = {
      id: this.#connectionId,
      client: 'a2a-debugger:0',
      upstream: call.origin,
      direction: 'inbound',
      replayOf: this.#replayOf,
    } as const;
    const { promise: ended, resolve: onEnded } = Promise.withResolvers<TrafficRecord>();
    const tape = this.#recorder.tape(call, connection, (entries) => {
      for (const entry of entries) {
        const { record } = entry;
        this.entries.push({ record });
        this.heldBytes += RECORD_BYTES + (record.size ?? 0);
        this.intent = entry.intent ?? this.intent;
        if (record.type !== 'request') onReply?.(record);
        if (record.type === 'response') onEnded(record);
      }
      this.#changes.emit('change');
    });
    let sent: Omit<RunningCall, 'ended'>;
    try {
      sent = call.carrier === 'grpc' ? sendGrpc(call, this.#tls, tape) : { hangUp: sendHttp(call, this.#tls, tape) };
    } catch (error) {
      // The libraries' messages quote a header's value, which may be a credential.
      const cause = messageOf(error).replace(/value ".*"/s, 'value');
      tape.end('client-closed', cause);
      throw new UserError(`The request cannot be sent: ${cause}`);
    }
    const hangUp = (): void => {
      tape.end('client-closed');
      sent.hangUp();
    };
    const running = { ...sent, ended, hangUp };
    this.#running.add(running);
    void ended.then(() => this.#running.delete(running));
    return running;
  }

  /** Resolves once the records make a condition true. It stays pending if they never do. */
  until(holds: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!holds()) return;
        this.#changes.off('change', check);
        resolve();
      };
      this.#changes.on('change', check);
      check();
    });
  }

  /** A wait that the end of the replay cancels. */
  pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const cancel = (): void => clearTimeout(timer);
      const timer = setTimeout(() => {
        this.#changes.off('close', cancel);
        resolve();
      }, ms);
      this.#changes.once('close', cancel);
    });
  }

  stop(reason: string): void {
    this.#changes.emit('stop', reason);
  }

  /** Hangs up whatever is still open. */
  close(): void {
    this.#closed = true;
    this.actions = {};
    this.#changes.emit('close');
    this.#changes.removeAllListeners();
    for (const running of this.#running) running.hangUp();
  }
}
