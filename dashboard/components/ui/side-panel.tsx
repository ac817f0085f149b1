import { type ReactNode, useState } from 'react';

const WIDTH_KEY = 'a2a-debugger.panel';
const [NARROWEST, USUAL, WIDEST] = [40, 60, 75];
const STEPS: Record<string, number | undefined> = { ArrowLeft: 5, ArrowRight: -5 };

/** A panel at the right edge, whose width in percent of the page is dragged or stepped, and remembered. */
export function SidePanel({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const [width, setWidth] = useState(() => Number(localStorage.getItem(WIDTH_KEY) ?? USUAL));

  function resize(percent: number): void {
    const bounded = Math.round(Math.min(WIDEST, Math.max(NARROWEST, percent)) * 10) / 10;
    setWidth(bounded);
    localStorage.setItem(WIDTH_KEY, String(bounded));
  }

  return (
    <section
      aria-label={label}
      data-test="panel"
      className="relative flex shrink-0 flex-col border-l"
      style={{ width: `${width}%` }}
    >
      <div
        role="separator"
        aria-label="Width of the panel"
        aria-orientation="vertical"
        aria-valuenow={width}
        tabIndex={0}
        className="absolute inset-y-0 -left-0.5 z-20 w-1.5 cursor-col-resize touch-none select-none hover:bg-accent/40"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) => {
          if (event.currentTarget.hasPointerCapture(event.pointerId)) resize(100 - (100 * event.clientX) / innerWidth);
        }}
        onKeyDown={(event) => resize(width + (STEPS[event.key] ?? 0))}
      />
      {children}
    </section>
  );
}
