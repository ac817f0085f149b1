import { type ReactNode, useCallback, useState } from 'react';
import type { AgentLink, AgentMap } from '../../../collector/outputs/api/types.ts';
import { formatLatency, formatRate, formatShare, shortName } from '../../model/format.ts';
import { layOut, NODE, type Point } from '../../model/graph-layout.ts';
import { setParams } from '../../model/use-params.ts';

/** Beyond this many links, only those of the selected agent are labelled. */
const LABELLED_LINKS = 24;
/** A wider graph shrinks to fit, down to this; then it scrolls. */
const SMALLEST_ZOOM = 0.8;

function curve(from: Point, to: Point): string {
  const [x1, y1, x2, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.x - 6, to.y + NODE.height / 2];
  if (x2 > x1) return `M${x1} ${y1}C${x1 + 24} ${y1} ${x2 - 70} ${y2} ${x2 - 44} ${y2}H${x2}`;
  // A call back to an earlier column, or to itself, passes below.
  const below = Math.max(from.y, to.y) + NODE.height + NODE.gapY / 2;
  return `M${x1} ${y1}C${x1 + 24} ${y1} ${x1 + 24} ${below} ${x1} ${below}H${x2 - 6}C${x2 - 24} ${below} ${x2 - 24} ${y2} ${x2} ${y2}`;
}

export function AgentGraph({ map, selected }: { map: AgentMap; selected?: string }): ReactNode {
  const links = map.links.flatMap((link) => link.callers?.map((from) => ({ ...link, from })) ?? link);
  const { places, width, height } = layOut(links);
  const [room, setRoom] = useState(Infinity);
  const watchRoom = useCallback((graph: HTMLElement | null) => {
    const observer = new ResizeObserver(([entry]) => setRoom(entry?.contentRect.width ?? Infinity));
    if (graph?.parentElement) observer.observe(graph.parentElement);
    return () => observer.disconnect();
  }, []);
  const periodMs = map.end - map.start;
  const busiest = Math.max(...links.map(({ count }) => count));
  const touches = ({ from, to }: AgentLink): boolean => from === selected || to === selected;
  const labelled = links.filter((link) => (selected === undefined ? links.length <= LABELLED_LINKS : touches(link)));
  return (
    <div
      ref={watchRoom}
      className="relative m-auto shrink-0"
      style={{ width, height, zoom: Math.max(SMALLEST_ZOOM, Math.min(1, room / width)) }}
      data-test="graph"
    >
      <svg aria-hidden width={width} height={height} className="overflow-visible">
        {links.map((link, index) => {
          const [from, to] = [places.get(link.from), places.get(link.to)];
          if (!from || !to) return null;
          const y = to.y + NODE.height / 2;
          // Links to one agent share their last stretch, so a label there would be ambiguous.
          const alone = labelled.includes(link) && !labelled.some((other) => other !== link && other.to === link.to);
          return (
            <g
              key={index}
              className={`${link.errors > 0 ? 'text-bad' : 'text-faint'} ${selected === undefined || touches(link) ? '' : 'opacity-25'}`}
            >
              <path
                d={curve(from, to)}
                className="fill-none stroke-current opacity-70"
                strokeDasharray={link.callers && '4 3'}
                strokeWidth={1 + (1.5 * link.count) / busiest}
              />
              <path d={`M${to.x} ${y}l-8 -4.5v9z`} className="fill-current" />
              {alone && (
                <text x={to.x - 9} y={y - 6} textAnchor="end" className="fill-faint text-2xs tabular-nums">
                  {formatRate(link.count, periodMs)}
                </text>
              )}
            </g>
          );
        })}
      </svg>
      {map.agents.map(({ name, received }) => {
        const place = places.get(name);
        const sent = links.reduce((sum, { from, count }) => sum + (from === name ? count : 0), 0);
        return (
          place && (
            <button
              key={name}
              title={name}
              data-test="agent"
              aria-pressed={name === selected}
              className="absolute rounded-lg border border-rule bg-page px-2.5 text-left shadow-xs hover:border-accent aria-pressed:border-accent aria-pressed:bg-accent-wash"
              style={{ left: place.x, top: place.y, width: NODE.width, height: NODE.height }}
              onClick={() => setParams({ agent: name === selected ? undefined : name })}
            >
              <span className="block truncate font-medium">{shortName(name)}</span>
              <span className="flex justify-between gap-2 text-2xs whitespace-nowrap text-faint tabular-nums">
                {received.count === 0 ? `sends ${formatRate(sent, periodMs)}` : `p95 ${formatLatency(received.p95)}`}
                {received.errors > 0 && (
                  <span className="font-medium text-bad">{formatShare(received.errors, received.count)} failed</span>
                )}
              </span>
            </button>
          )
        );
      })}
    </div>
  );
}
