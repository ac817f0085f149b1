const STEP_MS = 2;

let offset = performance.timeOrigin;
let comparedAt = -Infinity;

/** Wall-clock time with fractions of a millisecond. It follows the system clock when that is stepped. */
export function now(): number {
  const elapsed = performance.now();
  if (elapsed - comparedAt > STEP_MS) {
    const wall = Date.now();
    if (Math.abs(offset + elapsed - wall) > STEP_MS) offset = wall - elapsed;
    comparedAt = elapsed;
  }
  return offset + elapsed;
}
