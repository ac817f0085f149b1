import type { Socket } from 'node:net';
import hpack from 'hpack.js';
import { FLAG, FRAME, Http2Framer, PREFACE } from '../collector/wire/http2-frames.ts';
import type { Peers } from './traffic.ts';

const GRPC_PREFIX_BYTES = 5;

function frame(type: number, flags: number, stream: number, payload: Buffer): Buffer[] {
  const header = Buffer.from([0, 0, 0, type, flags, 0, 0, 0, 0]);
  header.writeUIntBE(payload.length, 0, 3);
  header.writeUInt32BE(stream, 5);
  return [header, payload];
}

function prefixed(message: Buffer): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(GRPC_PREFIX_BYTES), message]);
  bytes.writeUInt32BE(message.length, 1);
  return bytes;
}

/** The header blocks of a connection's first call, then those of each later one, which refer to the table. */
function headerBlocks(lists: Record<string, string>[]): () => Buffer[] {
  const compressor = hpack.compressor.create({ table: { maxSize: 4096 } });
  const encode = (): Buffer[] =>
    lists.map((headers) => {
      compressor.write(Object.entries(headers).map(([name, value]) => ({ name, value })));
      return compressor.read(compressor.readableLength) as Buffer;
    });
  const [first, later] = [[encode()], encode()];
  return () => first.pop() ?? later;
}

function readStreams(socket: Socket, expectsPreface: boolean, onEnd: (stream: number, body: Buffer) => void): void {
  const pieces: Buffer[] = [];
  const framer = new Http2Framer(expectsPreface, {
    data: (_stream, piece) => pieces.push(piece),
    frame({ type, flags, stream }) {
      if (type <= FRAME.headers && flags & FLAG.endStream) onEnd(stream, Buffer.concat(pieces.splice(0)));
    },
  });
  socket.on('data', (chunk: Buffer) => {
    for (let offset = 0; offset < chunk.length;) offset = framer.step(chunk, offset);
  });
}

const SETTINGS = frame(FRAME.settings, 0, 0, Buffer.alloc(0));

/** Unary gRPC as bare frames, one call at a time on each connection. grpc-js would be slower than the tap. */
export const http2: Peers = {
  serve(socket, { answerType }, answerTo) {
    const blocks = headerBlocks([
      { ':status': '200', 'content-type': answerType, 'grpc-encoding': 'identity', date: new Date().toUTCString() },
      { 'grpc-status': '0', 'grpc-message': 'OK' },
    ]);
    socket.write(Buffer.concat(SETTINGS));
    readStreams(socket, true, (stream, body) => {
      const [headers, trailers] = blocks() as [Buffer, Buffer];
      const [answer] = answerTo(body.subarray(GRPC_PREFIX_BYTES)) as [Buffer];
      socket.write(
        Buffer.concat([
          ...frame(FRAME.headers, FLAG.endHeaders, stream, headers),
          ...frame(FRAME.data, 0, stream, prefixed(answer)),
          ...frame(FRAME.headers, FLAG.endHeaders | FLAG.endStream, stream, trailers),
        ]),
      );
    });
  },

  call(socket, { path, headers }, onAnswer) {
    const blocks = headerBlocks([
      { ':authority': 'localhost', ':method': 'POST', ':path': path, ':scheme': 'http', ...headers },
    ]);
    let stream = -1;
    socket.write(Buffer.concat([PREFACE, ...SETTINGS]));
    readStreams(socket, false, onAnswer);
    return (body) => {
      stream += 2;
      const [block] = blocks() as [Buffer];
      socket.write(
        Buffer.concat([
          ...frame(FRAME.headers, FLAG.endHeaders, stream, block),
          ...frame(FRAME.data, FLAG.endStream, stream, prefixed(body)),
        ]),
      );
    };
  },
};
