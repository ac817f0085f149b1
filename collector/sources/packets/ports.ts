import { UsageError } from '../../model/errors.ts';

/** Reads one port or a comma-separated list, after those already read. */
export function parsePorts(text: string, previous: number[] = []): number[] {
  const ports = text.split(',').map((item) => (/^\s*\d+\s*$/.test(item) ? Number(item) : 0));
  if (ports.every((port) => port > 0 && port <= 65_535)) return [...previous, ...ports];
  throw new UsageError(`"${text}" is not a port. Give the numbers that the agents listen on, like 9000 or 9000,50051.`);
}
