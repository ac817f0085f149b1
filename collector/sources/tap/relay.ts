import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { codeOf, messageOf } from '../../model/errors.ts';
import type { Report } from '../../model/notes.ts';
import { ConnectionReader } from '../../wire/connection.ts';
import type { Connection, Side } from '../../wire/events.ts';
import type { Forwarding } from '../../wire/reader.ts';
import type { WireSink } from '../../wire/sink.ts';
import { now } from './clock.ts';
import { closeAfterWrites, confirmOrderlyEnd, LINGER_MS, readPastWriteFailure, resetAfterWrites } from './endings.ts';
import { describeError, errorResponse, reportHandshake } from './failures.ts';

/** gRPC clients send nothing more until the server's SETTINGS come, so waiting longer would gain nothing. */
const HTTP2_LINGER_MS = 100;
const OTHER = { client: 'server', server: 'client' } as const;

export interface RelayOptions extends Omit<Forwarding, 'write'> {
  sink: WireSink;
  report: Report;
  connection: Connection;
  /** Opens the upstream. `protocol` is the caller's HTTP version, in ALPN spelling. */
  dial(protocol?: string): Socket;
  /** The upstream is dialled only once the caller's HTTP version is known. */
  needsProtocol: boolean;
  tunnel?: boolean;
  onDown(reason: string): void;
  onClosed(relay: Relay): void;
}

/** Joins a caller's socket to an upstream's, and lets a reader see the bytes. */
export class Relay {
  readonly #options: RelayOptions;
  readonly #reader: ConnectionReader;
  readonly #client: Duplex;
  #server: Socket | undefined;
  #undialled: Buffer[] = [];
  #connected = false;
  /** TCP is up to a TLS upstream, so a failure now is one of TLS. */
  #handshaking = false;
  #serverSpoke = false;
  /** A write found the upstream gone. What it had sent is still to be read. */
  #serverGone: Error | undefined;
  /** Why the upstream could not be reached, and when to stop waiting for the caller's request. */
  #down: { reason: string; linger?: NodeJS.Timeout } | undefined;
  /** An HTTP/2 caller acknowledges what it reads, so it still sends while it is being closed. */
  #lingers = false;
  #onIdle: (() => void)[] = [];
  #openSockets = 1;

