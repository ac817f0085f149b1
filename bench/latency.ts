import { atMost, percentile, type Suite } from './harness.ts';
import { STEADY_RATE, withPeer, withTap } from './runs.ts';
import { findPeers } from './subjects.ts';
import type { Traffic } from './traffic.ts';
import { jsonRpc } from './workloads.ts';

const WARM_UP_MS = 10_000;
const RUN_MS = 20_000;

export const latency: Suite = async (report) => {
  const measure = async (traffic: Traffic): Promise<number[]> => {
    await traffic.pace(STEADY_RATE, WARM_UP_MS);
    return traffic.pace(STEADY_RATE, RUN_MS);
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
