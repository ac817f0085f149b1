const STEP_MS = 2;

let offset = performance.timeOrigin;

/** Wall-clock time with fractions of a millisecond. It follows the system clock when that is stepped. */
export function now(): number {
  const elapsed = performance.now();
  const wall = Date.now();
  if (Math.abs(offset + elapsed - wall) > STEP_MS) offset = wall - elapsed;
  return offset + elapsed;
}
