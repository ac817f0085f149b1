/**
 * What sidecars and the hub agree on. A sidecar appends stretches of its records to one stream, each saying which ids it
 * covers. Two hashes hold, for each sidecar's database, the id that has been published (with its name) and the id that the hub has
 * stored. They live and die with the stream, so after Redis has lost data they say where to go on from.
 */

/** Plain data, so that it can cross to a thread. */
export interface RedisSettings {
  /** May hold a password. Show only `describeRedis(url)`. */
  url: string;
  /** PEM text. */
  ca?: string;
  stream: string;
}

export const GROUP = 'hub';

export interface Keys {
  stream: string;
  published: string;
  stored: string;
  /** Names the one hub that may read. */
  lease: string;
}

export function keysOf(stream: string): Keys {
  return { stream, published: `${stream}:published`, stored: `${stream}:stored`, lease: `${stream}:hub` };
}

/** One entry of the stream: the records of database `origin` with ids in (`after`, `upTo`], as transfer lines. */
export interface StreamEntry {
  version: number;
  origin: number;
  source: string;
  after: number;
  upTo: number;
  lines: string;
}

/** The URL without its credentials. */
export function describeRedis(url: string): string {
  const { protocol, host } = new URL(url);
  return `${protocol}//${host}`;
}
