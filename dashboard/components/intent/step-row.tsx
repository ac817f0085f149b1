import type { ReactNode } from 'react';
import { formatDuration } from '../../../collector/model/units.ts';
import { oneLine, shortName } from '../../model/format.ts';
import type { Step } from '../../model/sequence.ts';
import { SEVERITY_TONES, StateBadge, TONES, worstFirst } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';

export const STEP_HEIGHT = 28;
export const STEP_COLUMNS = 'grid grid-cols-[4rem_minmax(0,1fr)_7.5rem] items-center gap-x-2 px-4';

const MARGIN_PERCENT = 8;
const LINES: Partial<Record<Step['kind'], string>> = {
  call: 'border-solid',
  answer: 'border-dashed',
  stream: 'border-dotted',
};

export function laneCentre(lane: number, lanes: number): number {
  return lanes === 1 ? 50 : MARGIN_PERCENT + ((100 - 2 * MARGIN_PERCENT) * lane) / (lanes - 1);
}

interface StepRowProps {
  step: Step;
  lanes: string[];
  untilNextMs: number;
  selected: boolean;
  onChoose: (step: Step) => void;
}

export function StepRow({ step, lanes, untilNextMs, selected, onChoose }: StepRowProps): ReactNode {
  const lifelines = lanes.map((_, lane) => (
    <span
      key={lane}
      className="absolute inset-y-0 w-px bg-rule"
      style={{ left: `${laneCentre(lane, lanes.length)}%` }}
    />
  ));
  if (step.kind === 'silence') {
    return (
      <div className={STEP_COLUMNS} style={{ height: STEP_HEIGHT }}>
        <span className="relative col-start-2 flex h-full items-center justify-center">
          <span className="opacity-40">{lifelines}</span>
          <span className="relative rounded-full border bg-page px-2 text-2xs text-faint">
            {formatDuration(untilNextMs)} without a message
          </span>
        </span>
      </div>
    );
  }
  const [finding] = worstFirst(step.record?.findings ?? []);
  return (
    <button
      data-test="step"
      aria-current={selected}
      title={step.detail && oneLine(step.detail)}
      className={`${STEP_COLUMNS} w-full text-xs hover:bg-hover aria-[current=true]:bg-accent-wash`}
      style={{ height: STEP_HEIGHT }}
      onClick={() => onChoose(step)}
    >
      <span className="text-right text-2xs whitespace-nowrap text-faint tabular-nums">
        +{formatDuration(step.offsetMs)}
      </span>
      <span className="relative h-full">
        {lifelines}
        <Arrow step={step} lanes={lanes} />
      </span>
      <span className="flex items-center gap-1.5">
        {step.state && <StateBadge state={step.state} />}
        {finding && (
          <span
            role="img"
            aria-label={finding.code}
            title={finding.message}
            className={TONES[SEVERITY_TONES[finding.severity]].text}
          >
            <Icon name={finding.severity} />
          </span>
        )}
      </span>
    </button>
  );
}

function Arrow({ step, lanes }: { step: Step; lanes: string[] }): ReactNode {
  const { from, to, kind, label, detail, failed, via } = step;
  const [left, right] =
    from === to ? [0, 100] : [Math.min(from, to), Math.max(from, to)].map((lane) => laneCentre(lane, lanes.length));
  const line = LINES[kind];
  return (
    <span
      className={`absolute inset-y-0 flex justify-center px-3 whitespace-nowrap ${line ? 'items-start pt-1' : 'items-center'} ${failed ? 'text-bad' : 'text-faint'}`}
      style={{ left: `${left}%`, right: `${100 - (right ?? 100)}%` }}
    >
      {line && (
        <>
          <span className="sr-only">{`${shortName(lanes[from])} to ${shortName(lanes[to])}: `}</span>
          <span className={`absolute inset-x-px bottom-1.5 border-b border-current ${line}`} />
          <span
            className={`absolute bottom-[3px] border-y-[3.5px] border-current border-y-transparent ${to > from ? 'right-0 border-l-[7px]' : 'left-px border-r-[7px]'}`}
          />
        </>
      )}
      <span className={`min-w-0 truncate ${line ? '' : 'rounded border bg-page px-2 py-0.5'}`}>
        <b className={`font-medium ${failed ? '' : 'text-ink'}`}>{label}</b>
        {via && <span className="ml-1.5 text-2xs text-accent">{via}</span>}
        {kind === 'fold' && <span className="ml-1.5 text-accent">show all</span>}
        {detail && <span className="ml-1.5">{oneLine(detail)}</span>}
      </span>
    </span>
  );
}
