import { UserError } from '../model/errors.ts';

/** What to tell the user of an error, and the exit code that goes with it. */
export function describeFailure(error: unknown): { message: string; exitCode: number } {
  if (error instanceof UserError) return { message: error.message, exitCode: error.exitCode };
  const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return { message: `This is a bug in a2a-debugger: ${detail}`, exitCode: 1 };
}
