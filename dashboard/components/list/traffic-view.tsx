'use client';

import { type ReactNode, useState } from 'react';
import type { Period } from '../../../collector/outputs/api/types.ts';
import { within } from '../../model/filters.ts';
import { formatClock, formatMoment } from '../../model/format.ts';
import type { ListName } from '../../model/list-store.ts';
import { useKeys } from '../../model/use-keys.ts';
import { NOTHING_OPEN, setParams, useNumberParam, useParam } from '../../model/use-params.ts';
import { ExchangePanel } from '../intent/exchange-panel.tsx';
import { IntentPanel } from '../intent/intent-panel.tsx';
import { Button } from '../ui/button.tsx';
import { FaultBarrier } from '../ui/fault-barrier.tsx';
import { SidePanel } from '../ui/side-panel.tsx';
import { ActivityStrip } from './activity-strip.tsx';
import { DownloadButton } from './download-button.tsx';
import { FilterBar, useFilter } from './filter-bar.tsx';
import { SpanSelect } from './span-select.tsx';
import { TrafficList } from './traffic-list.tsx';

const LISTS: Record<ListName, string> = { intents: 'Intents', exchanges: 'Exchanges' };

export function TrafficView(): ReactNode {
  const list: ListName = useParam('list') === 'exchanges' ? 'exchanges' : 'intents';
  const filter = useFilter();
  const [start, end] = [useNumberParam('start'), useNumberParam('end')];
  const range = start !== undefined && end !== undefined ? { start, end } : undefined;
  const intent = useNumberParam('intent');
  const exchange = useNumberParam('exchange');
  const [paused, setPaused] = useState(false);
  const selection = within(filter, range);
  const open = intent !== undefined || exchange !== undefined;

  useKeys({
    p: () => setPaused(!paused),
    x: () => setParams({ list: list === 'intents' ? 'exchanges' : undefined }),
    Escape: open ? () => setParams(NOTHING_OPEN) : undefined,
  });

  return (
    <>
      <FilterBar>
        {range && <RangeChip range={range} />}
        <SpanSelect />
        <div role="group" aria-label="What to list" className="flex">
          {Object.entries(LISTS).map(([name, label]) => (
            <Button
              key={name}
              data-test={`list-${name}`}
              aria-pressed={list === name}
              className="first:rounded-r-none last:-ml-px last:rounded-l-none aria-pressed:z-10"
              onClick={() => setParams({ list: name === 'intents' ? undefined : name })}
            >
              {label}
            </Button>
          ))}
        </div>
        <Button icon="pause" data-test="pause" aria-pressed={paused} onClick={() => setPaused(!paused)}>
          Pause
        </Button>
        <DownloadButton list={list} filter={selection} />
      </FilterBar>
      <div className="flex min-h-0 flex-1">
        <div className="@container flex min-w-0 flex-1 flex-col">
          <ActivityStrip filter={filter} range={range} />
          <TrafficList
            key={`${list} ${selection}`}
            list={list}
            filter={selection}
            selected={list === 'intents' ? intent : exchange}
            narrow={open}
            paused={paused}
            onResume={() => setPaused(false)}
          />
        </div>
        {open && (
          <SidePanel label="Details">
            <FaultBarrier key={`${intent ?? ''} ${exchange ?? ''}`}>
              {intent === undefined ? <ExchangePanel exchange={exchange ?? 0} /> : <IntentPanel intentKey={intent} />}
            </FaultBarrier>
          </SidePanel>
        )}
      </div>
    </>
  );
}

function RangeChip({ range }: { range: Period }): ReactNode {
  return (
    <Button
      icon="close"
      data-test="range"
      title="Clear the time range"
      className="border-accent/40! bg-accent-wash! text-accent! tabular-nums"
      onClick={() => setParams({ start: undefined, end: undefined })}
    >
      {formatMoment(range.start)} – {formatClock(range.end)}
    </Button>
  );
}
