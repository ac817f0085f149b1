import type { ReactNode } from 'react';
import type { IntentSummary } from '../../../collector/model/intent.ts';
import type { Page } from '../../../collector/outputs/api/types.ts';
import { formatLatency, formatStamp, oneLine } from '../../model/format.ts';
import { openIntent, setParams } from '../../model/use-params.ts';
import { Parties, StateBadge } from '../ui/badge.tsx';

interface ContextListProps {
  intent: IntentSummary;
  page: Page<IntentSummary>;
  filter: string;
}

/** The intents that share a context, in the order of the conversation. */
export function ContextList({ intent, page, filter }: ContextListProps): ReactNode {
  return (
    <div data-test="context">
      <p className="flex justify-between gap-4 border-b px-4 py-2 text-xs text-faint">
        <span className="truncate font-mono">{intent.contextId}</span>
        <button className="link shrink-0" onClick={() => setParams({ filter, list: undefined })}>
          {page.next === undefined ? 'Filter the list by it' : 'These are the newest; list them all'}
        </button>
      </p>
      {page.rows.toReversed().map((other) => (
        <button
          key={other.intentKey}
          aria-current={other.intentKey === intent.intentKey}
          className="grid h-8 w-full grid-cols-[5.5rem_6.5rem_30%_minmax(0,1fr)_4rem] items-center gap-3 border-b px-4 text-left text-xs hover:bg-hover aria-[current=true]:bg-accent-wash"
          onClick={() => openIntent(other.intentKey)}
        >
          <span className="text-faint tabular-nums">{formatStamp(other.time)}</span>
          <span className="flex">
            <StateBadge state={other.state} />
          </span>
          <Parties from={other.from} to={other.to} />
          <span className="truncate text-soft">{oneLine(other.preview ?? other.method ?? '')}</span>
          <span className="text-right text-soft tabular-nums">{formatLatency(other.durationMs)}</span>
        </button>
      ))}
    </div>
  );
}
