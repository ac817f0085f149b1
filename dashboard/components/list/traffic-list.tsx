import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState, useSyncExternalStore } from 'react';
import { formatCount } from '../../model/format.ts';
import { keyOf, type ListName, ListStore, type Row } from '../../model/list-store.ts';
import { useKeys } from '../../model/use-keys.ts';
import { NOTHING_OPEN, setParams } from '../../model/use-params.ts';
import { Button } from '../ui/button.tsx';
import { Pending } from '../ui/notice.tsx';
import { EmptyList } from './empty-list.tsx';
import { ColumnHeads, TrafficRow } from './traffic-row.tsx';

const ROW_HEIGHT = { wide: 32, narrow: 52 };
const ROWS_AHEAD = 30;

interface TrafficListProps {
  list: ListName;
  filter: string;
  selected?: number;
  narrow: boolean;
  paused: boolean;
  onResume: () => void;
}

function open(row: Row, how: 'push' | 'replace'): void {
  const target = 'exchange' in row ? { exchange: row.exchange } : { intent: row.intentKey };
  setParams({ ...NOTHING_OPEN, ...target }, how);
}

function openByPointer(row: Row): void {
  open(row, 'push');
}

/** Newest first, so the live end is the top. */
export function TrafficList({ list, filter, selected, narrow, paused, onResume }: TrafficListProps): ReactNode {
  const [store] = useState(() => new ListStore(list, filter));
  const { rows, waiting, loaded, hasOlder, error } = useSyncExternalStore(store.subscribe, store.snapshot);
  const scroller = useRef<HTMLDivElement>(null);
  const [atLiveEnd, setAtLiveEnd] = useState(true);
  const rowHeight = narrow ? ROW_HEIGHT.narrow : ROW_HEIGHT.wide;
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 2,
  });
  const items = virtualizer.getVirtualItems();
  const nearOldest = (items.at(-1)?.index ?? 0) + ROWS_AHEAD > rows.length;
  const selectedIndex = selected === undefined ? -1 : rows.findIndex((row) => keyOf(row) === selected);
  const sources = rows.some(({ source }) => source !== undefined);

  useEffect(() => store.setFollowing(atLiveEnd && !paused), [store, atLiveEnd, paused]);
  useEffect(() => {
    if (nearOldest && hasOlder) store.loadOlder();
  });

  // When the rows change height, the selected one stays where it was on the screen.
  const lastHeight = useRef(rowHeight);
  useLayoutEffect(() => {
    const before = lastHeight.current;
    if (before === rowHeight || !scroller.current) return;
    lastHeight.current = rowHeight;
    virtualizer.measure();
    const top = virtualizer.scrollOffset ?? 0;
    const anchor = selectedIndex === -1 ? top / before : selectedIndex;
    const fits = top === 0 && (anchor + 1) * rowHeight < scroller.current.clientHeight;
    if (!fits) scroller.current.scrollTop = top + anchor * (rowHeight - before);
  }, [rowHeight, selectedIndex, virtualizer]);

  function select(index: number): void {
    const bounded = Math.max(0, Math.min(rows.length - 1, index));
    const row = rows[bounded];
    if (!row) return;
    virtualizer.scrollToIndex(bounded);
    open(row, selected === undefined ? 'push' : 'replace');
  }

  function goLive(): void {
    scroller.current?.scrollTo({ top: 0 });
    onResume();
  }

  const older = (): void => select(selectedIndex === -1 ? (virtualizer.range?.startIndex ?? 0) : selectedIndex + 1);
  const newer = (): void => select(selectedIndex - 1);
  const arrows: Record<string, (() => void) | undefined> = { ArrowDown: older, ArrowUp: newer };
  useKeys({ j: older, k: newer, g: goLive });

  return (
    <div className="relative flex min-h-0 flex-1 flex-col" data-narrow={narrow} data-sources={sources && !narrow}>
      <div
        role="grid"
        aria-label={list}
        aria-rowcount={hasOlder ? -1 : rows.length + 1}
        aria-activedescendant={items.some(({ index }) => index === selectedIndex) ? 'selected-row' : undefined}
        tabIndex={0}
        data-test="list"
        ref={scroller}
        hidden={rows.length === 0}
        className="flex-1 overflow-y-scroll contain-strict [overflow-anchor:none] focus-visible:outline-1"
        onScroll={(event) => setAtLiveEnd(event.currentTarget.scrollTop < 2)}
        onKeyDown={(event) => {
          const move = arrows[event.key];
          if (move) event.preventDefault();
          move?.();
        }}
      >
        {!narrow && <ColumnHeads sources={sources} />}
        <div role="rowgroup" className="relative" style={{ height: rows.length * rowHeight }}>
          {items.map(({ index }) => {
            const row = rows[index];
            // Keyed by place: when every row is new, changing text costs far less than making elements.
            return (
              row && (
                <TrafficRow
                  key={index}
                  row={row}
                  index={index}
                  height={rowHeight}
                  narrow={narrow}
                  sources={sources && !narrow}
                  selected={index === selectedIndex}
                  onOpen={openByPointer}
                />
              )
            );
          })}
        </div>
      </div>
      {rows.length > 0 && nearOldest && hasOlder && error === undefined && (
        <p className="absolute inset-x-0 bottom-0 border-t bg-raised px-4 py-1.5 text-xs text-faint">
          Looking for older {list}…
        </p>
      )}
      {rows.length === 0 &&
        (loaded && !hasOlder ? <EmptyList list={list} filter={filter} /> : <Pending error={error} />)}
      {rows.length > 0 && error !== undefined && (
        <p role="alert" className="border-t bg-bad-wash px-4 py-1.5 text-xs text-bad">
          Older rows could not be loaded. {error}
        </p>
      )}
      {waiting > 0 && (
        <Button
          look="primary"
          icon="up"
          data-test="waiting"
          className="absolute top-1 left-1/2 z-20 h-6! -translate-x-1/2 rounded-full! tabular-nums shadow-md"
          onClick={goLive}
        >
          {formatCount(waiting)} new
        </Button>
      )}
    </div>
  );
}
