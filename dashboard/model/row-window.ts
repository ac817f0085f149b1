/** While the list follows live traffic, older rows are let go; paging brings them back. */
export const LIVE_ROWS = 1000;

/** The loaded part of a list, newest first, and what live updates do to it. */
export class RowWindow<Row> {
  rows: Row[] = [];
  /** Rows with a lower key are still to be paged in; undefined once the oldest is here. */
  next: number | undefined;
  /** How many new rows wait while the reader is paused or away from the live end. */
  waiting = 0;
  readonly #keyOf: (row: Row) => number;
  readonly #shown = new Map<number, Row>();
  readonly #held = new Map<number, Row>();
  /** Held rows with a lower key were let go. */
  #heldFloor = 0;
  /** Changes to rows of the page that is on its way, which may have been read before them. */
  #early: Map<number, Row | undefined> | undefined;
  #following = true;

  constructor(keyOf: (row: Row) => number) {
    this.#keyOf = keyOf;
  }

  expectPage(): void {
    this.#early = new Map();
  }

  addPage(before: number | undefined, rows: Row[], next: number | undefined): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    // The window moved on meanwhile, and this page would leave a hole.
    if (before !== this.next) return;
    this.next = next;
    for (const row of rows) this.#shown.set(this.#keyOf(row), row);
    for (const [key, row] of early) {
      if (row === undefined) this.#shown.delete(key);
      else if (key >= (next ?? 0)) this.#shown.set(key, row);
    }
  }

  update(rows: Row[], gone: number[]): void {
    for (const key of gone) {
      this.#shown.delete(key);
      if (this.#held.delete(key)) this.waiting -= 1;
      if (key < (this.next ?? 0)) this.#early?.set(key, undefined);
    }
    for (const row of rows) {
      const key = this.#keyOf(row);
      if (key < (this.next ?? 0)) this.#early?.set(key, row);
      else if (this.#following || this.#shown.has(key)) this.#shown.set(key, row);
      else if (key >= this.#heldFloor) {
        if (!this.#held.has(key)) this.waiting += 1;
        this.#held.set(key, row);
      }
    }
    if (this.#held.size > 2 * LIVE_ROWS) this.#heldFloor = keepNewest(this.#held);
    if (this.#following && rows.length > 0 && this.#shown.size > 2 * LIVE_ROWS) this.next = keepNewest(this.#shown);
  }

  setFollowing(following: boolean): void {
    this.#following = following;
    if (!following) return;
    if (this.#heldFloor > 0) {
      this.next = this.#heldFloor;
      for (const key of this.#shown.keys()) if (key < this.#heldFloor) this.#shown.delete(key);
    }
    for (const [key, row] of this.#held) this.#shown.set(key, row);
    this.#held.clear();
    this.#heldFloor = this.waiting = 0;
  }

  /** Brings `rows` up to date; once a frame is enough. */
  arrange(): void {
    this.rows = [...this.#shown.values()].sort((a, b) => this.#keyOf(b) - this.#keyOf(a));
  }
}

/** Returns the lowest key kept. */
function keepNewest(rows: Map<number, unknown>): number {
  const keys = [...rows.keys()].sort((a, b) => b - a);
  for (const key of keys.slice(LIVE_ROWS)) rows.delete(key);
  return keys[LIVE_ROWS - 1] ?? 0;
}
