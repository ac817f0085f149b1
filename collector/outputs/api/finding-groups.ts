import type { Subject } from '../../filter/fields.ts';
import { isAtLeast } from '../../intents/rules/problems.ts';
import type { StoreReader } from '../store/reader.ts';
import { FIGURES_BUDGET_MS, visitPaced } from './paced.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import type { FindingGroup, FindingGroups } from './types.ts';

const MAX_AGENTS = 5;

/** A fault that repeats within an intent counts once, so a count is the length of the list that it leads to. */
export async function findingGroupsOf(reader: StoreReader, parameters: Parameters): Promise<FindingGroups> {
  const groups = new Map<string, FindingGroup>();

  function count(counter: 'intents' | 'others', { time, findings, type, from, to }: Subject): void {
    const agent = type === 'response' || type === 'event' ? from : to;
    for (const finding of findings) {
      const group = groups.getOrInsertComputed(finding.code, () => ({
        finding,
        intents: 0,
        others: 0,
        agents: [],
        first: time,
        last: time,
      }));
      if (agent !== undefined && group.agents.length < MAX_AGENTS && !group.agents.includes(agent))
        group.agents.push(agent);
      group[counter] += 1;
      if (time < group.first) group.first = time;
      if (time > group.last) group.last = time;
      if (!isAtLeast(group.finding.severity, finding.severity)) group.finding = finding;
    }
  }

  const filter = both(filterOf(parameters), 'has:findings');
  const budgetMs = FIGURES_BUDGET_MS / 2;
  const cuts = [
    await visitPaced(reader.scanIntents({ filter }), budgetMs, (intent) => count('intents', intent)),
    await visitPaced(reader.scanRecords({ filter: both(filter, '-has:key') }), budgetMs, ({ record }) =>
      count('others', record),
    ),
  ];
  const size = ({ intents, others }: FindingGroup): number => intents + others;
  return {
    groups: [...groups.values()].sort((a, b) => size(b) - size(a)),
    partial: cuts.some((position) => position !== undefined) || undefined,
  };
}
