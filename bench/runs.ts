import { rmSync } from 'node:fs';
import { cpuMs, stop } from './harness.ts';
import { TapUnderTest, type Proxy, type StartProxy } from './subjects.ts';
import { Traffic } from './traffic.ts';
import type { Workload } from './workloads.ts';

export const STEADY_RATE = 1000;

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en');
}

/** The rounds' files would add up to several GB, and be written to disk during later rounds. */
function removeFiles({ folder }: Proxy): void {
  rmSync(folder, { recursive: true, force: true });
}

export async function withTap<T>(
  workload: Workload,
  measure: (traffic: Traffic, tap: TapUnderTest) => Promise<T>,
  { verify = true } = {},
): Promise<T> {
  const traffic = new Traffic(workload);
  const tap = await TapUnderTest.start(await traffic.listen(), workload);
  await traffic.connect(tap.port);
  const result = await measure(traffic, tap);
  if (verify) await tap.verify(traffic.answered);
  else await stop(tap.child, 'SIGKILL');
  traffic.close();
  removeFiles(tap);
  return result;
}

/** With no proxy, callers go straight to the agent. */
export async function withPeer<T>(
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
  if (proxy) {
    await stop(proxy.child);
    removeFiles(proxy);
  }
  return result;
}
