import type { Subject } from '../../filter/fields.ts';
import type { Page, PageQuery, StoreReader } from '../store/reader.ts';
import { FIGURES_BUDGET_MS } from './figures.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import type { FindingGroup, FindingGroups } from './types.ts';

const STEP = 5000;
const MAX_AGENTS = 5;
const SEVERITIES = ['error', 'warning', 'info'];

/** A fault that repeats within an intent counts once, so a count is the length of the list that it leads to. */
export function findingGroupsOf(reader: StoreReader, parameters: Parameters): FindingGroups {
  const groups = new Map<string, FindingGroup>();

  /** Returns whether it got through them all. */
  function count(counter: 'intents' | 'others', terms: string, find: (query: PageQuery) => Page<Subject>): boolean {
    const filter = both(filterOf(parameters), terms);
    const deadline = performance.now() + FIGURES_BUDGET_MS / 2;
    let before: number | undefined;
    do {
      const { items, next } = find({ filter, before, limit: STEP, budgetMs: deadline - performance.now() });
      for (const { time, findings, type, from, to } of items) {
        const agent = type === 'response' || type === 'event' ? from : to;
        for (const finding of findings) {
          const group = groups.get(finding.code) ?? {
            finding,
            intents: 0,
            others: 0,
            agents: [],
            first: time,
            last: time,
          };
          groups.set(finding.code, group);
          if (agent !== undefined && group.agents.length < MAX_AGENTS && !group.agents.includes(agent))
            group.agents.push(agent);
          group[counter] += 1;
          if (time < group.first) group.first = time;
          if (time > group.last) group.last = time;
          if (SEVERITIES.indexOf(finding.severity) < SEVERITIES.indexOf(group.finding.severity))
            group.finding = finding;
        }
      }
      before = next;
    } while (before !== undefined && performance.now() < deadline);
    return before === undefined;
  }

  const complete = [
    count('intents', 'has:findings', (query) => reader.intents(query)),
    count('others', 'has:findings -has:key', (query) => {
      const { items, next } = reader.records(query);
      return { items: items.map(({ record }) => record), next };
    }),
  ];
  const size = ({ intents, others }: FindingGroup): number => intents + others;
  return {
    groups: [...groups.values()].sort((a, b) => size(b) - size(a)),
    partial: complete.includes(false) || undefined,
  };
}
