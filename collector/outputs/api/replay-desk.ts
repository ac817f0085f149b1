import { randomUUID } from 'node:crypto';
import { HTTPException } from 'hono/http-exception';
import { messageOf, UserError } from '../../model/errors.ts';
import { parseHeader, parseTarget } from '../../replay/addressing.ts';
import { curlCommand } from '../../replay/curl.ts';
import { parseSet, replacePayload } from '../../replay/edits.ts';
import { signersIn } from '../../replay/envelope-identity.ts';
import { parsePath } from '../../replay/json-path.ts';
import { firstRequest } from '../../replay/outcome.ts';
import type { Original } from '../../replay/original.ts';
import { editablePayload, showCall } from '../../replay/preview.ts';
import { DEFAULT_TIMEOUT_MS, type PlannedReplay, type Replayer, type RunningReplay } from '../../replay/replayer.ts';
import type { StoreReader } from '../store/reader.ts';
import type { ReplayAction, ReplayPreview, ReplayRequest, ReplayStatus } from './replay-types.ts';

const MAX_RUNNING = 16;
const MAX_REMEMBERED = 20;
/** A text field with more than this freezes the page. A longer payload is edited by path. */
const MAX_EDITABLE_LENGTH = 200_000;
export const READ_ONLY = 'The debugger was started with --read-only, so it sends nothing.';

/** The dashboard's replays: what may be sent, and how those that were are doing. */
export class ReplayDesk {
  readonly #reader: StoreReader;
  readonly #replayer: Replayer;
  /** Undefined when nothing may be sent. */
  readonly #targets: string[] | undefined;
  readonly #running = new Map<string, { target: string; replay: RunningReplay }>();
  readonly #ended = new Map<string, ReplayStatus>();

  constructor(reader: StoreReader, replayer: Replayer, targets: string[] | undefined) {
    this.#reader = reader;
    this.#replayer = replayer;
    this.#targets = targets;
  }

  preview(request: ReplayRequest): ReplayPreview {
    const original = this.#load(request.intentKey);
    const { keyring, masker } = this.#replayer;
    const { protocol } = original.summary;
    const targets = this.#targets ?? [];
    const first = firstRequest(original);
    const origin = request.to ? parseTarget(request.to).origin : URL.parse(first?.record.upstream ?? '')?.origin;
    const payload = first && editablePayload(first, keyring);
    const preview: ReplayPreview = {
      protocol,
      target: targets.find((target) => target === origin),
      targets,
      calls: [],
      payload: payload !== undefined && payload.length <= MAX_EDITABLE_LENGTH ? payload : undefined,
      identities: protocol === 'envelope' ? signersIn(keyring) : [],
      notes: [],
    };
    try {
      const { calls, notes } = this.#plan(original, request);
      preview.calls = calls.map((call) => ({ method: call.name, url: showCall(call, masker).url }));
      preview.notes = [...notes];
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      preview.refusal = error.message;
    }
    return preview;
  }

  start(request: ReplayRequest): ReplayStatus {
    if (this.#running.size >= MAX_RUNNING) {
      throw new HTTPException(429, { message: `${MAX_RUNNING} replays are running. Wait for one to end.` });
    }
    const ignored = (request.ignore ?? []).map(parsePath);
    const planned = this.#plan(this.#load(request.intentKey), request);
    const replay = this.#replayer.start(planned, { ignored, timeoutMs: DEFAULT_TIMEOUT_MS });
    const id = randomUUID();
    this.#running.set(id, { target: planned.calls.at(-1)?.origin ?? '', replay });
    const finish = (outcome: Pick<ReplayStatus, 'error' | 'result'>): void => {
      this.#ended.set(id, { ...this.status(id), running: false, ...outcome });
      this.#running.delete(id);
      for (const oldest of [...this.#ended.keys()].slice(0, -MAX_REMEMBERED)) this.#ended.delete(oldest);
    };
    replay.verdict.then(
      ({ record: { same = false, diff = [], error }, original, replayed }) =>
        finish({ error: error?.message, result: { same, diff, original, replayed } }),
      (error: unknown) => finish({ error: messageOf(error) }),
    );
    return this.status(id);
  }

  status(id: string): ReplayStatus {
    const running = this.#running.get(id);
    if (running) {
      const { intent, state, actions } = running.replay.session;
      const { target } = running;
      const offered = Object.keys(actions) as ReplayAction[];
      return {
        id,
        target,
        running: true,
        intentKey: intent?.intentKey,
        intentId: intent?.intentId,
        state,
        actions: offered,
      };
    }
    const ended = this.#ended.get(id);
    if (ended) return ended;
    throw new HTTPException(404, { message: 'That replay is no longer remembered. Its intent is in the list.' });
  }

  /** Only a replay that was started here can be acted on, and only through its own calls. */
  act(id: string, action: ReplayAction): ReplayStatus {
    if (!this.status(id).actions.includes(action)) {
      throw new HTTPException(409, { message: `The replay cannot take "${action}" now.` });
    }
    this.#running.get(id)?.replay.session.actions[action]?.();
    return this.status(id);
  }

  curl(intentKey: number): string {
    return curlCommand(this.#load(intentKey));
  }

  async close(): Promise<void> {
    const replays = Array.from(this.#running.values(), ({ replay }) => replay);
    for (const { session } of replays) session.stop('The debugger was stopped.');
    await Promise.allSettled(replays.map(({ verdict }) => verdict));
    this.#replayer.close();
    this.#reader.close();
  }

  #load(intentKey: number): Original {
    const summary = this.#reader.intent(intentKey);
    if (summary) return this.#replayer.load(summary);
    throw new HTTPException(404, { message: 'There is no such intent. Retention may have dropped it.' });
  }

  #plan(original: Original, { to, as, sameId, exact, payload, set = [], headers = [] }: ReplayRequest): PlannedReplay {
    if (!this.#targets) throw new UserError(READ_ONLY);
    return this.#replayer.plan(original, {
      mode: exact ? 'exact' : sameId ? 'same-id' : 'fresh',
      as: as === '' ? undefined : as,
      to: to ? parseTarget(to) : undefined,
      allowed: this.#targets,
      edits: [...(payload === undefined ? [] : [replacePayload(payload)]), ...set.map(parseSet)],
      headers: headers.filter((line) => line.trim() !== '').map(parseHeader),
      query: [],
    });
  }
}
