import type { Finding } from '../../model/record.ts';
import type { Page, PageQuery, StoreReader } from '../store/reader.ts';
import { FIGURES_BUDGET_MS } from './figures.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import type { FindingGroup, FindingGroups } from './types.ts';

const STEP = 5000;

/** A fault that repeats within an intent counts once, so a count is the length of the list that it leads to. */
export function findingGroupsOf(reader: StoreReader, parameters: Parameters): FindingGroups {
  const groups = new Map<string, FindingGroup>();

  /** Returns whether it got through them all. */
  function count(
    counter: 'intents' | 'others',
    terms: string,
    find: (query: PageQuery) => Page<{ time: string; findings: Finding[] }>,
  ): boolean {
    const filter = both(filterOf(parameters), terms);
    const deadline = performance.now() + FIGURES_BUDGET_MS / 2;
    let before: number | undefined;
    do {
      const { items, next } = find({ filter, before, limit: STEP, budgetMs: deadline - performance.now() });
      for (const { time, findings } of items) {
        for (const finding of findings) {
          const key = `${finding.severity} ${finding.code}`;
          const group = groups.get(key) ?? { finding, intents: 0, others: 0, first: time, last: time };
          groups.set(key, group);
          group[counter] += 1;
          if (time < group.first) group.first = time;
          if (time > group.last) Object.assign(group, { finding, last: time });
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
