import { cpuMs, percentile, type Result, type Suite } from './harness.ts';
import { whole, withPeer, withTap } from './runs.ts';
import { findPeers, type StartProxy } from './subjects.ts';
import type { Traffic } from './traffic.ts';
import {
  chinese,
  envelope,
  EVENTS_PER_STREAM,
  grpc,
  jsonRpc,
  stream,
  untuned,
  withFile,
  type Call,
  type Workload,
} from './workloads.ts';

const WARM_UP_MS = 3000;
const WARM_UP_BYTES = 50_000_000;
const ROUNDS = 5;
const RUN_MS = 10_000;
/** Callers wait while this much of their traffic is unprinted, so that the tap never has to shed. */
const MAX_BACKLOG_BYTES = 8_000_000;

interface Rate {
  perSecond: number;
  cpuUsPerCall: number;
}

/** Sends calls for at most `ms`, and waits until they are dealt with. */
type Send = (calls: Call[], ms: number) => Promise<void>;

function bytesPerCall(workload: Workload): number {
  const { request, answer } = workload.make();
  return Buffer.concat([request, ...answer]).length;
}

/** Warms up, then times calls that were made beforehand, so that making them does not slow the callers. */
async function rateOf(traffic: Traffic, workload: Workload, cpu: () => number, send: Send): Promise<Rate> {
  const timed = async (count: number, ms: number): Promise<Rate> => {
    const calls = Array.from({ length: Math.ceil(count) }, () => workload.make());
    const before = { calls: traffic.answered, ms: performance.now(), cpu: cpu() };
    await send(calls, ms);
    const answered = traffic.answered - before.calls;
    return {
      perSecond: (answered * 1000) / (performance.now() - before.ms),
      cpuUsPerCall: ((cpu() - before.cpu) * 1000) / answered,
    };
  };
  const warmUp = (): Promise<Rate> => timed(WARM_UP_BYTES / bytesPerCall(workload), WARM_UP_MS);
  await warmUp();
  return timed(((await warmUp()).perSecond * RUN_MS) / 1000, RUN_MS);
}

function tapRate(workload: Workload): Promise<Rate> {
  const { recordsPerCall } = workload;
  const maxBacklogCalls = MAX_BACKLOG_BYTES / bytesPerCall(workload);
  return withTap(workload, (traffic, tap) =>
    rateOf(
      traffic,
      workload,
      () => cpuMs(tap.child),
      async (calls, ms) => {
        const total = traffic.answered + calls.length;
        await traffic.flood(calls, ms, () => total - calls.length - tap.printed / recordsPerCall < maxBacklogCalls);
        await tap.caughtUp(traffic.answered * recordsPerCall);
      },
    ),
  );
}

function describe({ perSecond, cpuUsPerCall }: Rate): string {
  return `${whole(perSecond)}/s, ${whole(cpuUsPerCall)} µs of CPU each`;
}

async function peerRate(start: StartProxy | undefined, workload: Workload): Promise<Rate | undefined> {
  return (
    start &&
    withPeer(start, workload, (traffic, cpu) => rateOf(traffic, workload, cpu, (calls, ms) => traffic.flood(calls, ms)))
  );
}

function ratio(measure: string, ours: number, theirs: number | undefined, atLeast?: number): Result {
  if (!theirs) return { measure, value: 'not measured' };
  const value = `${(ours / theirs).toFixed(2)}×`;
  return atLeast === undefined
    ? { measure, value }
    : { measure, value, target: `${atLeast}×`, met: ours / theirs >= atLeast };
}

type Subject = 'tap' | keyof ReturnType<typeof findPeers>;

/** Measures one subject, reports it, and returns its calls a second. */
function measuring(
  report: Parameters<Suite>[0],
): (name: string, subject: Subject, workload: Workload) => Promise<number> {
  const peers = findPeers();
  return async (name, subject, workload) => {
    const rate = await (subject === 'tap' ? tapRate(workload) : peerRate(peers[subject], workload));
    if (rate) report({ measure: `${name}: ${subject}`, value: describe(rate) });
    return rate?.perSecond ?? NaN;
  };
}

/** Neighbours on a shared host disturb single runs, so these are medians of rounds taken in turn. */
async function medians(measures: (() => Promise<number>)[]): Promise<number[]> {
  const rounds = measures.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, measure] of measures.entries()) rounds[index]?.push(await measure());
  }
  return rounds.map((rates) => percentile(rates, 0.5));
}

export const rates: Suite = async (report) => {
  const measure = measuring(report);
  const [grpcCalls = NaN, calls = NaN, mitmdump, mockttp] = await medians([
    () => measure('gRPC', 'tap', grpc()),
    ...(['tap', 'mitmdump', 'mockttp'] as const).map((subject) => () => measure('JSON-RPC', subject, jsonRpc)),
  ]);
  await measure('JSON-RPC', 'nginx', jsonRpc);
  report(ratio('JSON-RPC: tap against mitmdump', calls, mitmdump, 12));
  report(ratio('JSON-RPC: tap against mockttp', calls, mockttp, 4));
  report(ratio('gRPC against JSON-RPC', grpcCalls, calls, 0.7));
  const events = EVENTS_PER_STREAM * (await measure(`Streams of ${EVENTS_PER_STREAM} events`, 'tap', stream));
  report(ratio(`SSE events (${whole(events)}/s) against JSON-RPC`, events, calls, 2));
};

export const envelopes: Suite = async (report) => {
  const [measure, workload] = [measuring(report), envelope()];
  const [opened = NaN, copied] = await medians(
    (['tap', 'mitmdump'] as const).map((subject) => () => measure('Envelopes', subject, workload)),
  );
  report(ratio('Envelopes: tap against mitmdump', opened, copied, 3));
};

export const sizes: Suite = async (report) => {
  const measure = measuring(report);
  for (const [name, workload] of Object.entries({
    Chinese: chinese,
    Untuned: untuned,
    'Files of 0.5 MB': withFile(500_000),
    'Files of 5 MB': withFile(5_000_000),
  })) {
    const ours = await measure(name, 'tap', workload);
    report(ratio(`${name}: tap against mitmdump`, ours, await measure(name, 'mitmdump', workload)));
  }
};
