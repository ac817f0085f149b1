import type { Command } from 'commander';
import { readTlsFile } from '../keys/tls-file.ts';
import { UsageError } from '../model/errors.ts';
import { parseSize } from '../model/units.ts';
import type { RedisSettings } from '../redis/protocol.ts';
import { addOptions, option } from './options.ts';

const DEFAULT_BACKLOG_BYTES = 8 * 1024 * 1024;
const URL_FORM =
  'Give --redis a URL like redis://HOST:6379 or rediss://USER:PASSWORD@HOST:6380/0, and percent-encode any of ' +
  '@ : / ? # % in the password.';

export interface RedisOptions {
  redis?: string;
  redisCa?: string;
  redisStream: string;
  redisBacklog?: number;
}

export function addRedisOptions(command: Command, { publishing = true } = {}): Command {
  const purpose = publishing ? 'publish records to a hub through this Redis' : 'the Redis that the sidecars publish to';
  const backlog = option('--redis-backlog <size>', 'the most that waits in Redis for the hub', parseSize);
  return addOptions(command, 'Fleet', [
    // Commander's errors would quote the password, so the URL is checked later.
    option('--redis <url>', `${purpose}; rediss:// for TLS`),
    option('--redis-ca <file>', "verify Redis's certificate against this CA"),
    option('--redis-stream <name>', 'the stream, which one fleet and its hub share').default('a2a-debugger'),
    ...(publishing ? [backlog.default(DEFAULT_BACKLOG_BYTES, '8MiB')] : []),
  ]);
}

export function redisSettings(options: RedisOptions): RedisSettings & { backlogBytes: number } {
  const { redis = '', redisCa, redisStream: stream, redisBacklog: backlogBytes = DEFAULT_BACKLOG_BYTES } = options;
  const url = redis.trim();
  if (!isRedisUrl(url)) throw new UsageError(URL_FORM);
  if (redisCa === undefined) return { url, stream, backlogBytes };
  if (new URL(url).protocol !== 'rediss:') throw new UsageError('--redis-ca needs a URL that starts with rediss://.');
  return { url, stream, backlogBytes, ca: readTlsFile(redisCa, 'ca', '--redis-ca') };
}

/** Strict about what follows the host, since an unescaped password would otherwise be taken for one and be shown. */
function isRedisUrl(text: string): boolean {
  try {
    const { protocol, hostname, username, password, pathname, search, hash } = new URL(text);
    decodeURIComponent(username + password);
    return /^rediss?:$/.test(protocol) && hostname !== '' && /^(?:\/\d*)?$/.test(pathname + search + hash);
  } catch {
    return false;
  }
}
