import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { codeOf, messageOf } from '../model/errors.ts';
import type { Report } from '../model/notes.ts';
import { describeRedis, type RedisSettings } from './protocol.ts';

const DEFAULT_PORT = 6379;
const MAX_RETRY_MS = 2000;
/** A connection that answers nothing for this long is made anew. */
const SILENCE_MS = 20_000;

const HINTS: [RegExp, string][] = [
  [/WRONGPASS|NOAUTH/, 'Check the user and password in the URL, and percent-encode any of @ : / ? # % in them.'],
  [/NOPERM/, 'Let this user run the stream, hash, string and scripting commands on the keys of --redis-stream.'],
  [/CERT|certificate/, "Name the server's CA with --redis-ca, and use a host name that its certificate has."],
  [/OOM/, 'Give Redis more memory, or lower --redis-backlog.'],
  [/ECONNRESET|Connection is closed/, 'If Redis is running, check whether it wants rediss:// (TLS) or redis://.'],
];

/** A connection that never queues, reconnects by itself, and says once what is wrong and once that it works again. */
export class RedisLink {
  readonly redis: Redis;
  readonly #name: string;
  readonly #report: Report;
  readonly #meanwhile: string;
  #problem: string | undefined = 'not yet connected';

  /** `meanwhile` tells the operator what becomes of records during an outage. */
  constructor({ url, ca }: RedisSettings, report: Report, meanwhile: string) {
    const { protocol, hostname, port, username, password, pathname } = new URL(url);
    const host = hostname.replace(/^\[|\]$/g, '');
    this.#name = describeRedis(url);
    this.#report = report;
    this.#meanwhile = meanwhile;
    this.redis = new Redis({
      host,
      port: Number(port) || DEFAULT_PORT,
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || undefined,
      db: Number(pathname.slice(1)),
      tls: protocol === 'rediss:' ? { ca, servername: isIP(host) ? undefined : host } : undefined,
      protocol: 2,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      socketTimeout: SILENCE_MS,
      retryStrategy: (attempt) => Math.min(MAX_RETRY_MS, attempt * 100),
      // After a failover the old primary refuses writes.
      reconnectOnError: ({ message }) => message.startsWith('READONLY'),
    });
    this.redis.on('error', (error) => this.failed(error));
  }

  get ready(): boolean {
    return this.redis.status === 'ready';
  }

  get connecting(): boolean {
    return this.redis.status === 'connecting' || this.redis.status === 'connect';
  }

  failed(error: unknown): void {
    const lost = error instanceof Error && error.name === 'MaxRetriesPerRequestError';
    const problem = lost ? 'Connection is closed' : messageOf(error).replace(/\.$/, '') || (codeOf(error) ?? '');
    if (problem === this.#problem) return;
    this.#problem = problem;
    const hint = HINTS.find(([pattern]) => pattern.test(problem))?.[1] ?? 'Check that it runs and can be reached.';
    this.#report('warning', 'redis-failed', `Redis at ${this.#name} failed: ${problem}. ${hint} ${this.#meanwhile}`);
  }

  worked(): void {
    if (this.#problem !== undefined) this.#report('info', 'redis-connected', `Connected to Redis at ${this.#name}.`);
    this.#problem = undefined;
  }

  close(): void {
    this.redis.disconnect();
  }
}
