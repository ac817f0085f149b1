import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { RULE_GROUPS, thresholdsOf } from '../../collector/intents/rules/index.ts';
import { THRESHOLDS } from '../../collector/intents/rules/thresholds.ts';

const INTRODUCTION = `<!-- Generated from the rules. To update it: npx vitest run test/rules/docs.test.ts -u -->

# Findings

A finding names a fault, the values that show it, and what to do. It sits in the \`findings\` of the record that showed it, and of that record's intent. One that time or a connection raises is a record of type \`finding\`.

| Severity | Meaning |
|---|---|
| \`error\` | A call failed, or will. |
| \`warning\` | The traffic holds evidence of a fault. |
| \`info\` | A fault is possible, or the debugger could not see everything. |

Each rule below is listed with the highest severity that it raises. Rules that need history stay quiet about an intent whose start was missed, or when traffic was dropped since. They remember at least the latest 20,000 nonces and 1,000 agents, and each waits on at most 10,000 things at once. A restart empties that memory.

## Commands

\`\`\`sh
a2a-debugger explain                 # every code and threshold
a2a-debugger explain silent-drop
a2a-debugger query finding:silent-drop
a2a-debugger check --fail-on warning --ignore task-failed 'since:1h'
\`\`\`

\`check [FILTER]\` groups the stored findings of matching records and intents. A fault that repeats at one agent is one problem. Off a terminal each problem is a JSON line with \`code\`, \`severity\`, \`message\`, \`hint\`, \`to\`, \`count\`, \`first\`, \`last\` and up to three \`intentIds\`. It exits 1 if a problem is at or above \`--fail-on\` (\`error\` by default; also \`warning\`, \`info\` and \`never\`), so it can gate a CI job. An empty capture fails too. Its summary, on stderr, says when nothing matches or the capture has gaps. With \`--keys\` it also judges the envelopes that were captured without their keys.

## Thresholds

Rules run as traffic is captured, so give \`--threshold NAME=VALUE\` to \`tap\`, \`sniff\` or \`import\`, or set \`A2A_DEBUGGER_THRESHOLD=stuck=10m,min-trust=50\`.
`;

const escaped = (text) => text.replace(/`[^`]*`|[_*<]/g, (found) => (found.length > 1 ? found : `\\${found}`));

function section(rule) {
  const thresholds = thresholdsOf(rule).map((name) => `\`${name}\``);
  const settings = thresholds.length > 0 ? ` Threshold: ${thresholds.join(', ')}.` : '';
  return `### ${rule.code}\n\n**${rule.severity}.** ${escaped(rule.about)}${settings}\n\n${escaped(rule.hint)}\n`;
}

test('docs/findings.md is current', async () => {
  const file = join(import.meta.dirname, '../../docs/findings.md');
  const page = [
    INTRODUCTION,
    '| Name | Default | Meaning |\n|---|---|---|',
    ...Object.entries(THRESHOLDS).map(([name, { standard, meaning }]) => `| \`${name}\` | ${standard} | ${meaning} |`),
    ...Object.entries(RULE_GROUPS).flatMap(([title, rules]) => [`\n## ${title}\n`, ...rules.map(section)]),
  ].join('\n');
  await expect(await format(page, { ...(await resolveConfig(file)), parser: 'markdown' })).toMatchFileSnapshot(file);
});
