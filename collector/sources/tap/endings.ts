import { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { codeOf } from '../../model/errors.ts';

/** How long a caller may go on sending to a connection that is closed towards it. */
export const LINGER_MS = 2000;

type WriteCallback = (error?: Error | null) => void;

/** The peer has gone. Linux says EPIPE when it had sent FIN first, and ECONNRESET when it had not. */
const GONE = new Set<string | undefined>(['EPIPE', 'ECONNRESET']);

/**
 * Node destroys a socket whose write fails, and with it what the peer had sent before it left, such as a 413 in the
 * middle of an upload. This hands such a failure to `onGone`, and leaves the socket to be read to its end.
 */
export function readPastWriteFailure(socket: Socket, onGone: (error: Error) => void): void {
  const [write, writeAll] = [socket._write.bind(socket), socket._writev?.bind(socket)];
  let pending: WriteCallback;
  const settle: WriteCallback = (error) => {
    if (error && GONE.has(codeOf(error)) && !socket.readableEnded) onGone(error);
    else pending(error);
  };
  socket._write = (chunk, encoding, callback) => {
    pending = callback;
    write(chunk, encoding, settle);
  };
  socket._writev = (chunks, callback) => {
    pending = callback;
    writeAll?.(chunks, settle);
  };
}

/** Node reports a reset that comes right behind data as an orderly end. This makes it the socket's `error`. */
export function confirmOrderlyEnd(socket: Duplex, onOrderly: () => void): void {
  if (socket instanceof TLSSocket && socket.writable && !hasPeer(socket)) {
    socket.destroy(Object.assign(new Error('read ECONNRESET'), { code: 'ECONNRESET' }));
  } else if (isPlain(socket) && socket.writable && socket.writableLength === 0) {
    socket.write('', (error) => {
      if (codeOf(error) !== 'ECONNRESET') onOrderly();
    });
  } else onOrderly();
}

/** A write cannot tell: after a reset that cut a handshake's last flight, none ever ends. `remotePort` is cached. */
function hasPeer(socket: TLSSocket): boolean {
  return (socket as { _handle?: { getpeername(out: object): number } })._handle?.getpeername({}) === 0;
}

/** Closing under a peer that still sends would reset it, and discard what it has yet to receive; so it may `linger`. */
export function closeAfterWrites(socket: Duplex, linger = false): void {
  socket.end(() => {
    if (linger) setTimeout(() => socket.destroy(), LINGER_MS).unref();
    else socket.destroy();
  });
}

/** Passes a reset on as one, so that a cut-off answer does not look complete. */
export function resetAfterWrites(socket: Duplex): void {
  const reset = (): void => {
    if (isPlain(socket) && socket.writable && !socket.connecting) socket.resetAndDestroy();
    else socket.destroy();
  };
  if (socket.writable && socket.writableLength > 0) socket.write('', reset);
  else reset();
}

function isPlain(socket: Duplex): socket is Socket {
  return socket instanceof Socket && !(socket instanceof TLSSocket);
}
