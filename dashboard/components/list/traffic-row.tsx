import { memo, type ReactNode } from 'react';
import { isActive } from '../../../collector/model/states.ts';
import { formatLatency, formatStamp, oneLine, sourceParts } from '../../model/format.ts';
import type { Row } from '../../model/list-store.ts';
import { Badge, FindingBadge, Parties, StateBadge, worstFirst } from '../ui/badge.tsx';

const COLUMNS = ['Time', 'State', 'From → to', 'Operation', 'Content', 'Source', 'Findings', 'Duration'];

export function ColumnHeads({ sources }: { sources: boolean }): ReactNode {
  return (
    <div role="row" aria-rowindex={1} className="traffic-row caption sticky top-0 z-10 h-8 border-b bg-page">
      {COLUMNS.filter((name) => sources || name !== 'Source').map((name) => (
        <div key={name} role="columnheader" className="last:text-right">
          {name}
        </div>
      ))}
    </div>
  );
}

interface TrafficRowProps {
  row: Row;
  index: number;
  height: number;
  narrow: boolean;
  sources: boolean;
  selected: boolean;
  onOpen: (row: Row) => void;
}

export const TrafficRow = memo(function TrafficRow(props: TrafficRowProps): ReactNode {
  const { row, index, height, narrow, sources, selected, onOpen } = props;
  const [finding, ...otherFindings] = worstFirst(row.findings);
  const reason = row.error?.message ?? (finding?.severity === 'error' ? finding.message : undefined);
  const content = oneLine(row.preview ?? (narrow ? row.method : undefined) ?? '');
  const running = 'exchange' in row ? row.type === 'request' && row.durationMs === undefined : isActive(row.state);
  return (
    <div
      role="row"
      id={selected ? 'selected-row' : undefined}
      aria-rowindex={index + (narrow ? 1 : 2)}
      aria-selected={selected}
      data-test="row"
      className="traffic-row absolute inset-x-0 cursor-default border-b whitespace-nowrap contain-strict select-none hover:bg-raised aria-selected:bg-accent-wash aria-selected:shadow-[inset_2px_0_0] aria-selected:shadow-accent"
      style={{ top: index * height, height }}
      // On press rather than on click, since a live row can move in between.
      onMouseDown={(event) => event.button === 0 && onOpen(row)}
    >
      <div role="gridcell" title={row.time} className="text-xs text-faint tabular-nums [grid-area:time]">
        {formatStamp(row.time)}
      </div>
      <div role="gridcell" className="flex gap-1 [grid-area:state]">
        <Outcome row={row} />
      </div>
      <div role="gridcell" className="flex min-w-0 items-center gap-1.5 [grid-area:parties]">
        {(row.from ?? row.to) !== undefined && <Parties from={row.from} to={row.to} />}
        {row.direction === 'outbound' && (
          <span title="Outbound: captured as it left the caller" className="text-2xs text-faint">
            out
          </span>
        )}
      </div>
      {!narrow && (
        <div role="gridcell" title={row.protocol} className="truncate text-xs text-soft [grid-area:operation]">
          {oneLine(row.method ?? ('type' in row ? row.type : ''))}
        </div>
      )}
      <div role="gridcell" className="flex min-w-0 items-center gap-1.5 text-xs text-soft [grid-area:content]">
        {'replayOf' in row && <Badge tone="accent">replay</Badge>}
        {'incomplete' in row && (
          <Badge tone="warn" title="Some of its traffic was dropped, cut or missed">
            incomplete
          </Badge>
        )}
        <span className="grid min-w-0 auto-cols-[minmax(0,max-content)] grid-flow-col gap-1.5">
          {content !== '' && <span className="truncate">{content}</span>}
          {reason !== undefined && !(narrow && finding) && (
            <span title={oneLine(reason)} className="truncate text-bad">
              {oneLine(reason)}
            </span>
          )}
        </span>
      </div>
      {sources && (
        <div role="gridcell" title={row.source} className="flex min-w-0 text-xs text-faint [grid-area:source]">
          {sourceParts(row.source ?? '').map((part, at) => (
            <span key={at} className="first:truncate">
              {part}
            </span>
          ))}
        </div>
      )}
      <div
        role="gridcell"
        className="flex max-w-44 min-w-0 items-center gap-1 text-2xs text-faint [grid-area:findings]"
      >
        {finding && <FindingBadge finding={finding} />}
        {otherFindings.length > 0 && `+${otherFindings.length}`}
      </div>
      <div role="gridcell" className="text-right text-xs text-soft tabular-nums [grid-area:duration]">
        {running ? <span className="text-faint">open</span> : formatLatency(row.durationMs)}
      </div>
    </div>
  );
});

/** An exchange outside any intent has no state, but it has an HTTP status or a kind. */
function Outcome({ row }: { row: Row }): ReactNode {
  if (!('exchange' in row)) return <StateBadge state={row.state} />;
  if (row.state !== undefined) return <StateBadge state={row.state} />;
  if (row.error) return <Badge tone="bad">{row.status === undefined || row.status < 400 ? 'error' : row.status}</Badge>;
  return <Badge tone={row.type === 'gap' ? 'warn' : 'plain'}>{row.status ?? row.type}</Badge>;
}
