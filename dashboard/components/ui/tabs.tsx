import { type KeyboardEvent, type ReactNode, useId } from 'react';
import { setParams, useParam } from '../../model/use-params.ts';
import { FaultBarrier } from './fault-barrier.tsx';

export interface Tab {
  name: string;
  count?: number;
  content: ReactNode;
}

interface TabsProps {
  label: string;
  /** The URL parameter that holds the choice. */
  param: string;
  tabs: (Tab | false)[];
  /** Shown at the end of the strip. */
  aside?: ReactNode;
}

const STEPS: Record<string, number | undefined> = { ArrowLeft: -1, ArrowRight: 1 };

export function Tabs({ label, param, tabs: offered, aside }: TabsProps): ReactNode {
  const id = useId();
  const chosen = useParam(param);
  const tabs = offered.filter((tab) => tab !== false);
  const index = Math.max(
    0,
    tabs.findIndex(({ name }) => name.toLowerCase() === chosen),
  );

  function step(event: KeyboardEvent): void {
    const by = STEPS[event.key];
    if (by === undefined) return;
    const next = event.currentTarget.children[(index + by + tabs.length) % tabs.length] as HTMLElement;
    next.focus();
    next.click();
  }

  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex h-9 shrink-0 items-center gap-4 border-b px-4">
        <div role="tablist" aria-label={label} className="flex h-full gap-4" onKeyDown={step}>
          {tabs.map(({ name, count }, at) => (
            <button
              key={name}
              id={`${id}-${at}`}
              role="tab"
              data-test={`tab-${name.toLowerCase()}`}
              aria-selected={at === index}
              tabIndex={at === index ? 0 : -1}
              onClick={() => setParams({ [param]: name.toLowerCase() }, 'replace')}
              className="-mb-px flex items-center gap-1.5 border-b-2 border-transparent text-xs font-medium text-faint hover:text-ink aria-selected:border-accent aria-selected:text-ink"
            >
              {name}
              {count !== undefined && <span className="rounded-full bg-hover px-1.5 text-2xs text-soft">{count}</span>}
            </button>
          ))}
        </div>
        {aside}
      </div>
      <div
        key={tabs[index]?.name}
        role="tabpanel"
        aria-labelledby={`${id}-${index}`}
        tabIndex={0}
        className="flex min-h-0 flex-1 flex-col overflow-auto"
      >
        <FaultBarrier>{tabs[index]?.content}</FaultBarrier>
      </div>
    </div>
  );
}
