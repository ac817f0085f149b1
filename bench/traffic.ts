import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { http2 } from './peers-grpc.ts';
import { http1 } from './peers-http1.ts';
import type { Call, Workload } from './workloads.ts';

const CONNECTIONS = 32;
/** Every request has an id of its own within this many bytes. */
const KEY_BYTES = 160;
/** From 127.0.0.1 a caller can get the port of one of the proxy's own connections, which mockttp refuses as a loop. */
const CALLER_ADDRESS = '127.0.0.2';

export interface Peers {
  serve(socket: Socket, workload: Workload, answerTo: (request: Buffer) => Buffer[], holdStreams: boolean): void;
  /** Returns the function that sends a request body. */
  call(socket: Socket, workload: Workload, onAnswer: () => void): (body: Buffer) => void;
}

/** One connection, with one call at a time. */
type Caller = (call: Call) => Promise<void>;

/** The agent behind a proxy and the callers in front of it, all on loopback. */
export class Traffic {
  /** Calls that have been answered. */
  answered = 0;
  /** Streams send their first event and then stay open. */
  holdStreams = false;
  readonly #workload: Workload;
  readonly #peers: Peers;
  readonly #answers = new Map<string, Buffer[]>();
  readonly #sockets: Socket[] = [];
  readonly #server: Server;
  #callers: Caller[] = [];

  constructor(workload: Workload) {
    this.#workload = workload;
    this.#peers = workload.transport === 'grpc' ? http2 : http1;
    this.#server = createServer({ noDelay: true }, (socket) => {
      this.#sockets.push(socket.on('error', () => socket.destroy()));
      this.#peers.serve(socket, workload, (request) => this.#takeAnswer(request), this.holdStreams);
    });
  }

  /** Returns the agent's port. */
  async listen(): Promise<number> {
    await once(this.#server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    return (this.#server.address() as AddressInfo).port;
  }

  async connect(port: number, connections = CONNECTIONS): Promise<void> {
    this.#callers = [];
    while (this.#callers.length < connections) this.#callers.push(await this.#openCaller(port));
  }

  /** Sends as fast as answers come, for at most `ms`. It pauses while `mayGoOn` is false. */
  async flood(calls: Call[], ms: number, mayGoOn: () => boolean = () => true): Promise<void> {
    const deadline = performance.now() + ms;
    const keepCalling = async (caller: Caller): Promise<void> => {
      while (calls.length > 0 && performance.now() < deadline) {
        await (mayGoOn() ? caller(calls.pop() as Call) : setTimeout(2));
      }
    };
    await Promise.all(this.#callers.map(keepCalling));
  }

  /** Sends at a steady rate, and returns the milliseconds that each call took. */
  async pace(perSecond: number, ms: number): Promise<number[]> {
    const idle = [...this.#callers];
    const times: number[] = [];
    const started = performance.now();
    for (let sent = 0; performance.now() - started < ms;) {
      await setTimeout(1);
      for (; idle.length > 0 && sent < ((performance.now() - started) * perSecond) / 1000; sent++) {
        const [caller, call] = [idle.shift() as Caller, this.#workload.make()];
        const sentAt = performance.now();
        void caller(call).then(() => {
          times.push(performance.now() - sentAt);
          idle.push(caller);
        });
      }
    }
    while (idle.length < this.#callers.length) await setTimeout(1);
    return times;
  }

  /** Starts one call on each connection, and does not wait for the answers. */
  startAll(): void {
    for (const caller of this.#callers) void caller(this.#workload.make());
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #openCaller(port: number): Promise<Caller> {
    const socket = connect({ port, host: '127.0.0.1', localAddress: CALLER_ADDRESS, noDelay: true });
    this.#sockets.push(socket);
    await once(socket, 'connect');
    let onAnswer = (): void => undefined;
    const send = this.#peers.call(socket, this.#workload, () => {
      this.answered += 1;
      onAnswer();
    });
    return ({ request, answer }) =>
      new Promise((resolve) => {
        onAnswer = resolve;
        this.#answers.set(request.toString('latin1', 0, KEY_BYTES), answer);
        send(request);
      });
  }

  #takeAnswer(request: Buffer): Buffer[] {
    const key = request.toString('latin1', 0, KEY_BYTES);
    const answer = this.#answers.get(key);
    if (!answer) throw new Error('The proxy changed a request.');
    this.#answers.delete(key);
    return answer;
  }
}
