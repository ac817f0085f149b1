import type { Difference, TrafficRecord } from '../model/record.ts';
import { formatDuration } from '../model/units.ts';
import { paint, type Terminal } from '../outputs/lines/terminal.ts';
import type { ShownCall } from './preview.ts';

const VALUE_LENGTH = 200;
const LEAD_IN = 40;
const BAR_WIDTH = 24;

export interface Summary {
  total: number;
  same: number;
  different: number;
  /** Could not be made, finished or compared. */
  failed: number;
  elapsedMs: number;
  latencyMs?: { p50: number; p90: number; p99: number; max: number };
}

/** Two long values are shown from just before where they part. */
function excerpts({ original, replayed }: Difference): [string, string] {
  const [before = '', after = ''] = [original, replayed].map((value) =>
    value === undefined ? '(absent)' : JSON.stringify(value),
  );
  let common = 0;
  while (common < before.length && before[common] === after[common]) common += 1;
  const start = Math.max(before.length, after.length) > VALUE_LENGTH ? Math.max(0, common - LEAD_IN) : 0;
  const excerpt = (text: string): string =>
    `${start > 0 ? '…' : ''}${text.slice(start, start + VALUE_LENGTH)}${text.length > start + VALUE_LENGTH ? '…' : ''}`;
  return [excerpt(before), excerpt(after)];
}

export function describeDifference(difference: Difference): string {
  return `${difference.path}: ${excerpts(difference).join(' -> ')}`;
}

export function verdictLines(
  { of, intentId, state, durationMs, same, diff = [], error }: TrafficRecord,
  terminal: Terminal,
): string[] {
  const verdict = same
    ? paint(terminal, 'green', 'same     ')
    : paint(terminal, 'red', error ? 'failed   ' : 'different');
  const took = durationMs === undefined ? '' : ` in ${formatDuration(durationMs)}`;
  const replay = intentId === undefined ? '' : paint(terminal, 'gray', ` → ${intentId} ${state ?? ''}${took}`);
  return [
    `${verdict} ${paint(terminal, undefined, of ?? '')}${replay}`,
    ...(error ? [`  ${paint(terminal, undefined, error.message)}`] : []),
    ...diff.flatMap((difference) => {
      const [before, after] = excerpts(difference);
      return [
        `  ${paint(terminal, 'bold', difference.path)}`,
        `    ${paint(terminal, 'red', `- ${before}`)}`,
        `    ${paint(terminal, 'green', `+ ${after}`)}`,
      ];
    }),
  ];
}

export function callLines({ method, url, headers, body }: ShownCall, terminal: Terminal): string[] {
  const json = body === undefined ? [] : JSON.stringify(body, null, 2).split('\n');
  return [
    paint(terminal, 'bold', `${method} ${url}`),
    ...headers.map(([name, value]) => paint(terminal, 'gray', `${name}: ${value}`)),
    ...json.map((line) => paint(terminal, undefined, line)),
    '',
  ];
}

export function progressBar(done: number, total: number, notSame: number): string {
  const filled = Math.floor((BAR_WIDTH * done) / total);
  return `[${'#'.repeat(filled)}${'.'.repeat(BAR_WIDTH - filled)}] ${done}/${total}${notSame > 0 ? `, ${notSame} not the same` : ''}`;
}

export function summarizeResults(results: readonly TrafficRecord[], elapsedMs: number): Summary {
  const same = results.filter((result) => result.same).length;
  const failed = results.filter(({ error }) => error).length;
  const latencies = results
    .flatMap(({ durationMs, error }) => (error ? [] : (durationMs ?? [])))
    .sort((one, other) => one - other);
  const rank = (share: number): number => latencies[Math.ceil(share * latencies.length) - 1] ?? 0;
  return {
    total: results.length,
    same,
    different: results.length - same - failed,
    failed,
    elapsedMs: Math.round(elapsedMs),
    latencyMs: latencies.length > 0 ? { p50: rank(0.5), p90: rank(0.9), p99: rank(0.99), max: rank(1) } : undefined,
  };
}

export function describeSummary({ total, same, different, failed, elapsedMs, latencyMs }: Summary): string {
  const counts = `${total} replayed in ${formatDuration(elapsedMs)}: ${same} same, ${different} different, ${failed} failed.`;
  const latencies = Object.entries(latencyMs ?? {}).map(([name, ms]) => `${name} ${formatDuration(ms)}`);
  return latencyMs ? `${counts} Latency ${latencies.join(', ')}.` : counts;
}
