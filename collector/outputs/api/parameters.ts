import { type Filter, parseFilter } from '../../filter/index.ts';
import { messageOf, UsageError, UserError } from '../../model/errors.ts';

/** The parameters of a URL. Each reader throws a UsageError, which is answered with 400. */
export type Parameters = Record<string, string | undefined>;

export class NotFound extends UserError {}

export interface Failure {
  status: 400 | 404 | 500 | 503;
  error: string;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof UsageError) return { status: 400, error: error.message };
  if (error instanceof NotFound) return { status: 404, error: error.message };
  return { status: error instanceof UserError ? 503 : 500, error: messageOf(error) };
}

export function wholeNumber(parameters: Parameters, name: string, max = Number.MAX_SAFE_INTEGER): number | undefined {
  const text = parameters[name];
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text) || Number(text) > max) throw new UsageError(`${name} must be a whole number up to ${max}.`);
  return Number(text);
}

/** The first choice is the default. */
export function oneOf<const Choice extends string>(
  parameters: Parameters,
  name: string,
  choices: readonly [Choice, ...Choice[]],
): Choice {
  const choice = choices.find((candidate) => candidate === (parameters[name] ?? choices[0]));
  if (choice === undefined) throw new UsageError(`${name} must be one of: ${choices.join(', ')}.`);
  return choice;
}

export function filterOf({ filter = '' }: Parameters): Filter {
  return parseFilter(filter);
}

export function both(filter: Filter, further: string): Filter {
  return { kind: 'and', of: [filter, parseFilter(further)] };
}
