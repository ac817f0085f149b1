import { printable } from '../../collector/model/printable.ts';
import { formatDuration } from '../../collector/model/units.ts';

const counts = new Intl.NumberFormat('en');
const days = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' });

function pad(value: number, width = 2): string {
  return String(value).padStart(width, '0');
}

/** Local time, as `14:03:07`. */
export function formatClock(time: string | number): string {
  const date = new Date(time);
  return `${pad(date.getHours())}:${pad(date.getMinutes())}:${pad(date.getSeconds())}`;
}

/** Today as `14:03:07`, and other days as `Jan 2 14:03:07`. */
export function formatMoment(time: string | number): string {
  return isToday(time) ? formatClock(time) : `${days.format(new Date(time))} ${formatClock(time)}`;
}

/** For a narrow column: today as `14:03:07.123`, and other days as `Jan 2 14:03`. */
export function formatStamp(time: string): string {
  return isToday(time)
    ? `${formatClock(time)}.${pad(new Date(time).getMilliseconds(), 3)}`
    : formatMoment(time).slice(0, -3);
}

function isToday(time: string | number): boolean {
  return new Date(time).toDateString() === new Date().toDateString();
}

export function formatCount(count: number, noun?: string): string {
  return noun === undefined ? counts.format(count) : `${counts.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatRate(count: number, periodMs: number): string {
  const perSecond = (count * 1000) / Math.max(periodMs, 1000);
  const [scale, unit] = perSecond >= 1 || count === 0 ? [1, 's'] : perSecond >= 1 / 60 ? [60, 'min'] : [3600, 'h'];
  return `${counts.format(Number((perSecond * scale).toFixed(perSecond * scale < 10 ? 1 : 0)))}/${unit}`;
}

export function formatShare(part: number, whole: number): string {
  const percent = whole === 0 ? 0 : Number(((100 * part) / whole).toPrecision(2));
  return percent === 100 && part < whole ? '>99%' : `${percent}%`;
}

export function formatLatency(ms: number | undefined): string {
  return ms === undefined ? '–' : formatDuration(ms);
}

/** `agent://acme.example/order/v2` reads `order/v2`, and an origin loses its scheme. */
export function shortName(agent: string | undefined): string {
  return agent === undefined ? 'unknown' : oneLine(agent.replace(/^agent:\/\/[^/]+\/(?=.)|^https?:\/\//, ''));
}

/** A pod's workload, which may be cut short, and the suffix that tells its replicas apart. The hash between is left out. */
export function sourceParts(source: string): string[] {
  const [, workload, replica] = /^(.+?)(?:-[\db-df-hj-np-tv-xz]{8,10})?(-[a-z\d]{1,5})$/.exec(oneLine(source)) ?? [];
  return workload === undefined || replica === undefined ? [oneLine(source)] : [workload, replica];
}

/** Captured text for a single line, where control characters must not hide or reorder anything. */
export function oneLine(text: string, length = 300): string {
  return printable(text.slice(0, length).replace(/\s+/g, ' '));
}
