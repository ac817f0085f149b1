'use client';

import type { ReactNode } from 'react';
import type { AgentMap } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { formatCount, formatMoment } from '../../model/format.ts';
import { useKeys } from '../../model/use-keys.ts';
import { setParams, useParam } from '../../model/use-params.ts';
import { useResource } from '../../model/use-resource.ts';
import { FilterBar, useFilter } from '../list/filter-bar.tsx';
import { SpanSelect, useSpan } from '../list/span-select.tsx';
import { Badge } from '../ui/badge.tsx';
import { FaultBarrier } from '../ui/fault-barrier.tsx';
import { Notice, Pending } from '../ui/notice.tsx';
import { AgentGraph } from './agent-graph.tsx';
import { AgentDetails, AgentList } from './agent-panel.tsx';
import { LinkTable } from './link-table.tsx';

export function AgentsView(): ReactNode {
  const { value: map, error } = useResource<AgentMap>(
    withQuery('agents', { filter: useFilter(), span: useSpan() }),
    2000,
  );
  useKeys({ Escape: () => setParams({ agent: undefined }) });
  return (
    <>
      <FilterBar>
        {map?.partial && <Badge tone="warn">counted since {formatMoment(map.start)} only</Badge>}
        <SpanSelect />
      </FilterBar>
      {!map && <Pending error={error} />}
      {map?.agents.length === 0 && (
        <Notice title="No agents yet">They appear with their first intent or heartbeat.</Notice>
      )}
      {map && map.agents.length > 0 && <Agents map={map} />}
    </>
  );
}

function Agents({ map }: { map: AgentMap }): ReactNode {
  const chosen = useParam('agent');
  const agent = map.agents.find(({ name }) => name === chosen);
  const periodMs = map.end - map.start;
  const links = map.links.filter(({ from, to, callers = [] }) => !agent || [from, to, ...callers].includes(agent.name));
  return (
    <div className="flex min-h-0 flex-1">
      <div className="flex min-w-0 flex-1 flex-col">
        <section aria-label="Who calls whom" className="flex min-h-0 flex-1 overflow-auto bg-raised p-6">
          {map.links.length > 0 ? (
            <AgentGraph map={map} selected={agent?.name} />
          ) : (
            <Notice title="No intents in this period" />
          )}
        </section>
        {map.links.some(({ callers }) => callers) && (
          <p className="bg-raised px-4 py-1.5 text-2xs text-faint">
            Dashed: the caller is known only by its address, and is inferred from the chains of the newest calls.
          </p>
        )}
        <section aria-label="Calls between agents" className="h-[32%] shrink-0 overflow-auto border-t">
          <LinkTable links={links} periodMs={periodMs} />
          {map.omitted > 0 && (
            <p className="px-4 py-2 text-xs text-warn">
              {formatCount(map.omitted, 'quieter pair')} left out. A filter brings them in.
            </p>
          )}
        </section>
      </div>
      <section aria-label="Agents" data-test="agent-panel" className="w-80 shrink-0 overflow-auto border-l">
        <FaultBarrier key={agent?.name}>
          {agent ? <AgentDetails agent={agent} periodMs={periodMs} /> : <AgentList agents={map.agents} />}
        </FaultBarrier>
      </section>
    </div>
  );
}
