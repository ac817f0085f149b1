import { printable } from '../model/printable.ts';
import type { TrafficRecord } from '../model/record.ts';
import { describeDifference } from './report.ts';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** XML has no way to hold control characters, lone surrogates or the last two code points. */
function escape(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[&<>"]/g, (character) => ENTITIES[character] ?? '');
}

function seconds(ms = 0): string {
  return (ms / 1000).toFixed(3);
}

function testCase({ of = '', to, protocol, durationMs, same, diff = [], error }: TrafficRecord): string {
  const start = `    <testcase name="${escape(of)}" classname="${escape(to ?? protocol ?? 'intent')}" time="${seconds(durationMs)}"`;
  if (same) return `${start}/>`;
  const lines = diff.map((difference) => escape(describeDifference(difference)));
  const fault = error
    ? `<error message="${escape(error.message)}">${lines.join('\n')}</error>`
    : `<failure message="${lines[0] ?? ''}">${lines.join('\n')}</failure>`;
  return `${start}>\n      ${fault}\n    </testcase>`;
}

/** One test case per `replay` record. A difference is a failure; a replay that could not run is an error. */
export function junitReport(results: readonly TrafficRecord[], elapsedMs: number): string {
  const errors = results.filter(({ same, error }) => !same && error).length;
  const failures = results.filter(({ same }) => !same).length - errors;
  const counts = `tests="${results.length}" failures="${failures}" errors="${errors}" time="${seconds(elapsedMs)}"`;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="a2a-debugger replay" ${counts}>`,
    ...results.map(testCase),
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}
