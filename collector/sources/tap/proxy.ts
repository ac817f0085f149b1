import { once } from 'node:events';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import { formatRequestHead, parseHead } from '../../wire/head.ts';
import { Http1Framer, requestBodyLength, type Http1Head } from '../../wire/http1-framer.ts';
import type { Dialer } from './dial.ts';
import { closeAfterWrites, resetAfterWrites } from './endings.ts';
import { describeError, errorResponse } from './failures.ts';
import type { Relay } from './relay.ts';
import { upstreamOf, type Upstream } from './route.ts';
import { socketPair } from './socket-pair.ts';

/** The proxy must read a head to route it, so its bound is not the capture's. */
const MAX_HEAD_BYTES = 1024 * 1024;
const ABSOLUTE_TARGET = /^(https?:\/\/[^/?#]+)(.*)$/i;

export interface ProxyContext {
  dialer: Dialer;
  /** Relays `client` to `upstream`, over `tunnel` when that is already open. */
  relay(client: Duplex, upstream: Upstream, tunnel?: Socket): Relay;
  onDown(upstream: Upstream, reason: string): void;
}

/** One connection to the `HTTP_PROXY` listener. Each request names its destination, and goes there through a relay. */
export class ProxySession {
  readonly #client: Socket;
  readonly #context: ProxyContext;
  readonly #framer: Http1Framer;
  #leg: { origin: string; stream: Duplex; relay: Relay } | undefined;
  /** Set by the step that completes a head, or that fails. */
  #head: Http1Head | undefined;
  #fault: string | undefined;
  /** After an upgrade request, what follows may not be HTTP/1.1. */
  #upgrading = false;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(client: Socket, context: ProxyContext) {
    this.#client = client;
    this.#context = context;
    this.#framer = new Http1Framer('client', MAX_HEAD_BYTES, {
      head: (head) => requestBodyLength((this.#head = head)),
      data: () => undefined,
      end: () => undefined,
      fail: (reason) => (this.#fault = reason),
    });
    client.on('data', this.#onData).on('end', this.#onEnd).on('error', this.#onError);
  }

  /** Once its relay has closed, settles when the caller has been sent all of the last answer. */
  async flushed(): Promise<void> {
    if (this.#leg) await finished(this.#client, { readable: false }).catch(() => undefined);
  }

  readonly #onData = (chunk: Buffer): void => {
    this.#client.pause();
    this.#read(chunk).catch(() => this.#client.destroy());
  };

  readonly #onEnd = (): void => {
    void this.#reading.then(() => (this.#leg?.stream ?? this.#client).end());
  };

  readonly #onError = (): void => {
    this.#leg?.stream.destroy();
  };

  async #read(chunk: Buffer): Promise<void> {
    const reading = this.#readPieces(chunk);
    this.#reading = reading.catch(() => undefined);
    if (await reading) this.#client.resume();
  }

  /** Returns whether this session goes on reading the connection. */
  async #readPieces(chunk: Buffer): Promise<boolean> {
    for (let offset = 0; offset < chunk.length;) {
      const start = offset;
      const inHead = this.#framer.inHead;
      if (this.#upgrading && inHead && this.#leg?.relay.switched)
        return this.#send(chunk.subarray(start)).then(() => true);
      offset = this.#framer.step(chunk, start);
      const head = this.#head;
      this.#head = undefined;
      if (this.#fault !== undefined) return this.#refuse(400, `a2a-debugger cannot read this request: ${this.#fault}`);
      if (head?.method === 'CONNECT') return this.#tunnel(head, chunk.subarray(offset));
      if (head && !(await this.#route(head))) return false;
      if (!inHead) await this.#send(chunk.subarray(start, offset));
    }
    return true;
  }

  async #route(head: Http1Head): Promise<boolean> {
    const [, origin = '', path = ''] = ABSOLUTE_TARGET.exec(head.target) ?? [];
    const url = URL.parse(origin);
    if (!url)
      return this.#refuse(400, "This is a2a-debugger's proxy port. Name it in HTTP_PROXY rather than calling it.");
    const upstream = upstreamOf(url);
    if (this.#leg?.origin !== upstream.origin) {
      await this.#leave();
      // The last destination has closed the connection, so no answer could be given.
      if (!this.#client.writable) return this.#drop();
      const [stream, far] = socketPair();
      this.#leg = { origin: upstream.origin, stream, relay: this.#context.relay(far, upstream) };
      stream.pipe(this.#client);
      stream.on('close', () => {
        if (this.#leg?.stream === stream) this.#legClosed(stream);
      });
    }
    const { version, headers: sent } = parseHead(head.text);
    const headers = sent.filter(([name]) => !/^(?:proxy-(?:connection|authorization)|host)$/i.test(name));
    const target = path.startsWith('/') ? path : `/${path}`;
    this.#upgrading = head.upgrade !== undefined;
    await this.#send(
      Buffer.from(`${formatRequestHead(head.method, target, version, [['Host', url.host], ...headers])}\r\n`, 'latin1'),
    );
    return true;
  }

  #legClosed(stream: Duplex): void {
    if (stream.readableEnded || !this.#client.writable) return void this.#drop();
    if (stream.readableLength > 0) this.#client.write(stream.read(stream.readableLength) as Buffer);
    resetAfterWrites(this.#client.off('data', this.#onData).resume());
  }

  #drop(): false {
    closeAfterWrites(this.#client.off('data', this.#onData).resume(), true);
    return false;
  }

  #send(bytes: Buffer): Promise<unknown> {
    return new Promise((written) => this.#leg?.stream.write(bytes, written));
  }

  /** Answers must come back in order, so the last destination finishes first. */
  async #leave(): Promise<void> {
    const leg = this.#leg;
    if (!leg) return;
    // A relay that no longer reads its connection cannot tell, but a caller that asks again has had its answer.
    if (!leg.relay.switched) await new Promise<void>((idle) => leg.relay.whenIdle(idle));
    this.#leg = undefined;
    if (leg.stream.readableEnded) return void leg.stream.destroy();
    leg.stream.unpipe(this.#client).pipe(this.#client, { end: false });
    leg.relay.close();
    await finished(leg.stream, { writable: false });
  }

  async #tunnel(head: Http1Head, early: Buffer): Promise<false> {
    const url = /:\d+$/.test(head.target) ? URL.parse(`http://${head.target}`) : null;
    if (!url) return this.#refuse(400, 'CONNECT needs HOST:PORT.');
    const upstream = upstreamOf(url);
    await this.#leave();
    const server = this.#context.dialer.dial(upstream);
    try {
      await once(server, 'connect');
    } catch (error) {
      const reason = describeError(error as Error);
      this.#context.onDown(upstream, reason);
      return this.#refuse(502, `a2a-debugger could not reach ${url.host}: ${reason}`);
    }
    const client = this.#client.off('data', this.#onData).off('end', this.#onEnd);
    if (!client.writable || client.readableEnded) {
      server.destroy();
      client.destroy();
      return false;
    }
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    client.unshift(early);
    this.#context.relay(client, upstream, server);
    client.resume();
    return false;
  }

  async #refuse(status: number, text: string): Promise<false> {
    if (this.#framer.inHead) await this.#leave();
    this.#leg?.stream.destroy();
    if (this.#client.writable) this.#client.end(errorResponse(status, text));
    return this.#drop();
  }
}