  constructor(client: Duplex, options: RelayOptions) {
    const { connection, sink, host, answers } = options;
    this.#options = options;
    this.#client = client;
    this.#reader = new ConnectionReader(connection, sink, {
      host,
      answers,
      write: (from, bytes) => this.#write(from, bytes),
    });
    this.#reader.tunnel = options.tunnel === true;
    this.#watch('client', client);
    if (!options.needsProtocol) this.#dial();
  }

  /** Whether the connection no longer speaks HTTP/1.1. */
  get switched(): boolean {
    return this.#reader.version !== '1.1';
  }

  /** Calls back as soon as no call is open on this connection. */
  whenIdle(callback: () => void): void {
    if (this.#idle) callback();
    else this.#onIdle.push(callback);
  }

  /** Closes both sides, after what was already relayed has been written. */
  close(): void {
    this.#lingers ||= this.#reader.version === '2';
    this.#reader.finish('capture-ended', now());
    this.#closeSide('client');
    this.#closeSide('server');
  }

  abort(reason: string): void {
    this.#reader.finish('capture-ended', now(), reason);
    this.#client.destroy();
    this.#server?.destroy();
  }

  get #idle(): boolean {
    return this.#reader.idle || this.#openSockets === 0 || this.#server?.readableEnded === true;
  }

  #closeSide(side: Side): void {
    const socket = this.#socketOf(side);
    if (socket) closeAfterWrites(socket, side === 'client' && this.#lingers);
  }

  #watch(side: Side, socket: Duplex): void {
    socket.on('data', (chunk: Buffer) => this.#data(side, chunk));
    socket.on('drain', () => this.#socketOf(OTHER[side])?.resume());
    socket.on('end', () => this.#readToEnd(side, socket));
    socket.on('error', (error) => this.#failed(side, socket, error));
    socket.on('close', () => this.#closed(side, socket));
  }

  #socketOf(side: Side): Duplex | undefined {
    return side === 'client' ? this.#client : this.#server;
  }

  #dial(protocol?: string): void {
    const server = (this.#server = this.#options.dial(protocol));
    this.#openSockets += 1;
    this.#connected = !server.pending && !(server instanceof TLSSocket);
    this.#watch('server', server);
    readPastWriteFailure(server, (error) => {
      this.#serverGone = error;
      server.resume();
    });
    server.once('connect', () => (this.#handshaking = server instanceof TLSSocket));
    server.once(server instanceof TLSSocket ? 'secureConnect' : 'connect', () => {
      if (protocol !== 'h2' || (server instanceof TLSSocket && server.alpnProtocol === 'h2')) this.#connected = true;
      else
        server.destroy(
          Object.assign(new Error('the upstream does not offer HTTP/2'), { code: 'ERR_SSL_NO_APPLICATION_PROTOCOL' }),
        );
    });
    for (const bytes of this.#undialled.splice(0)) this.#write('client', bytes);
  }

  #write(from: Side, bytes: Buffer): void {
    const destination = from === 'client' ? this.#server : this.#client;
    if (!destination) this.#undialled.push(bytes);
    else if (destination.writable && !destination.write(bytes)) this.#holdBack(from);
  }

  /** An upstream that has gone can send no more than the kernel already holds. */
  #holdBack(side: Side): void {
    if (side === 'client' || !this.#serverGone) this.#socketOf(side)?.pause();
  }

  #data(side: Side, chunk: Buffer): void {
    if (side === 'server') this.#serverSpoke = true;
    try {
      this.#reader.push(side, chunk, now());
    } catch (error) {
      this.#readerFailed(error);
    }
    if (!this.#server && this.#reader.version) this.#dial(this.#reader.version === '2' ? 'h2' : 'http/1.1');
    if (this.#down) this.#answerWhenAsked();
    if (this.#onIdle.length > 0 && this.#idle) this.#wakeIdle();
  }

  #readerFailed(error: unknown): void {
    const message = `Reading a connection failed, so the rest of it is only relayed: ${messageOf(error)}`;
    this.#options.report('error', 'reader-failed', message);
    this.#reader.finish('capture-ended', now(), message);
  }

  #readToEnd(side: Side, socket: Duplex): void {
    const gone = side === 'server' ? this.#serverGone : undefined;
    // An end in the middle of the handshake comes again as an error.
    if (side === 'server' && !this.#connected) return void socket.destroy(gone);
    if (!gone) return confirmOrderlyEnd(socket, () => this.#ended(side));
    if (codeOf(gone) === 'EPIPE') this.#ended(side);
    socket.destroy(gone);
  }

  #ended(side: Side): void {
    if (this.#down) return this.#answerDown();
    this.#reader.closed(side, now());
    if (!this.#server && this.#undialled.length > 0) this.#dial('http/1.1');
    (this.#socketOf(OTHER[side]) ?? this.#client).end();
    if (this.#idle) this.#wakeIdle();
  }

  #failed(side: Side, socket: Duplex, error: Error): void {
    // With TLS 1.3, a refused client certificate is only heard of after the handshake seemed to succeed.
    const refusedLate = !this.#serverSpoke && codeOf(error)?.startsWith('ERR_SSL_') === true;
    if (side === 'server' && (!this.#connected || refusedLate)) return this.#upstreamDown(error);
    if (socket.readableLength > 0) this.#data(side, socket.read(socket.readableLength) as Buffer);
    this.#reader.closed(side, now(), codeOf(error) ?? error.message);
    // A peer that is stuck in a write might never read what waits for it.
    const peer = this.#socketOf(OTHER[side])?.resume();
    if (peer?.writableEnded) closeAfterWrites(peer, side === 'server');
    else if (peer) resetAfterWrites(peer);
  }

  #closed(side: Side, socket: Duplex): void {
    // Destroyed with neither FIN nor an error, as a TLS socket can be.
    if (!socket.readableEnded && !socket.errored) this.#ended(side);
    if (!this.#down && !socket.errored) this.#closeSide(OTHER[side]);
    if (--this.#openSockets > 0) return;
    clearTimeout(this.#down?.linger);
    this.#reader.finish(this.#down ? 'upstream-down' : 'client-closed', now(), this.#down?.reason);
    this.#wakeIdle();
    this.#options.onClosed(this);
  }

  #wakeIdle(): void {
    for (const callback of this.#onIdle.splice(0)) callback();
  }

  #upstreamDown(error: Error): void {
    const { sink, connection } = this.#options;
    const reason = describeError(error);
    if (this.#handshaking) reportHandshake(sink, connection, 'server', reason);
    this.#down = { reason, linger: setTimeout(() => this.#answerDown(), LINGER_MS) };
    this.#client.resume();
    if (this.#client.readableEnded) this.#answerDown();
    else this.#answerWhenAsked();
  }

  #answerWhenAsked(): void {
    const { version, waiting } = this.#reader;
    if (version === '2') setTimeout(() => this.#answerDown(), HTTP2_LINGER_MS);
    else if (version === 'other' || waiting?.whole) this.#answerDown();
  }

  #answerDown(): void {
    const { reason = '' } = this.#down ?? {};
    const { waiting, version } = this.#reader;
    if (!this.#client.writable) return;
    // A connection that never spoke, such as a TCP probe, is not worth a line.
    if (version !== undefined) this.#options.onDown(reason);
    if (waiting) {
      const text = `a2a-debugger could not reach ${this.#options.connection.upstream}: ${reason}`;
      this.#client.write(errorResponse(502, text, waiting.method));
    }
    this.#reader.finish('upstream-down', now(), reason);
    closeAfterWrites(this.#client, true);
  }
}
