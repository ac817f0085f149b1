/** Every state an intent can be in, with its class. */
export const STATES = {
  submitted: 'active',
  working: 'active',
  paused: 'active',
  aborting: 'active',
  'input-required': 'interrupted',
  'auth-required': 'interrupted',
  completed: 'terminal',
  failed: 'terminal',
  canceled: 'terminal',
  rejected: 'terminal',
  unknown: 'indeterminate',
} as const;

export type State = keyof typeof STATES;

export function isTerminal(state: State | undefined): boolean {
  return state !== undefined && STATES[state] === 'terminal';
}

export function isActive(state: State | undefined): boolean {
  return state !== undefined && STATES[state] === 'active';
}

export function hasFailed(state: State | undefined): boolean {
  return state === 'failed' || state === 'rejected';
}
