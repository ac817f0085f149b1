/**
 * The WebSocket side. Nothing is queued for a browser: each has a cursor into the store, and its next message is read
 * only once the last has left. So a slow one costs no memory, and one that was cut off resumes exactly.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { CaptureFile } from './capture-file.ts';
import type { SiteOutput } from './dashboard.ts';
import { type Feed, FEEDS } from './feeds.ts';
import { failureOf, oneOf, type Parameters, wholeNumber } from './parameters.ts';
import type { Status, StatusMessage } from './types.ts';

const POLL_MS = 12;
const STATUS_MS = 500;
const BEAT_MS = 5000;
const STALL_MS = 3000;
/** A stalled reader gets this much longer for each byte of a message, which is a line of 250 kB/s. */
const MS_PER_BYTE = 0.004;
/** A costly feed rests this many times as long as it worked. */
const REST = 2;
const INTERNAL_ERROR = 1011;

export interface LiveSources {
  file: CaptureFile;
  status: () => Status;
  report: SiteOutput['report'];
}

/** Says what is new since it was last called, if anything. */
type Poll = () => { cursor: number; text?: string };

/** Checks the parameters, and returns what serves a socket. */
export function prepareFeed(
  parameters: Parameters,
  { file, status, report }: LiveSources,
): (socket: WebSocket) => void {
  const name = oneOf(parameters, 'feed', ['records', 'intents', 'exchanges', 'status']);
  if (name === 'status') return (socket) => void pump(socket, pollStatus(status), STATUS_MS, report);
  const poll = pollFeed(file, FEEDS[name](parameters), wholeNumber(parameters, 'after') ?? file.reader().lastId());
  return (socket) => void pump(socket, poll, POLL_MS, report);
}

function pollStatus(status: () => Status): Poll {
  let said: string | undefined;
  return () => {
    const message: StatusMessage = { type: 'status', ...status() };
    const before = said;
    said = JSON.stringify(message);
    return { cursor: message.cursor, text: said === before ? undefined : said };
  };
}

function pollFeed(file: CaptureFile, feed: Feed, after: number): Poll {
  let cursor = after;
  let started = false;
  return () => {
    const reader = file.reader();
    if (started && reader.lastId() <= cursor) return { cursor };
    started = true;
    // One snapshot, so that a summary and its records agree.
    const step = reader.database.snapshot(() => feed(reader, cursor, Math.max(cursor, reader.lastId())));
    cursor = step.cursor;
    return step;
  };
}

async function pump(socket: WebSocket, poll: Poll, intervalMs: number, report: LiveSources['report']): Promise<void> {
  socket.on('error', () => socket.terminate());
  let spokeAt = -Infinity;
  try {
    while (socket.readyState === WebSocket.OPEN) {
      const started = performance.now();
      const { cursor, text } = poll();
      const workedMs = performance.now() - started;
      if (text !== undefined || started - spokeAt > BEAT_MS) {
        if (!(await deliver(socket, text ?? JSON.stringify({ type: 'beat', cursor })))) {
          socket.terminate();
          report('info', 'A reader of the dashboard stopped taking data and was cut off. It can resume where it was.');
        }
        spokeAt = started;
      }
      await sleep(Math.max(intervalMs, REST * workedMs));
    }
  } catch (error) {
    socket.close(INTERNAL_ERROR, `status ${failureOf(error).status}; see /api/status`);
  }
}

/** False when the reader did not take it in time. */
function deliver(socket: WebSocket, text: string): Promise<boolean> {
  return new Promise((resolve) => {
    const cutOff = setTimeout(resolve, STALL_MS + text.length * MS_PER_BYTE, false);
    socket.send(text, () => {
      clearTimeout(cutOff);
      resolve(true);
    });
  });
}
