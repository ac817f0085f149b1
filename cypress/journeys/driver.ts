/** What a journey can make happen behind the page. `stage/stage.ts` plays them. */
export type Cue =
  | 'send'
  | 'sendWithId'
  | 'sendInContext'
  | 'beginStream'
  | 'release'
  | 'changeAnswer'
  | 'sendEnvelope'
  | 'sendExpiredEnvelope'
  | 'slowDownRecounts'
  | 'failOrder'
  | 'cutLink'
  | 'mendLink';

export type Key = 'Escape' | 'j';

/**
 * What a journey asks of a browser. Cypress queues its commands and cannot be awaited, so each method only adds a
 * step. A `target` is a `data-test` name, and `text` narrows it to the elements that contain that text. Every step
 * waits until it can be done, or holds.
 */
export interface Driver {
  /** Opens a path with the token, or as a stranger without it. */
  visit(path: string, as?: 'stranger'): void;
  reload(): void;
  click(target: string, text?: string): void;
  /** Replaces the content of a field, key by key. */
  type(target: string, text: string): void;
  /** On whatever has the focus. */
  press(key: Key): void;
  sees(target: string, text?: string): void;
  counts(target: string, count: number): void;
  seesInUrl(text: string): void;
  cue(name: Cue, text?: string): void;
}

/** By their titles. They share one collector, so each finds its own traffic by a word of its own. */
export type Journeys = Record<string, (driver: Driver) => void>;

export function selectorOf(target: string): string {
  return `[data-test="${target}"]`;
}

export function filtered(filter: string): string {
  return `/?filter=${encodeURIComponent(filter)}`;
}
