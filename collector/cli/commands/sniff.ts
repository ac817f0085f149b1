import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { PacketReader } from '../../sources/packets/packet-reader.ts';
import { parsePorts } from '../../sources/packets/ports.ts';
import { BATCH_MS, Tcpdump } from '../../sources/packets/tcpdump.ts';
import type { WireSink } from '../../wire/sink.ts';
import { addCollectorOptions, type CollectorOptions, startCollector } from '../collector.ts';
import { addOptions, option } from '../options.ts';
import { Service } from '../service.ts';

/** By then, every packet of a moment has come through the kernel and tcpdump. */
const SETTLED_MS = BATCH_MS + 300;
const COUNT_MS = 2 * BATCH_MS;

interface SniffOptions extends CollectorOptions {
  interface: string;
}

export function define(command: Command): void {
  command.argument('<ports...>', 'the ports that the agents listen on', parsePorts);
  addOptions(command, 'Packets', [
    option('--interface <name>', 'the network interface').default(process.platform === 'linux' ? 'any' : 'lo0'),
  ]);
  addCollectorOptions(command)
    .addHelpText(
      'after',
      `
It needs tcpdump, and root or CAP_NET_RAW. It cannot read TLS, or a gRPC connection that is older than the capture.

Examples:
  sudo a2a-debugger sniff 9000
  sudo a2a-debugger sniff 9000 50051 --keys keys.yaml | jq .`,
    )
    .action(async (ports: number[], options: SniffOptions) => {
      const service = new Service(options);
      await service.start(async () => {
        await startCollector(service, options, (sink) => startSniffing(service, sink, options.interface, ports));
        service.ready(`Watching TCP ${ports.join(', ')} on the interface ${options.interface}.`, { ports });
      });
    });
}

async function startSniffing(service: Service, sink: WireSink, device: string, ports: number[]): Promise<object> {
  const warn = (message: string): void => service.report('warning', 'packets', message);
  const reader = new PacketReader(sink, { ports, warn });
  const tcpdump = new Tcpdump(device, ports, {
    output: (chunk) => reader.push(chunk),
    dropped: (packets) =>
      warn(
        `The kernel dropped ${packets} packets that were not read in time, so calls are missing. Give sniff more CPU.`,
      ),
  });
  // It is in a process group of its own, and on a quiet port would never notice that we are gone.
  process.on('exit', () => void tcpdump.stop());
  await tcpdump.started();

  const timer = setInterval(() => {
    reader.advance(Date.now() - SETTLED_MS);
    tcpdump.askForCounts();
  }, COUNT_MS);
  service.onStop(async () => {
    await Promise.race([setTimeout(SETTLED_MS), tcpdump.exited]);
    await tcpdump.stop();
    clearInterval(timer);
    reader.finish(Date.now());
  });
  void tcpdump.exited.then(() => (tcpdump.stopped ? undefined : service.fail(tcpdump.failure())));
  return {};
}
