import { memo, type PointerEvent, type ReactNode, useState } from 'react';
import type { Activity, Period, Totals } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { formatCount, formatLatency, formatMoment, formatRate, formatShare } from '../../model/format.ts';
import { setParams } from '../../model/use-params.ts';
import { useResource } from '../../model/use-resource.ts';
import { useSpan } from './span-select.tsx';

interface Measure {
  name: string;
  figure: (totals: Totals, periodMs: number) => string;
  detail: (totals: Totals) => string;
  /** Bars drawn over one another, back to front. */
  layers: [height: (totals: Totals) => number | undefined, colour: string][];
}

const MEASURES: Measure[] = [
  {
    name: 'Rate',
    figure: ({ count }, periodMs) => formatRate(count, periodMs),
    detail: ({ count }) => formatCount(count, 'intent'),
    layers: [[({ count }) => count, 'fill-accent/65']],
  },
  {
    name: 'Errors',
    figure: ({ errors, count }) => formatShare(errors, count),
    detail: ({ errors }) => `${formatCount(errors)} failed`,
    layers: [[({ errors }) => errors, 'fill-bad/75']],
  },
  {
    name: 'p95',
    figure: ({ p95 }) => formatLatency(p95),
    detail: ({ p50 }) => `p50 ${formatLatency(p50)}`,
    layers: [
      [({ p95 }) => p95, 'fill-busy/35'],
      [({ p50 }) => p50, 'fill-busy/70'],
    ],
  },
];

/** Rate, errors and latency over time. Pointing reads one bucket in all three; dragging selects a range. */
export function ActivityStrip({ filter, range }: { filter: string; range?: Period }): ReactNode {
  const { value: latest, error } = useResource<Activity>(withQuery('activity', { filter, span: useSpan() }), 1000);
  const [hovered, setHovered] = useState<number>();
  // The bars hold still under a drag.
  const [drag, setDrag] = useState<{ activity: Activity; from: number }>();
  const activity = drag?.activity ?? latest;
  if (!activity)
    return (
      <div className="flex h-24 shrink-0 items-center border-b px-4 text-xs text-faint">{error ?? 'Counting…'}</div>
    );

  const { firstBucket: start, bucketMs, buckets, partial } = activity;
  const pointed = hovered === undefined ? undefined : buckets[hovered];
  const periodOf = (a: number, b: number): Record<'start' | 'end', number> => ({
    start: start + Math.min(a, b) * bucketMs,
    end: start + (Math.max(a, b) + 1) * bucketMs,
  });
  const under = hovered === undefined ? undefined : periodOf(drag?.from ?? hovered, hovered);
  const axis = under ?? { start, end: activity.end };

  function bucketAt(event: PointerEvent): number {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    return Math.max(0, Math.min(buckets.length - 1, Math.floor(((event.clientX - left) / width) * buckets.length)));
  }

  function shade(period: Period | undefined, look: string): ReactNode {
    if (!period) return null;
    return (
      <rect
        x={(period.start - start) / bucketMs}
        width={(period.end - period.start) / bucketMs}
        height={1}
        className={look}
      />
    );
  }

  return (
    <section
      aria-label="Activity"
      className="grid h-24 shrink-0 grid-cols-3 divide-x border-b whitespace-nowrap select-none"
    >
      {MEASURES.map((measure) => (
        <div key={measure.name} className="flex min-w-0 flex-col px-4 pt-2 pb-1 tabular-nums">
          <p className="flex items-baseline gap-2">
            <span className="text-xs text-faint">{measure.name}</span>
            <b className="font-semibold">
              {measure.figure(pointed ?? activity.total, pointed ? bucketMs : activity.end - activity.start)}
            </b>
            <span className="ml-auto text-xs text-faint @max-2xl:hidden">
              {measure.detail(pointed ?? activity.total)}
            </span>
          </p>
          <svg
            role="img"
            aria-label={`${measure.name} over time; drag to select a range`}
            data-test="chart"
            viewBox={`0 0 ${buckets.length} 1`}
            preserveAspectRatio="none"
            className="mt-1 h-11 w-full cursor-crosshair touch-none border-b border-rule"
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId);
              setDrag({ activity, from: bucketAt(event) });
            }}
            onPointerMove={(event) => setHovered(bucketAt(event))}
            onPointerLeave={() => setHovered(undefined)}
            onPointerUp={(event) => {
              if (drag) setParams(periodOf(drag.from, bucketAt(event)));
            }}
            onLostPointerCapture={() => setDrag(undefined)}
          >
            {shade(drag ? under : range, 'fill-accent/20')}
            {!drag && shade(under, 'fill-ink/10')}
            <Bars buckets={buckets} layers={measure.layers} />
          </svg>
          <p className="flex justify-between gap-2 overflow-hidden text-2xs text-faint">
            {partial && !under ? (
              <span className="text-warn">counted since {formatMoment(activity.start)} only</span>
            ) : (
              <span>{formatMoment(axis.start)}</span>
            )}
            <span className="@max-md:hidden">{formatMoment(axis.end)}</span>
          </p>
        </div>
      ))}
    </section>
  );
}

const Bars = memo(function Bars({ buckets, layers }: { buckets: Totals[]; layers: Measure['layers'] }): ReactNode {
  const highest = Math.max(...layers.flatMap(([heightOf]) => buckets.map((bucket) => heightOf(bucket) ?? 0)));
  return layers.map(([heightOf, colour]) => {
    const bars = buckets.map((bucket, index) => {
      const value = heightOf(bucket) ?? 0;
      // The smallest value still shows beside the largest.
      return value === 0 ? '' : `M${index + 0.1} 1v${-Math.max(0.04, value / highest)}h.8V1z`;
    });
    return <path key={colour} d={bars.join('')} className={colour} />;
  });
});
