import type { IntentSummary } from '../../../model/intent.ts';
import { parseTime } from '../../../model/record.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import type { EnvelopeFacts } from '../../../protocols/envelope/facts.ts';
import type { Seen } from '../rule.ts';
import { AgentHistory } from './agents.ts';
import { EnvelopeHistory, type FirstSend } from './envelopes.ts';
import { StreamHistory } from './streams.ts';
import { TaskHistory, type TaskMemory } from './tasks.ts';

/** What is remembered of one intent between its messages. It must be plain JSON, as it is packed once the intent is over. */
export interface LastingMemory {
  task: TaskMemory | undefined;
  firstSend: FirstSend | undefined;
}

/** The tracker holds it, which costs far less than a WeakMap as busy would. */
export interface IntentMemory extends LastingMemory {
  /** Another intent, whose task id this message has just given it. */
  namesake: { summary: IntentSummary; task: TaskMemory | undefined } | undefined;
}

/**
 * What rules may know of earlier traffic. It learns from a message after the rules have seen it. Each memory is a
 * bounded cache, or lives as long as its call or its intent does.
 */
export class History {
  readonly envelopes = new EnvelopeHistory();
  readonly agents = new AgentHistory();
  readonly tasks = new TaskHistory();
  readonly streams = new StreamHistory();
  /** When traffic was last lost. */
  lostAt = -Infinity;

  lostSince(intent: IntentSummary): boolean {
    return this.lostAt !== -Infinity && this.lostAt >= parseTime(intent.time);
  }

  learn(seen: Seen): void {
    if (seen.record.protocol === 'envelope') this.envelopes.learn(seen as Seen<EnvelopeFacts>);
    if (seen.record.protocol !== 'a2a') return;
    const a2a = seen as Seen<A2aFacts>;
    this.agents.learn(a2a);
    if (seen.record.type === 'event') this.streams.learn(a2a);
    this.tasks.learn(a2a);
  }
}
