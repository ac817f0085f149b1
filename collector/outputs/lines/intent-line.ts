import type { IntentSummary } from '../../model/intent.ts';
import { formatDuration } from '../../model/units.ts';
import {
  clock,
  paint,
  parties,
  SEVERITY_COLOURS,
  oneLine,
  STATE_COLOURS,
  type Colour,
  type Terminal,
} from './terminal.ts';

const STATE_WIDTH = 'input-required'.length;
const DURATION_WIDTH = 7;
const SHORTEST_CONTENT = 30;

/** One short line for an intent. Its id is whole, so that it can be copied into `query` or `replay`. */
export function formatIntentLine(intent: IntentSummary, text: string | undefined, terminal: Terminal): string {
  const { state, error, findings } = intent;
  const parts: [text: string | undefined, colour?: Colour][] = [
    [clock(intent.time), 'gray'],
    [state.padEnd(STATE_WIDTH), STATE_COLOURS[state]],
    [formatDuration(intent.durationMs).padStart(DURATION_WIDTH), 'gray'],
    [intent.intentId],
    [parties(intent), 'cyan'],
    [intent.incomplete && 'incomplete', 'yellow'],
    ...findings.map(({ code, severity }): [string, Colour] => [code, SEVERITY_COLOURS[severity]]),
  ];
  const used = parts.reduce((width, [part]) => width + (part ? part.length + 1 : 0), 0);
  const content = error?.message ?? text ?? intent.preview ?? '';
  parts.push([oneLine(content, Math.max(SHORTEST_CONTENT, terminal.columns - used - 1)), error && 'red']);
  return parts.flatMap(([part, colour]) => (part ? paint(terminal, colour, part) : [])).join(' ');
}
