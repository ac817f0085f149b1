import { atMost, percentile, type Suite } from './harness.ts';
import { STEADY_RATE, withPeer, withTap } from './runs.ts';
import { findPeers } from './subjects.ts';
import type { Traffic } from './traffic.ts';
import { jsonRpc } from './workloads.ts';

const WARM_UP_MS = 10_000;
const RUN_MS = 20_000;
const ROUNDS = 5;

async function measure(traffic: Traffic): Promise<number[]> {
  await traffic.pace(STEADY_RATE, WARM_UP_MS);
  return traffic.pace(STEADY_RATE, RUN_MS);
}

export const latency: Suite = async (report) => {
  const { nginx } = findPeers();
  const shown = (name: string, times: number[]): { p50: number; p99: number } => {
    const [p50, p99] = [percentile(times, 0.5), percentile(times, 0.99)];
    report({ measure: `Latency: ${name}`, value: `p50 ${p50.toFixed(3)} ms, p99 ${p99.toFixed(3)} ms` });
    return { p50, p99 };
  };
  const p50Ratios: number[] = [];
  const addedP99s: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const direct = shown('direct', await withPeer(undefined, jsonRpc, measure));
    const floor = nginx && shown('nginx', await withPeer(nginx, jsonRpc, measure));
    const tapped = shown('tap', await withTap(jsonRpc, measure));
    if (floor) p50Ratios.push((tapped.p50 - direct.p50) / (floor.p50 - direct.p50));
    addedP99s.push(tapped.p99 - direct.p99);
  }
  if (nginx) report(atMost("Added p50, against nginx's", percentile(p50Ratios, 0.5), 2, '×'));
  report(atMost('Added p99', percentile(addedP99s, 0.5), 2, 'ms'));
};
