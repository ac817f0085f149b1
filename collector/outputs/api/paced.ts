import { setImmediate } from 'node:timers/promises';
import type { Found } from '../store/pages.ts';

/** Figures that would take longer cover only the newest part of the capture, and say so. */
export const FIGURES_BUDGET_MS = 2500;
const TURN_MS = 5;

/**
 * Visits what a long scan finds, and gives way every few milliseconds to the searches that share its thread. Returns
 * the position at which its time ran out, if it did.
 */
export async function visitPaced<Item>(
  scan: Iterable<Found<Item>>,
  budgetMs: number,
  visit: (item: Item) => void,
): Promise<number | undefined> {
  const started = performance.now();
  let turnStarted = started;
  for (const { position, item } of scan) {
    if (item !== undefined) visit(item);
    const now = performance.now();
    if (now - started > budgetMs) return position;
    if (now - turnStarted < TURN_MS) continue;
    await setImmediate();
    turnStarted = performance.now();
  }
  return undefined;
}
