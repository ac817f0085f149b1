import { atMost, cpuMs, memoryMb, percentile, stop, type Result, type Suite } from './harness.ts';
import { findPeers, TapUnderTest, type StartProxy } from './subjects.ts';
import { Traffic } from './traffic.ts';
import {
  chinese,
  envelope,
  EVENTS_PER_STREAM,
  grpc,
  jsonRpc,
  stream,
  untuned,
  type Call,
  type Workload,
} from './workloads.ts';

const WARM_UP_MS = 3000;
const RUN_MS = 10_000;
/** Callers wait while this many records are unprinted, so the rate is one that the whole pipeline holds. */
const MAX_BACKLOG_RECORDS = 3000;
const STEADY_RATE = 1000;
const OPEN_STREAMS = 5000;
const SOAK_MINUTES = 10;

interface Rate {
  perSecond: number;
  cpuUsPerCall: number;
}

const whole = (value: number): string => Math.round(value).toLocaleString('en');
const describe = ({ perSecond, cpuUsPerCall }: Rate): string =>
  `${whole(perSecond)}/s, ${whole(cpuUsPerCall)} µs of CPU each`;

function makeCalls(workload: Workload, count: number): Call[] {
  return Array.from({ length: count }, () => workload.make());
}

async function withTap<T>(
  workload: Workload,
  measure: (traffic: Traffic, tap: TapUnderTest) => Promise<T>,
): Promise<T> {
  const traffic = new Traffic(workload);
  const tap = await TapUnderTest.start(await traffic.listen(), workload);
  await traffic.connect(tap.port);
  const result = await measure(traffic, tap);
  if (traffic.holdStreams) tap.child.kill('SIGKILL');
  else await tap.verify(traffic.answered);
  traffic.close();
  return result;
}

/** With no proxy, callers go straight to the agent. */
async function withPeer<T>(
  start: StartProxy | undefined,
  workload: Workload,
  measure: (traffic: Traffic, cpu: () => number) => Promise<T>,
): Promise<T> {
  const traffic = new Traffic(workload);
  const agentPort = await traffic.listen();
  const proxy = await start?.(agentPort);
  await traffic.connect(proxy?.port ?? agentPort);
  const result = await measure(traffic, () => (proxy ? cpuMs(proxy.child) : 0));
  traffic.close();
  if (proxy) await stop(proxy.child);
  return result;
}

/** Warms up, then times calls that were made beforehand, so that making them does not slow the callers. */
async function rateOf(
  traffic: Traffic,
  workload: Workload,
  cpu: () => number,
  send: (calls: Call[], ms: number) => Promise<void>,
): Promise<Rate> {
  const timed = async (calls: Call[], ms: number): Promise<Rate> => {
    const before = { calls: traffic.answered, ms: performance.now(), cpu: cpu() };
    await send(calls, ms);
    const answered = traffic.answered - before.calls;
    return {
      perSecond: (answered * 1000) / (performance.now() - before.ms),
      cpuUsPerCall: ((cpu() - before.cpu) * 1000) / answered,
    };
  };
  const warm = await timed(makeCalls(workload, 40_000 / workload.recordsPerCall), WARM_UP_MS);
  return timed(makeCalls(workload, (1.5 * warm.perSecond * RUN_MS) / 1000), RUN_MS);
}

function tapRate(workload: Workload): Promise<Rate> {
  return withTap(workload, (traffic, tap) => {
    const due = (): number => traffic.answered * workload.recordsPerCall;
    return rateOf(
      traffic,
      workload,
      () => cpuMs(tap.child),
      async (calls, ms) => {
        await traffic.flood(calls, ms, () => due() - tap.printed < MAX_BACKLOG_RECORDS);
        await tap.caughtUp(due());
      },
    );
  });
}

async function peerRate(start: StartProxy | undefined, workload: Workload): Promise<Rate | undefined> {
  return (
    start &&
    withPeer(start, workload, (traffic, cpu) => rateOf(traffic, workload, cpu, (calls, ms) => traffic.flood(calls, ms)))
  );
}

