import type { State } from '../../model/states.ts';

/** In the order of their protobuf numbers, which every version shares. */
const TASK_STATES: readonly State[] = [
  'unknown',
  'submitted',
  'working',
  'completed',
  'failed',
  'canceled',
  'input-required',
  'rejected',
  'auth-required',
];

export const STATE_NAMES = TASK_STATES.map((state) =>
  state === 'unknown' ? 'TASK_STATE_UNSPECIFIED' : `TASK_STATE_${state.toUpperCase().replace('-', '_')}`,
);
export const ROLE_NAMES = ['ROLE_UNSPECIFIED', 'ROLE_USER', 'ROLE_AGENT'];

const STATES_BY_NAME = new Map<unknown, State | undefined>(STATE_NAMES.map((name, at) => [name, TASK_STATES[at]]));
const SYNONYMS = new Map([
  ['CANCELLED', 'CANCELED'],
  ['UNKNOWN', 'UNSPECIFIED'],
]);

/** Gives the 1.0 name for a number or a spelling of any dialect. What it does not know stays as it is. */
function enumeration(names: readonly string[], prefix: string): (value: unknown) => unknown {
  const known = new Set<unknown>(names);
  return (value) => {
    if (known.has(value)) return value;
    if (typeof value === 'number') return names[value] ?? value;
    if (typeof value !== 'string') return value;
    const bare = value.toUpperCase().replace(/[- ]/g, '_').replace(prefix, '');
    const name = prefix + (SYNONYMS.get(bare) ?? bare);
    return known.has(name) ? name : value;
  };
}

export const toStateName = enumeration(STATE_NAMES, 'TASK_STATE_');
export const toRoleName = enumeration(ROLE_NAMES, 'ROLE_');

/** The state that a 1.0 name stands for. */
export function stateNamed(name: unknown): State | undefined {
  return STATES_BY_NAME.get(name);
}
