import { messageOf } from '../../collector/model/errors.ts';
import type { Lists, Page, RowsMessage } from '../../collector/outputs/api/types.ts';
import { get, withQuery } from './api.ts';
import { follow } from './live.ts';
import { RowWindow } from './row-window.ts';
import { Store } from './store.ts';

const RETRY_MS = 2000;

export type ListName = keyof Lists;
export type Row = Lists[ListName];

export interface ListSnapshot {
  rows: Row[];
  waiting: number;
  loaded: boolean;
  hasOlder: boolean;
  error?: string;
}

export function keyOf(row: Row): number {
  return 'exchange' in row ? row.exchange : row.intentKey;
}

function positionOf(row: Row): number {
  return 'position' in row ? row.position : row.intentKey;
}

/** One list under one filter: its pages, kept current by the live feed. */
export class ListStore extends Store<ListSnapshot> {
  readonly #list: ListName;
  readonly #filter: string;
  readonly #window = new RowWindow(positionOf);
  #signal: AbortSignal | undefined;
  #loaded = false;
  #loading = false;
  #error: string | undefined;

  constructor(list: ListName, filter: string) {
    super();
    this.#list = list;
    this.#filter = filter;
  }

  readonly loadOlder = (): void => {
    if (this.#window.next !== undefined) void this.#load();
  };

  setFollowing(following: boolean): void {
    this.#window.setFollowing(following);
    this.changed();
  }

  protected start(): () => void {
    const controller = new AbortController();
    this.#signal = controller.signal;
    void this.#load();
    return () => controller.abort();
  }

  protected read(): ListSnapshot {
    this.#window.arrange();
    const { rows, waiting, next } = this.#window;
    return { rows, waiting, loaded: this.#loaded, hasOlder: next !== undefined, error: this.#error };
  }

  async #load(): Promise<void> {
    if (this.#loading || this.#signal?.aborted) return;
    this.#loading = true;
    const before = this.#window.next;
    this.#window.expectPage();
    try {
      const page = await get<Page<Row>>(withQuery(this.#list, { filter: this.#filter, before }), this.#signal);
      this.#window.addPage(before, page.rows, page.next);
      if (!this.#loaded) this.#follow(page.cursor);
      this.#loaded = true;
      this.#error = undefined;
    } catch (error) {
      this.#error = messageOf(error);
      this.changed();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#loading = false;
    this.changed();
    if (!this.#loaded) void this.#load();
  }

  #follow(after: number): void {
    const onMessage = ({ rows, gone }: RowsMessage<Row>): void => {
      this.#window.update(rows, gone);
      this.changed();
    };
    const stop = follow({ feed: this.#list, filter: this.#filter, after }, { onMessage });
    this.#signal?.addEventListener('abort', stop);
  }
}
