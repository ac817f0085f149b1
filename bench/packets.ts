import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { CLI, countLines, cpuMs, scratchFolder, spawnPinned, stop, timeCommand, type Suite } from './harness.ts';
import { whole } from './runs.ts';
import { Traffic } from './traffic.ts';
import { jsonRpc } from './workloads.ts';

const CALLS_PER_SECOND = 5000;
/** tcpdump hands packets over once a second. */
const SETTLE_MS = 2500;

async function saveCapture(port: number, file: string): Promise<ChildProcess> {
  const output = openSync(file, 'w');
  const flags = ['-i', 'lo', '-n', '-B', '65536', '-w', '-', `tcp port ${port}`];
  const tcpdump = spawn('tcpdump', flags, { stdio: ['ignore', output, 'pipe'] });
  closeSync(output);
  await once(tcpdump.stderr ?? tcpdump, 'data');
  return tcpdump;
}

/** `sniff` on steady traffic, and `import` of the same packets. It needs tcpdump, and the right to capture. */
export const packets: Suite = async (report) => {
  for (const seconds of [2, 20]) {
    const folder = scratchFolder();
    const traffic = new Traffic(jsonRpc);
    const port = await traffic.listen();
    const tcpdump = await saveCapture(port, join(folder, 'saved.pcap'));
    const command = [CLI, 'sniff', String(port), '--no-ui', '--db', join(folder, 'sniffed.db')];
    const sniff = spawnPinned(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
    await once(sniff.stdout ?? sniff, 'data');
    let records = 0;
    sniff.stdout?.on('data', (chunk: Buffer) => (records += countLines(chunk)));
    const cpuBefore = cpuMs(sniff);
    await traffic.connect(port);
    const calls = (await traffic.pace(CALLS_PER_SECOND, 1000 * seconds)).length;
    traffic.close();
    await setTimeout(SETTLE_MS);
    const cpuUs = ((cpuMs(sniff) - cpuBefore) * 1000) / calls;
    await Promise.all([stop(sniff), stop(tcpdump)]);
    if (records !== 2 * calls) throw new Error(`sniff printed ${records} lines for ${calls} calls.`);
    report({ measure: `sniff, ${whole(calls)} calls, tcpdump aside`, value: `${whole(cpuUs)} µs of CPU each` });

    const db = join(folder, 'imported.db');
    const { ms } = await timeCommand(['import', join(folder, 'saved.pcap'), '--db', db]);
    const { lines } = await timeCommand(['intents', 'state:completed', '--db', db]);
    if (lines !== calls) throw new Error(`import gave ${lines} intents for ${calls} calls.`);
    report({ measure: 'import of the same packets', value: `${(ms / 1000).toFixed(1)} s` });
  }
};
