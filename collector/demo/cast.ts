import { randomInt } from 'node:crypto';
import type { Direction } from '../model/record.ts';

/** One piece of business, from a caller's first request to its last answer. */
export interface Scene {
  /** How often it is played, relative to the other scenes. */
  weight: number;
  play(): Promise<unknown>;
}

/** A group of sample agents that are already listening on 127.0.0.1, and the callers that keep them busy. */
export interface Cast {
  /** The agents' own ports. The demo puts a route of the tap in front of each. */
  routes: { port: number; direction?: Direction }[];
  /** A keyring file for the tap. */
  keys?: string;
  /** Called once the tap listens. `tapped` gives the tap's port in front of one of `routes`. */
  scenes(tapped: (port: number) => number): Scene[] | Promise<Scene[]>;
  close(): Promise<void>;
}

/** One at random. It throws if there are none. */
export function pick<Item>(items: readonly Item[]): Item {
  return items[randomInt(items.length)] as Item;
}
