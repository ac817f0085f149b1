import { messageOf, UsageError } from '../../model/errors.ts';
import { parseDuration, parseSize } from '../../model/units.ts';

function parseLevel(text: string): number {
  const level = /^\s*\d+\s*$/.test(text) ? Number(text) : Infinity;
  if (level > 100) throw new UsageError(`"${text}" is not a trust level. Write a whole number from 0 to 100.`);
  return level;
}

const duration = (standard: string, meaning: string) => ({ standard, meaning, parse: parseDuration });
const size = (standard: string, meaning: string) => ({ standard, meaning, parse: parseSize });

/** What `--threshold NAME=VALUE` sets. */
export const THRESHOLDS = {
  'min-trust': { standard: '70', meaning: 'The lowest trust level that receivers accept', parse: parseLevel },
  'clock-skew': duration('500ms', 'How far two clocks may differ'),
  'key-age': duration('24h', 'How long one shared key may be in use'),
  'abort-confirm': duration('30s', 'How long an abort may wait for its confirmation'),
  'control-resume': duration('5s', 'How long a broken control stream may take to resume'),
  'register-gap': duration('90s', 'The longest pause between two registrations of an agent'),
  stuck: duration('5m', 'How long a working task may go on after its heartbeats stop'),
  quiet: duration('1h', 'How long a working task may show no progress'),
  'input-wait': duration('15m', 'How long a task may wait for input'),
  'stream-close': duration('5s', "How long a stream may stay open after its task's end"),
  buffering: duration('2s', 'How long a stream event may be held up'),
  'webhook-stop': duration('5s', 'How long notifications may still arrive after their config is deleted'),
  'request-age': duration('5m', "How far off an informal request's timestamp may be"),
  'text-part': size('10KiB', 'The largest text part that informal agents commonly take'),
  'file-part': size('5MiB', 'The largest file part that informal agents commonly take'),
};

export type ThresholdName = keyof typeof THRESHOLDS;

/** In milliseconds, bytes or levels. */
export type Thresholds = Record<ThresholdName, number>;

export function parseThresholds(given: Record<string, string>): Thresholds {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(THRESHOLDS, name));
  if (unknown !== undefined) {
    throw new UsageError(`--threshold: "${unknown}" is not one of ${Object.keys(THRESHOLDS).join(', ')}.`);
  }
  const entries = Object.entries(THRESHOLDS).map(([name, { standard, parse }]) => {
    try {
      return [name, parse(given[name] ?? standard)];
    } catch (error) {
      throw new UsageError(`--threshold ${name}: ${messageOf(error)}`);
    }
  });
  return Object.fromEntries(entries) as Thresholds;
}
