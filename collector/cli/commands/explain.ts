import type { Command } from 'commander';
import { RULE_GROUPS, ruleNamed, thresholdsOf } from '../../intents/rules/index.ts';
import type { Rule } from '../../intents/rules/rule.ts';
import { THRESHOLDS } from '../../intents/rules/thresholds.ts';
import { writeLines } from '../stdout.ts';

const WIDTH = 100;

export function define(command: Command): void {
  command
    .argument('[code]', "a finding's code; without one, every code and threshold is listed")
    .addHelpText(
      'after',
      `
Examples:
  a2a-debugger explain
  a2a-debugger explain silent-drop`,
    )
    .action((code: string | undefined) => writeLines(code === undefined ? overview() : explanation(ruleNamed(code))));
}

function wrap(text: string): string[] {
  return text
    .replaceAll('`', '')
    .replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) `, 'g'), '$1\n')
    .split('\n');
}

function thresholdLine(name: keyof typeof THRESHOLDS): string {
  const { standard, meaning } = THRESHOLDS[name];
  return `  ${`${name}=${standard}`.padEnd(28)}${meaning}`;
}

function explanation(rule: Rule): string[] {
  const thresholds = thresholdsOf(rule).map(thresholdLine);
  return [
    `${rule.code} (${rule.severity})`,
    '',
    ...wrap(rule.about),
    '',
    ...wrap(`What to do: ${rule.hint}`),
    ...(thresholds.length > 0 ? ['', 'Set with --threshold:', ...thresholds] : []),
  ];
}

function overview(): string[] {
  return [
    ...Object.entries(RULE_GROUPS).flatMap(([title, rules]) => [
      title,
      ...rules.map(({ code, severity }) => `  ${code.padEnd(28)}${severity}`),
      '',
    ]),
    'Thresholds, set with --threshold NAME=VALUE',
    ...(Object.keys(THRESHOLDS) as (keyof typeof THRESHOLDS)[]).map(thresholdLine),
  ];
}
