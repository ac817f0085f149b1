import type { ReactNode } from 'react';
import { setParams, useParam } from '../../model/use-params.ts';

const SPANS = { '1m': 'Last minute', '15m': 'Last 15 min', '1h': 'Last hour', '24h': 'Last 24 h', all: 'All history' };

/** How far back from the newest traffic figures reach. */
export function useSpan(): string {
  const span = useParam('span') ?? '';
  return Object.hasOwn(SPANS, span) ? span : '15m';
}

export function SpanSelect(): ReactNode {
  return (
    <select
      aria-label="Period of the figures"
      className="field text-soft"
      value={useSpan()}
      onChange={(event) => setParams({ span: event.target.value })}
    >
      {Object.entries(SPANS).map(([span, label]) => (
        <option key={span} value={span}>
          {label}
        </option>
      ))}
    </select>
  );
}
