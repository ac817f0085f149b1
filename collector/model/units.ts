import { UsageError } from './errors.ts';

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000 };
const SIZE_PREFIXES = ['', 'k', 'm', 'g', 't'];

/** Reads `250ms`, `2s`, `5m`, `1.5h` or `7d`. */
export function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*(ms|s|min|m|h|d)$/i.exec(text.trim()) ?? [];
  const scale = MILLISECONDS[unit.toLowerCase()];
  if (scale === undefined) throw new UsageError(`"${text}" is not a duration. Write it like 250ms, 2s, 5m, 1h or 7d.`);
  return Number(amount) * scale;
}

/** Reads `4096`, `16MiB`, `16Mi` (powers of 1024), `500MB` or `500M` (powers of 1000), as Kubernetes does. */
export function parseSize(text: string): number {
  const [, amount, prefix = '', binary] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(i)?)?b?$/i.exec(text.trim()) ?? [];
  if (amount === undefined) throw new UsageError(`"${text}" is not a size. Write it like 4096, 16MiB or 1GB.`);
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** SIZE_PREFIXES.indexOf(prefix.toLowerCase()));
}

/** Writes `0.4 ms`, `850 ms`, `2.5 s`, `6 min 40 s` or `3 h 5 min`. */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const [large, small, largeUnit, smallUnit] =
    seconds < 3600
      ? [Math.floor(seconds / 60), seconds % 60, 'min', 's']
      : [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, 'h', 'min'];
  return small === 0 ? `${large} ${largeUnit}` : `${large} ${largeUnit} ${small} ${smallUnit}`;
}

export function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['B', 'KiB', 'MiB', 'GiB'][power] ?? ''}`;
}
