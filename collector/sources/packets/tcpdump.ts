import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { codeOf, UserError } from '../../model/errors.ts';

/**
 * The kernel hands packets over at least this often. With `--immediate-mode` it would do so at once, but each packet
 * then takes a slot of the largest size, and a short burst overflows the buffer.
 */
export const BATCH_MS = 1000;
/** Whole packets, through 32 MiB in the kernel. It stays root: as another user, it could not be signalled without CAP_KILL. */
const FLAGS = ['-p', '-n', '-s', '0', '-U', '-B', '32768', '-Z', 'root', '-w', '-'];

const ADVICE: [complaint: RegExp, advice: string][] = [
  [/change to 'root'/, 'Add SETUID and SETGID to the capabilities of the container.'],
  [
    /permission|not permitted/i,
    'Capturing packets needs root or CAP_NET_RAW: use sudo, or add NET_RAW to the container. "tap" needs neither.',
  ],
  [/no such device/i, 'Name another with --interface; "tcpdump -D" lists them.'],
];

export interface TcpdumpHandlers {
  output: (chunk: Buffer) => void;
  /** The kernel had no room for this many more packets. */
  dropped: (packets: number) => void;
}

/** A tcpdump process that writes the TCP packets of some ports, and no others, as pcap. */
export class Tcpdump {
  /** Settles when it has exited and all its output has been read. */
  readonly exited: Promise<void>;
  /** It was told to stop. */
  stopped = false;
  readonly #child: ChildProcessByStdio<null, Readable, Readable>;
  readonly #handlers: TcpdumpHandlers;
  #complaint = '';
  #dropped = 0;

  constructor(device: string, ports: readonly number[], handlers: TcpdumpHandlers) {
    const filter = ports.map((port) => `tcp port ${port}`).join(' or ');
    // Detached, as Ctrl-C would otherwise end it before its last batch is handed over.
    const child = spawn('tcpdump', ['-i', device, ...FLAGS, filter], {
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
    });
    this.#child = child;
    this.#handlers = handlers;
    this.exited = new Promise((resolve) => child.once('close', () => resolve()));
    child.stdout.on('data', handlers.output);
    createInterface({ input: child.stderr }).on('line', (line) => this.#readNote(line));
  }

  /** Rejects with a `UserError` if it cannot capture. */
  async started(): Promise<void> {
    try {
      await Promise.race([once(this.#child, 'listening'), this.exited.then(() => Promise.reject(this.failure()))]);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
      throw new UserError('sniff needs tcpdump, which is not on PATH. Install it, or use "tap", which needs nothing.');
    }
  }

  /** Why it exited by itself. */
  failure(): UserError {
    const complaint = this.#complaint.trim() || `it ended with ${this.#child.signalCode ?? this.#child.exitCode ?? ''}`;
    const [, advice = ''] = ADVICE.find(([pattern]) => pattern.test(complaint)) ?? [];
    return new UserError(`tcpdump cannot capture: ${complaint}. ${advice}`.trim());
  }

  /** Has it report dropped packets now. Outside Linux that signal would end it, so it reports them as it exits. */
  askForCounts(): void {
    if (process.platform === 'linux') this.#child.kill('SIGUSR1');
  }

  stop(): Promise<void> {
    this.stopped = true;
    this.#child.kill();
    return this.exited;
  }

  #readNote(line: string): void {
    const dropped = Number(/(\d+) packets? dropped by kernel/.exec(line)?.[1]);
    if (dropped > this.#dropped) {
      this.#handlers.dropped(dropped - this.#dropped);
      this.#dropped = dropped;
    }
    if (line.includes('listening on')) {
      this.#complaint = '';
      this.#child.emit('listening');
    } else if (!/\d+ packets? |data link type/.test(line)) {
      this.#complaint += ` ${line.replace(/^tcpdump: /, '')}`;
    }
  }
}
