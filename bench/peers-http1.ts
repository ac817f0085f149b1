import type { Socket } from 'node:net';
import { formatHeaders } from '../collector/wire/head.ts';
import { Http1Framer, requestBodyLength, type Http1Head } from '../collector/wire/http1-framer.ts';
import type { Side } from '../collector/wire/events.ts';
import type { Peers } from './traffic.ts';

const MAX_HEAD_BYTES = 65_536;

function readMessages(socket: Socket, side: Side, onMessage: (head: Http1Head, body: Buffer[]) => void): void {
  let current: Http1Head;
  let body: Buffer[] = [];
  const framer = new Http1Framer(side, MAX_HEAD_BYTES, {
    head: (head) => requestBodyLength((current = head)),
    data: (chunk) => body.push(chunk),
    end() {
      const whole = body;
      body = [];
      onMessage(current, whole);
    },
    fail: (reason) => socket.destroy(new Error(reason)),
  });
  socket.on('data', (chunk: Buffer) => {
    for (let offset = 0; offset < chunk.length;) offset = framer.step(chunk, offset);
  });
}

function writeEvents(socket: Socket, events: Buffer[], index: number, hold: boolean): void {
  const event = events[index];
  if (!event) return void socket.write('0\r\n\r\n');
  socket.write(Buffer.concat([Buffer.from(`${event.length.toString(16)}\r\n`), event, Buffer.from('\r\n')]));
  if (!hold) setImmediate(writeEvents, socket, events, index + 1, false);
}

/** A caller and an agent on bare sockets, since `node:http` would be slower than the proxies under test. */
export const http1: Peers = {
  serve(socket, { answerType, transport }, answerTo, holdStreams) {
    const head = `HTTP/1.1 200 OK\r\nX-Powered-By: Express\r\nContent-Type: ${answerType}\r\nDate: ${new Date().toUTCString()}\r\nConnection: keep-alive\r\nKeep-Alive: timeout=5\r\n`;
    readMessages(socket, 'client', (_head, body) => {
      const answer = answerTo(Buffer.concat(body));
      if (transport === 'sse') {
        socket.write(`${head}Transfer-Encoding: chunked\r\n\r\n`);
        writeEvents(socket, answer, 0, holdStreams);
      } else {
        socket.write(
          Buffer.concat([Buffer.from(`${head}Content-Length: ${answer[0]?.length ?? 0}\r\n\r\n`), ...answer]),
        );
      }
    });
  },

  call(socket, { path, headers }, onAnswer) {
    const head = `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1:${socket.remotePort ?? 0}\r\n${formatHeaders(Object.entries(headers))}`;
    readMessages(socket, 'server', ({ status }) => {
      if (status === 200) onAnswer();
      else socket.destroy(new Error(`The proxy answered ${status}.`));
    });
    return (body) => socket.write(Buffer.concat([Buffer.from(`${head}content-length: ${body.length}\r\n\r\n`), body]));
  },
};
