import { SEVERITIES, type Finding, type Severity, type TrafficRecord } from '../../model/record.ts';

const MAX_EXAMPLES = 3;

export function isAtLeast(severity: Severity, least: Severity): boolean {
  return SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(least);
}

/** One fault at one agent, however often it repeats. Its words are those of its first finding of the worst severity. */
export interface Problem extends Finding {
  /** The agent that was called. */
  to?: string;
  /** The intents that have it, and the records outside any intent. */
  count: number;
  first: string;
  last: string;
  /** Some of the intents. */
  intentIds: string[];
}

/** Groups the findings of records, which must come oldest first. */
export class Problems {
  readonly #groups = new Map<string, { problem: Problem; owners: Set<number> }>();

  /** `to` is the agent that the record's call went to. */
  add({ time, intentId, intentKey, id }: TrafficRecord, finding: Finding, to: string | undefined): void {
    const key = `${finding.code} ${to ?? ''}`;
    const group = this.#groups.getOrInsertComputed(key, () => ({
      problem: { ...finding, to, count: 0, first: time, last: time, intentIds: [] },
      owners: new Set(),
    }));
    const { problem, owners } = group;
    if (!isAtLeast(problem.severity, finding.severity)) Object.assign(problem, finding, { intentIds: [] });
    problem.count = owners.add(intentKey ?? id).size;
    problem.last = time;
    const { intentIds, severity } = problem;
    const isExample = severity === finding.severity && intentIds.length < MAX_EXAMPLES;
    if (isExample && intentId !== undefined && !intentIds.includes(intentId)) intentIds.push(intentId);
  }

  /** The worst first, and of those the most frequent. */
  list(): Problem[] {
    const rank = ({ severity }: Problem): number => SEVERITIES.indexOf(severity);
    return Array.from(this.#groups.values(), ({ problem }) => problem).sort(
      (first, second) => rank(second) - rank(first) || second.count - first.count,
    );
  }
}
