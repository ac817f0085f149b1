import { styleText } from 'node:util';
import { contentOf } from '../../model/intent.ts';
import { printable } from '../../model/printable.ts';
import type { Finding, Severity, TrafficRecord } from '../../model/record.ts';
import { shorten } from '../../model/shorten.ts';
import type { State } from '../../model/states.ts';
import { formatDuration } from '../../model/units.ts';

export type Colour = 'gray' | 'red' | 'green' | 'yellow' | 'cyan' | 'magenta' | 'bold';

export interface Terminal {
  columns: number;
  colour: boolean;
}

export const STATE_COLOURS: Record<State, Colour> = {
  submitted: 'gray',
  working: 'cyan',
  paused: 'yellow',
  aborting: 'yellow',
  'input-required': 'magenta',
  'auth-required': 'magenta',
  completed: 'green',
  failed: 'red',
  canceled: 'yellow',
  rejected: 'red',
  unknown: 'gray',
};
export const SEVERITY_COLOURS: Record<Severity, Colour> = { error: 'red', warning: 'yellow', info: 'gray' };
const MARKS: Partial<Record<TrafficRecord['type'], string>> = {
  request: '→',
  response: '←',
  event: '·',
  control: '·',
  finding: '!',
};
const SHORTEST_CONTENT = 40;
const ID_LENGTH = 18;
const INDENT = ' '.repeat(15);

/** How to draw on a stream, or `undefined` when it is not a terminal. */
export function terminalOf(stream: NodeJS.WriteStream): Terminal | undefined {
  return stream.isTTY ? { columns: stream.columns || 120, colour: stream.hasColors() } : undefined;
}

/** Escapes `text`, which may have been captured, and colours it. */
export function paint(terminal: Terminal, colour: Colour | undefined, text: string): string {
  const safe = printable(text);
  return colour && terminal.colour ? styleText(colour, safe, { validateStream: false }) : safe;
}

/** One short line for a record, and one more for each finding and its hint. */
export function formatTerminalLine(record: TrafficRecord, terminal: Terminal): string {
  const { type, state, error, durationMs, message } = record;
  const parts: [text: string | undefined, colour?: Colour][] = [[clock(record.time), 'gray']];
  if (type === 'log')
    parts.push([message, record.level === 'info' ? undefined : SEVERITY_COLOURS[record.level ?? 'info']]);
  else if (type === 'gap') parts.push([`gap: ${message ?? ''}`, 'yellow']);
  else {
    parts.push(
      [MARKS[type] ?? type],
      // A first request has no task id yet, so this is what pairs it with its answer.
      [record.exchange === undefined ? undefined : `#${record.exchange}`, 'gray'],
      [record.intentId && oneLine(record.intentId, ID_LENGTH), 'gray'],
      [record.method, type === 'request' ? 'bold' : undefined],
      [record.protocol === 'other' ? record.http?.path : undefined],
      [type === 'request' || type === 'finding' ? parties(record) : undefined, 'cyan'],
      [record.status?.toString(), error ? 'red' : 'gray'],
      [type === 'request' ? undefined : state, state && STATE_COLOURS[state]],
      [durationMs === undefined ? undefined : formatDuration(durationMs), 'gray'],
      [record.signature === 'invalid' ? 'invalid signature' : undefined, 'red'],
    );
    const used = parts.reduce((width, [text]) => width + (text ? text.length + 1 : 0), 0);
    const room = Math.max(SHORTEST_CONTENT, terminal.columns - used - 1);
    parts.push([oneLine(content(record, room), room), error && 'red']);
  }
  const line = parts.flatMap(([text, colour]) => (text ? paint(terminal, colour, text) : [])).join(' ');
  return [line, ...record.findings.flatMap((finding) => findingLines(finding, terminal))].join('\n');
}

function findingLines({ severity, code, message, hint }: Finding, terminal: Terminal): string[] {
  const first = `${INDENT}${paint(terminal, SEVERITY_COLOURS[severity], `${severity} ${code}:`)} ${printable(message)}`;
  return severity === 'info' ? [first] : [first, INDENT + paint(terminal, 'gray', hint)];
}

function content(record: TrafficRecord, length: number): string {
  if (record.error) return record.error.message;
  if (record.unreadable) return `(${record.unreadable})`;
  return contentOf(record, length) ?? '';
}

export function parties({ from, to }: Pick<TrafficRecord, 'from' | 'to'>): string | undefined {
  return from && to && `${from} → ${to}`.replaceAll(/agent:\/\/[^/\s]+\//g, '');
}

export function oneLine(text: string, length: number): string {
  return shorten(text, length).replaceAll(/\s/g, ' ');
}

export function clock(time: string): string {
  return `${new Date(time).toTimeString().slice(0, 8)}${time.slice(19, 23)}`;
}
