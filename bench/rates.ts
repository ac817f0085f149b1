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

const WARM_UP_MS = 2000;
const WARM_UP_BYTES = 20_000_000;
const ROUNDS = 3;
const RUN_MS = 10_000;
/** Callers wait while this much of their traffic is unprinted, so that the tap never has to shed. */
const MAX_BACKLOG_BYTES = 8_000_000;

interface Rate {
  perSecond: number;
  cpuUsPerCall: number;
}

/** Sends calls for at most `ms`, at no more than `perSecond` where that matters, and waits until they are dealt with. */
type Send = (calls: Call[], ms: number, perSecond: number) => Promise<void>;

function bytesPerCall(workload: Workload): number {
  const { request, answer } = workload.make();
  return Buffer.concat([request, ...answer]).length;
}

/** Warms up, then times calls that were made beforehand, so that making them does not slow the callers. */
async function rateOf(traffic: Traffic, workload: Workload, cpu: () => number, send: Send): Promise<Rate> {
  const timed = async (count: number, ms: number, perSecond: number): Promise<Rate> => {
    const calls = Array.from({ length: Math.ceil(count) }, () => workload.make());
    const before = { calls: traffic.answered, ms: performance.now(), cpu: cpu() };
    await send(calls, ms, perSecond);
    const answered = traffic.answered - before.calls;
    return {
      perSecond: (answered * 1000) / (performance.now() - before.ms),
      cpuUsPerCall: ((cpu() - before.cpu) * 1000) / answered,
    };
  };
  const warmUp = (): Promise<Rate> => timed(WARM_UP_BYTES / bytesPerCall(workload), WARM_UP_MS, Infinity);
  await warmUp();
  // A little more than the core can do, so that it is never idle.
  const offered = 1.05e6 / (await warmUp()).cpuUsPerCall;
  return timed((offered * RUN_MS) / 1000, RUN_MS, offered);
}

function tapRate(workload: Workload): Promise<Rate> {
  const { recordsPerCall } = workload;
  const maxBacklogCalls = MAX_BACKLOG_BYTES / bytesPerCall(workload);
  return withTap(workload, (traffic, tap) =>
    rateOf(
      traffic,
      workload,
      () => cpuMs(tap.child),
      async (calls, ms, perSecond) => {
        const [started, total, before] = [performance.now(), calls.length, traffic.answered];
        await traffic.flood(calls, ms, () => {
          const sent = total - calls.length;
          return (
            sent <= (perSecond * (performance.now() - started)) / 1000 &&
            before + sent - tap.printed / recordsPerCall < maxBacklogCalls
          );
        });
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

export const rates: Suite = async (report) => {
  const peers = findPeers();
  const shown = async (measure: string, pending: Promise<Rate | undefined>): Promise<number | undefined> => {
    const rate = await pending;
    if (rate) report({ measure, value: describe(rate) });
    return rate?.perSecond;
  };
  const ours = async (name: string, workload: Workload): Promise<number> =>
    (await shown(`${name}: tap`, tapRate(workload))) ?? NaN;
  const theirs = (name: string, peer: keyof typeof peers, workload: Workload): Promise<number | undefined> =>
    shown(`${name}: ${peer}`, peerRate(peers[peer], workload));

  // Neighbours on a shared host disturb single runs, so the headline figures are medians of rounds taken in turn.
  const rounds: Record<'tap' | 'grpc' | 'mitmdump' | 'mockttp', number[]> = {
    tap: [],
    grpc: [],
    mitmdump: [],
    mockttp: [],
  };
  for (let round = 0; round < ROUNDS; round++) {
    rounds.grpc.push(await ours('gRPC', grpc()));
    rounds.tap.push(await ours('JSON-RPC', jsonRpc));
    for (const peer of ['mitmdump', 'mockttp'] as const)
      rounds[peer].push((await theirs('JSON-RPC', peer, jsonRpc)) ?? NaN);
  }
  await theirs('JSON-RPC', 'nginx', jsonRpc);
  const calls = percentile(rounds.tap, 0.5);
  report(ratio('JSON-RPC: tap against mitmdump', calls, percentile(rounds.mitmdump, 0.5), 12));
  report(ratio('JSON-RPC: tap against mockttp', calls, percentile(rounds.mockttp, 0.5), 4));
  report(ratio('gRPC against JSON-RPC', percentile(rounds.grpc, 0.5), calls, 0.7));
  for (const [name, workload] of Object.entries({
    Chinese: chinese,
    Untuned: untuned,
    'Files of 0.5 MB': withFile(500_000),
    'Files of 5 MB': withFile(5_000_000),
  })) {
    report(
      ratio(`${name}: tap against mitmdump`, await ours(name, workload), await theirs(name, 'mitmdump', workload)),
    );
  }
  const envelopes = envelope();
  const opened = await ours('Envelopes', envelopes);
  report(ratio('Envelopes: tap against mitmdump', opened, await theirs('Envelopes', 'mitmdump', envelopes), 3));
  const events = EVENTS_PER_STREAM * (await ours(`Streams of ${EVENTS_PER_STREAM} events`, stream));
  report(ratio(`SSE events (${whole(events)}/s) against JSON-RPC`, events, calls, 2));
};
