import type { Body } from './events.ts';

export type OnItem = (body: Body, compressed?: boolean) => void;

/** Cuts a streamed body into its items. */
export interface ItemSplitter {
  push(chunk: Buffer): void;
  /** The stream is over: an unfinished item is handed over as cut. */
  finish(): void;
}
