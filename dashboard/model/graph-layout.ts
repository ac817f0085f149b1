export const NODE = { width: 160, height: 50, gapX: 76, gapY: 14 };

export interface Point {
  x: number;
  y: number;
}

interface Edge {
  from: string;
  to: string;
}

/**
 * Callers stand to the left of those they call. The places depend only on names and links, never on counts, so
 * that a refresh moves nothing.
 */
export function layOut(edges: Edge[]): { places: Map<string, Point>; width: number; height: number } {
  const names = [...new Set(edges.flatMap(({ from, to }) => [from, to]))].sort();
  const callees = new Map(
    names.map((name) => [
      name,
      edges
        .filter(({ from }) => from === name)
        .map(({ to }) => to)
        .sort(),
    ]),
  );
  const called = new Set(edges.map(({ to }) => to));

  // In reverse order of finishing a depth-first walk, every edge leads forward, but for those that close a cycle.
  const finished: string[] = [];
  const entered = new Set<string>();
  const visit = (name: string): void => {
    if (entered.has(name)) return;
    entered.add(name);
    callees.get(name)?.forEach(visit);
    finished.push(name);
  };
  [...names.filter((name) => !called.has(name)), ...names].forEach(visit);
  const columnOf = new Map<string, number>();
  const placed = new Set<string>();
  for (const name of finished.toReversed()) {
    placed.add(name);
    const next = (columnOf.get(name) ?? 0) + 1;
    for (const callee of callees.get(name) ?? []) {
      if (!placed.has(callee)) columnOf.set(callee, Math.max(next, columnOf.get(callee) ?? 0));
    }
  }

  // Each node takes the first free row that is not above its first caller, in the order of the walk.
  const places = new Map<string, Point>();
  const nextRow: number[] = [];
  const place = (name: string, floor: number): void => {
    if (places.has(name)) return;
    const column = columnOf.get(name) ?? 0;
    const row = Math.max(floor, nextRow[column] ?? 0, callees.get(name)?.length ? (nextRow[column + 1] ?? 0) : 0);
    nextRow[column] = row + 1;
    places.set(name, { x: column * (NODE.width + NODE.gapX), y: row * (NODE.height + NODE.gapY) });
    for (const callee of callees.get(name) ?? []) place(callee, row);
  };
  for (const name of entered) place(name, 0);

  const points = [...places.values()];
  return {
    places,
    width: Math.max(0, ...points.map(({ x }) => x)) + NODE.width,
    height: Math.max(0, ...points.map(({ y }) => y)) + NODE.height,
  };
}
