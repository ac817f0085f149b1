import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import type { ChainNode } from '../../../collector/intents/chains/types.ts';
import type { TrafficRecord } from '../../../collector/model/record.ts';
import { isTerminal } from '../../../collector/model/states.ts';
import { formatDuration } from '../../../collector/model/units.ts';
import { shortName } from '../../model/format.ts';
import { foldRuns, sequenceOf, type Step } from '../../model/sequence.ts';
import { useKeys } from '../../model/use-keys.ts';
import { openIntent, setParams, useNumberParam } from '../../model/use-params.ts';
import { Inspector } from '../record/inspector.tsx';
import { STATE_TONES, TONES } from '../ui/badge.tsx';
import { laneCentre, STEP_COLUMNS, STEP_HEIGHT, StepRow } from './step-row.tsx';

const MAX_MARKS = 200;

/** The sequence diagram, and below it the selected message. */
export function Timeline({ records, tools }: { records: TrafficRecord[]; tools: ChainNode[] }): ReactNode {
  const { lanes, steps: everyStep } = useMemo(() => sequenceOf(records, tools), [records, tools]);
  const [unfolded, setUnfolded] = useState(false);
  const steps = useMemo(() => (unfolded ? everyStep : foldRuns(everyStep)), [everyStep, unfolded]);
  const chosen = useNumberParam('record');
  const selected =
    records.find(({ id }) => id === chosen) ??
    records.find(({ type, method }) => type === 'request' && method !== 'StreamControl') ??
    records[0];
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: steps.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => STEP_HEIGHT,
    overscan: 6,
  });

  function choose({ kind, record, tool }: Step): void {
    if (kind === 'fold') setUnfolded(true);
    else if (tool) openIntent(tool.intentKey);
    else setParams({ record: record?.id }, 'replace');
  }

  function move(by: number): void {
    const own = steps.filter(({ record }) => record);
    const step = own[own.findIndex(({ record }) => record === selected) + by];
    if (!step) return;
    virtualizer.scrollToIndex(steps.indexOf(step));
    choose(step);
  }
  useKeys({ ']': () => move(1), '[': () => move(-1) });

  return (
    <>
      <div className="flex max-h-[52%] shrink-0 flex-col border-b bg-raised" data-test="timeline">
        <StateStrip steps={everyStep} selected={selected} />
        <div className={`${STEP_COLUMNS} h-7 shrink-0 overflow-hidden [scrollbar-gutter:stable]`}>
          <div className="relative col-start-2 h-full">
            {lanes.map((name, lane) => (
              <span
                key={lane}
                title={name}
                className="absolute bottom-0 -translate-x-1/2 truncate rounded-md border border-rule bg-page px-2 py-0.5 text-xs font-medium"
                style={{ left: `${laneCentre(lane, lanes.length)}%`, maxWidth: `${Math.min(44, 88 / lanes.length)}%` }}
              >
                {shortName(name)}
              </span>
            ))}
          </div>
        </div>
        <div ref={scroller} className="overflow-auto pb-1 [scrollbar-gutter:stable]">
          <ol className="relative" style={{ height: virtualizer.getTotalSize() }}>
            {virtualizer.getVirtualItems().map(({ index, start }) => {
              const step = steps[index];
              return (
                step && (
                  <li key={index} className="absolute inset-x-0" style={{ top: start }}>
                    <StepRow
                      step={step}
                      lanes={lanes}
                      untilNextMs={(steps[index + 1]?.offsetMs ?? 0) - step.offsetMs}
                      selected={step.record !== undefined && step.record === selected}
                      onChoose={choose}
                    />
                  </li>
                )
              );
            })}
          </ol>
        </div>
      </div>
      {selected && <Inspector record={selected} />}
    </>
  );
}

/** Time to scale: each state as a stretch, and each message as a mark. */
function StateStrip({ steps, selected }: { steps: Step[]; selected?: TrafficRecord }): ReactNode {
  const totalMs = steps.at(-1)?.offsetMs ?? 0;
  const changes = steps.filter(({ state }) => state !== undefined).slice(-MAX_MARKS);
  if (changes.length === 0 || totalMs === 0) return <div className="h-1.5 shrink-0" />;
  const percentOf = (ms: number): number => Math.round((MAX_MARKS * ms) / totalMs) * (100 / MAX_MARKS);
  const marks = new Set(steps.map(({ offsetMs }) => percentOf(offsetMs)));
  const current = percentOf(steps.find(({ record }) => record === selected)?.offsetMs ?? 0);
  return (
    <div className="flex shrink-0 items-center gap-3 px-4 pt-2.5 pb-1.5 text-2xs text-faint tabular-nums">
      0
      <div className="relative h-4 flex-1">
        {changes.map(({ state = 'unknown', offsetMs }, index) => {
          const lastedMs = (changes[index + 1]?.offsetMs ?? totalMs) - offsetMs;
          const { wash, text } = TONES[STATE_TONES[state]];
          return (
            <div
              key={index}
              title={`${state} for ${formatDuration(lastedMs)}`}
              className={`absolute h-full min-w-0.5 overflow-hidden border-l-2 border-current font-medium whitespace-nowrap ${wash} ${text}`}
              style={{ left: `${(100 * offsetMs) / totalMs}%`, width: `${(100 * lastedMs) / totalMs}%` }}
            >
              {lastedMs / totalMs > 0.22 && !isTerminal(state) && (
                <span className="pl-1.5">{`${state} · ${formatDuration(lastedMs)}`}</span>
              )}
            </div>
          );
        })}
        {[...marks].map((percent) => (
          <span
            key={percent}
            className={`absolute top-full h-1 ${percent === current ? 'w-0.5 bg-accent' : 'w-px bg-rule'}`}
            style={{ left: `${percent}%` }}
          />
        ))}
      </div>
      {formatDuration(totalMs)}
    </div>
  );
}
