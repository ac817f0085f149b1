import type { Rule } from './rule.ts';

export const CONNECTION_RULES: Rule[] = [
  {
    code: 'upstream-down',
    severity: 'error',
    about: 'The debugger could not connect to the agent, so the call never reached it.',
    hint: "Check that the agent is running, and that the route's upstream names the address and port it listens on.",
    on: { types: ['response'], troubled: true },
    check: ({ record, call }) =>
      record.ended === 'upstream-down' ? `${call.connection.upstream}: ${record.error?.message ?? ''}.` : undefined,
  },
];
