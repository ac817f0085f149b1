import { atMost, memoryMb, percentile, stop, type Suite } from './harness.ts';
import { STEADY_RATE, whole, withTap } from './runs.ts';
import { TapUnderTest } from './subjects.ts';
import type { Traffic } from './traffic.ts';
import { jsonRpc, stream, withFile } from './workloads.ts';

const OPEN_STREAMS = 5000;
const FLOOD_MS = 15_000;
const SOAK_MINUTES = 10;

export const footprint: Suite = async (report) => {
  const starts: number[] = [];
  while (starts.length < 5) {
    const tap = await TapUnderTest.start(1, jsonRpc);
    starts.push(tap.readyAfterMs / 1000);
    await stop(tap.child);
  }
  report(atMost('Start to ready, median of 5', percentile(starts, 0.5), 1, 's'));
  const megabytes = await withTap(
    stream,
    async (traffic, tap) => {
      traffic.holdStreams = true;
      await traffic.connect(tap.port, OPEN_STREAMS);
      traffic.startAll();
      await tap.caughtUp(2 * OPEN_STREAMS);
      return memoryMb(tap.child, 'VmHWM');
    },
    { verify: false },
  );
  report(atMost(`Peak memory with ${whole(OPEN_STREAMS)} open streams`, megabytes, 300, 'MB'));
  for (const [name, workload, count, connections] of [
    ['small calls', jsonRpc, 300_000, 32],
    ['5 MB files', withFile(5_000_000), 600, 200],
  ] as const) {
    const flood = async (traffic: Traffic, tap: TapUnderTest): Promise<number> => {
      await traffic.connect(tap.port, connections);
      await traffic.flood(
        Array.from({ length: count }, () => workload.make()),
        FLOOD_MS,
      );
      return memoryMb(tap.child, 'VmHWM');
    };
    const peak = await withTap(workload, flood, { verify: false });
    report({ measure: `Peak memory while shedding a flood of ${name}`, value: `${whole(peak)} MB` });
  }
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