function ratio(measure: string, ours: number, theirs: number | undefined, atLeast?: number): Result {
  if (theirs === undefined) return { measure, value: 'not measured' };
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

  const calls = await ours('JSON-RPC', jsonRpc);
  await theirs('JSON-RPC', 'nginx', jsonRpc);
  report(ratio('JSON-RPC: tap against mitmdump', calls, await theirs('JSON-RPC', 'mitmdump', jsonRpc), 12));
  report(ratio('JSON-RPC: tap against mockttp', calls, await theirs('JSON-RPC', 'mockttp', jsonRpc), 4));
  for (const [name, workload] of Object.entries({ Chinese: chinese, Untuned: untuned })) {
    report(
      ratio(`${name}: tap against mitmdump`, await ours(name, workload), await theirs(name, 'mitmdump', workload)),
    );
  }
  const envelopes = envelope();
  const opened = await ours('Envelopes', envelopes);
  report(ratio('Envelopes: tap against mitmdump', opened, await theirs('Envelopes', 'mitmdump', envelopes), 3));
  report(ratio('gRPC against JSON-RPC', await ours('gRPC', grpc()), calls, 0.7));
  const events = EVENTS_PER_STREAM * (await ours(`Streams of ${EVENTS_PER_STREAM} events`, stream));
  report(ratio(`SSE events (${whole(events)}/s) against JSON-RPC`, events, calls, 2));
};

export const latency: Suite = async (report) => {
  const measure = async (traffic: Traffic): Promise<number[]> => {
    await traffic.pace(STEADY_RATE, 2 * WARM_UP_MS);
    return traffic.pace(STEADY_RATE, 2 * RUN_MS);
  };
  const { nginx } = findPeers();
  const direct = await withPeer(undefined, jsonRpc, measure);
  const added = (times: number[], share: number): number => percentile(times, share) - percentile(direct, share);
  const show = (name: string, times: number[]): void =>
    report({
      measure: `Latency: ${name}`,
      value: `p50 ${percentile(times, 0.5).toFixed(3)} ms, p99 ${percentile(times, 0.99).toFixed(3)} ms`,
    });
  const floor = nginx && (await withPeer(nginx, jsonRpc, measure));
  const tapped = await withTap(jsonRpc, measure);
  show('direct', direct);
  if (floor) show('nginx', floor);
  show('tap', tapped);
  if (floor) report(atMost("Added p50, against nginx's", added(tapped, 0.5) / added(floor, 0.5), 2, '×'));
  report(atMost('Added p99', added(tapped, 0.99), 2, 'ms'));
};

export const footprint: Suite = async (report) => {
  const starts: number[] = [];
  while (starts.length < 5) {
    const tap = await TapUnderTest.start(1, jsonRpc);
    starts.push(tap.readyAfterMs / 1000);
    await stop(tap.child);
  }
  report(atMost('Start to ready, median of 5', percentile(starts, 0.5), 1, 's'));
  const megabytes = await withTap(stream, async (traffic, tap) => {
    traffic.holdStreams = true;
    await traffic.connect(tap.port, OPEN_STREAMS);
    traffic.startAll();
    await tap.caughtUp(2 * OPEN_STREAMS);
    return memoryMb(tap.child, 'VmHWM');
  });
  report(atMost(`Peak memory with ${whole(OPEN_STREAMS)} open streams`, megabytes, 300, 'MB'));
};

export const soak: Suite = (report) =>
  withTap(jsonRpc, async (traffic, tap) => {
    const samples: number[] = [];
    while (samples.length < SOAK_MINUTES) {
      await traffic.pace(STEADY_RATE, 60_000);
      samples.push(memoryMb(tap.child));
    }
    report({
      measure: `Memory each minute, over ${whole(traffic.answered)} calls`,
      value: `${samples.map(whole).join(', ')} MB`,
    });
    report(atMost('Peak memory at 1,000 calls/s', memoryMb(tap.child, 'VmHWM'), 200, 'MB'));
  });
