import { LIVE_PROTOCOL, TOKEN_PROTOCOL_PREFIX } from '../../collector/outputs/api/types.ts';
import { type Query, tokenBytes, withQuery } from './api.ts';

const FIRST_RETRY_MS = 200;
const SLOWEST_RETRY_MS = 3000;
// The collector sends at least a `beat` every five seconds; a port-forward can die without closing.
const SILENCE_MS = 15_000;

interface Follower<Message> {
  onMessage: (message: Message) => void;
  onLost?: () => void;
}

/** Follows a live feed until the returned function is called. After a break it resumes from its last cursor. */
export function follow<Message extends { type: string; cursor: number }>(
  query: Query,
  { onMessage, onLost }: Follower<Message>,
): () => void {
  let { after } = query;
  let retryMs = FIRST_RETRY_MS;
  let timer: number | undefined;
  let socket: WebSocket;

  function schedule(action: () => void, delayMs: number): void {
    clearTimeout(timer);
    timer = window.setTimeout(action, delayMs);
  }

  function stop(): void {
    clearTimeout(timer);
    socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function retry(): void {
    stop();
    onLost?.();
    schedule(connect, retryMs);
    retryMs = Math.min(retryMs * 2, SLOWEST_RETRY_MS);
  }

  function connect(): void {
    const token = tokenBytes().map((byte) => byte.toString(16).padStart(2, '0'));
    const address = withQuery(`${location.origin.replace('http', 'ws')}/api/live`, { ...query, after });
    socket = new WebSocket(address, [LIVE_PROTOCOL, TOKEN_PROTOCOL_PREFIX + token.join('')]);
    socket.onclose = retry;
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const message = JSON.parse(data) as Message;
      after = message.cursor;
      retryMs = FIRST_RETRY_MS;
      schedule(retry, SILENCE_MS);
      if (message.type !== 'beat') onMessage(message);
    };
    schedule(retry, SILENCE_MS);
  }

  connect();
  return stop;
}
