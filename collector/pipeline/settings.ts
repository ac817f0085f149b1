import type { Limits, Retention } from '../model/limits.ts';

/** What a capture needs to turn wire events into stored records. Plain data, so that it can cross to a thread. */
export interface CaptureSettings {
  db: string;
  retention: Retention;
  limits: Limits;
  /** The pod or host name put on each record. */
  source?: string;
  keys?: string;
  proto?: string;
  /** Further header, query parameter and JSON field names to mask. */
  redact: string[];
  /** Rule thresholds by name, as given with `--threshold NAME=VALUE`. */
  thresholds: Record<string, string>;
  /** A file of public keys that Agent Card signatures are checked against. */
  cardKeys?: string;
  /** File names, for replays to https upstreams. */
  upstreamTls?: { cert?: string; key?: string; ca?: string; insecure?: boolean };
  /** The tap's routes, so that rules can tell which addresses lead around it. */
  routes: { listener: string; upstream: string }[];
}
