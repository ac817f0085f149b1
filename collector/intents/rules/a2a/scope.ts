import type { RecordType } from '../../../model/record.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import { OPERATIONS, UNNAMED_OPERATIONS } from '../../../protocols/a2a/operations.ts';
import { headerValue } from '../../../wire/head.ts';
import { clip, type Rule, type Scope, type Seen } from '../rule.ts';

export type A2aRule = Rule<A2aFacts>;
export type A2aSeen = Seen<A2aFacts>;

export const SENDS = [OPERATIONS.send.name, OPERATIONS.stream.name];
export const STREAMS = [OPERATIONS.stream.name, OPERATIONS.subscribe.name];
export const CARD = [UNNAMED_OPERATIONS.card.name];
export const PUSH = [UNNAMED_OPERATIONS.push.name];

function scope(...types: RecordType[]): (methods?: readonly string[]) => Scope {
  return (methods) => ({ protocols: ['a2a'], types, methods });
}

export const requests = scope('request');
export const responses = scope('response');
export const events = scope('event');
export const answers = scope('response', 'event');
export const messages = scope('request', 'response', 'event');

export function failures(methods?: readonly string[]): Scope {
  return { ...answers(methods), troubled: true };
}

/** A header of the request, as it is safe to show. */
export function requestHeader({ call }: Seen, name: string): string | undefined {
  const value = headerValue(call.opening?.http?.headers ?? [], name);
  return value && clip(value);
}

/** A header of the answer, as it is safe to show. */
export function answerHeader({ record }: Seen, name: string): string | undefined {
  const value = headerValue(record.http?.headers ?? [], name);
  return value && clip(value);
}

/** Whether this is the first thing that the agent says in the call, and no error. */
export function accepts({ facts }: A2aSeen): boolean {
  return facts.answers === 1 && facts.body !== undefined;
}

export function taskName({ record, facts }: A2aSeen): string {
  return clip(record.intentId ?? facts.taskId ?? '');
}

export function lostEvents({ history, call, record }: A2aSeen): boolean {
  return history.lostAt >= call.startedAt || record.dropped !== undefined;
}
