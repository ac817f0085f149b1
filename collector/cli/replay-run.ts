import { closeSync, openSync, writeFileSync } from 'node:fs';
import { messageOf, UsageError, UserError } from '../model/errors.ts';
import type { IntentSummary } from '../model/intent.ts';
import type { TrafficRecord } from '../model/record.ts';
import { StoreReader } from '../outputs/store/reader.ts';
import { originOf, parseHeader, parseTarget } from '../replay/addressing.ts';
import { parseSet, parseUnset } from '../replay/edits.ts';
import { parsePath } from '../replay/json-path.ts';
import { junitReport } from '../replay/junit.ts';
import { runPaced } from '../replay/pacing.ts';
import type { ReplayOptions } from '../replay/plan.ts';
import { showCall } from '../replay/preview.ts';
import { Replayer, type RunningReplay } from '../replay/replayer.ts';
import { summarizeResults } from '../replay/report.ts';
import { findOriginal, findOriginals } from '../replay/selection.ts';
import { unsent } from '../replay/verdict.ts';
import { captureSettings, type CaptureOptions } from './options.ts';
import { ReplayConsole } from './replay-console.ts';

interface CommandOptions extends CaptureOptions {
  filter?: string;
  to?: string;
  controlTo?: string;
  as?: string;
  sameId?: boolean;
  exact?: boolean;
  set?: string[];
  unset?: string[];
  header?: string[];
  query?: string[];
  ignore?: string[];
  dryRun?: boolean;
  timeout: number;
  rate?: number;
  concurrency: number;
  junit?: string;
  yes?: boolean;
  json?: boolean;
  readOnly?: boolean;
}

function parseQuery(pair: string): [string, string] {
  const equals = pair.indexOf('=');
  if (equals < 1) throw new UsageError('Write --query as NAME=VALUE.');
  return [pair.slice(0, equals), pair.slice(equals + 1)];
}

function replayOptions(options: CommandOptions): ReplayOptions {
  const { exact, sameId, as, to, controlTo, set = [], unset = [], header = [], query = [] } = options;
  return {
    mode: exact ? 'exact' : sameId ? 'same-id' : 'fresh',
    as,
    to: to === undefined ? undefined : parseTarget(to),
    controlTo: controlTo === undefined ? undefined : parseTarget(controlTo),
    edits: [...set.map(parseSet), ...unset.map(parseUnset)],
    headers: header.map(parseHeader),
    query: query.map(parseQuery),
  };
}

export async function replay(intentId: string | undefined, options: CommandOptions): Promise<void> {
  const { filter, dryRun } = options;
  if ((intentId === undefined) === (filter === undefined)) {
    throw new UsageError('Name one intent, or give --filter. "a2a-debugger intents" lists them.');
  }
  if (options.readOnly && !dryRun) throw new UserError('--read-only (A2A_DEBUGGER_READ_ONLY) turns all sending off.');
  const wanted = replayOptions(options);
  const ignored = (options.ignore ?? []).map(parsePath);
  const reader = new StoreReader(options.db);
  const intents = filter === undefined ? [findOriginal(reader, intentId ?? '')] : findOriginals(reader, filter);
  const output = new ReplayConsole(options.json ?? false, filter === undefined ? undefined : intents.length);
  const replayer = new Replayer({
    settings: captureSettings(options),
    reader,
    onStored: ({ error }) => error && output.notes([`The replay is not being stored: ${error.message}`]),
  });
  try {
    // Whoever wrote an imported file chose its addresses, and would be sent the user's credentials.
    const imported = new Set(intents.filter(({ intentKey }) => reader.isImported(intentKey)));
    const fromImport = wanted.to === undefined && imported.size > 0;
    if (!dryRun && (filter !== undefined || fromImport)) {
      await output.confirm(intents, { to: wanted.to, fromImport, yes: options.yes ?? false });
    }
    // Opened first, so that a bad path shows before any agent has acted.
    const junit = options.junit === undefined || dryRun ? undefined : openReport(options.junit);
    const running = new Set<RunningReplay>();
    const interrupted = new AbortController();
    const interrupt = (): void => {
      interrupted.abort();
      for (const { session } of running) session.stop('The replay was interrupted.');
    };
    process.once('SIGINT', interrupt).once('SIGTERM', interrupt);

    const replayOne = async (summary: IntentSummary): Promise<TrafficRecord | undefined> => {
      const pinned = imported.has(summary) && { imported: true, to: wanted.to ?? new URL(originOf(summary)) };
      const planned = replayer.plan(replayer.load(summary), { ...wanted, ...pinned });
      output.notes(planned.notes);
      if (dryRun) {
        output.dryRun(
          summary.intentId,
          planned.calls.map((call) => showCall(call, replayer.masker)),
        );
        return undefined;
      }
      const started = replayer.start(planned, { ignored, timeoutMs: options.timeout });
      running.add(started);
      const { record } = await started.verdict;
      running.delete(started);
      output.notes(planned.notes);
      return record;
    };

    const results: TrafficRecord[] = [];
    const startedAt = performance.now();
    await runPaced(intents, dryRun ? { concurrency: 1 } : options, interrupted.signal, async (summary) => {
      const record = await replayOne(summary).catch((error: unknown) => {
        if (!(error instanceof UserError)) throw error;
        return unsent(summary, error.message);
      });
      if (!record) return;
      results.push(record);
      output.verdict(record);
    });
    const elapsedMs = performance.now() - startedAt;
    if (!dryRun) output.summary(summarizeResults(results, elapsedMs));
    if (junit !== undefined) {
      writeFileSync(junit, junitReport(results, elapsedMs));
      closeSync(junit);
    }
    if (interrupted.signal.aborted || results.some(({ same }) => !same)) process.exitCode = 1;
  } finally {
    replayer.close();
    reader.close();
  }
}

function openReport(file: string): number {
  try {
    return openSync(file, 'w');
  } catch (error) {
    throw new UserError(`Cannot write --junit: ${messageOf(error)}. Nothing was sent.`);
  }
}
