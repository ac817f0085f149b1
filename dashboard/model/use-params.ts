import { useSearchParams } from 'next/navigation';
import { type Query, withQuery } from './api.ts';

/** All that a view shows is in its URL, so that it can be sent to someone. */
export function useParam(name: string): string | undefined {
  return useSearchParams().get(name) ?? undefined;
}

export function useNumberParam(name: string): number | undefined {
  const text = useParam(name) ?? '';
  return /^\d{1,14}$/.test(text) ? Number(text) : undefined;
}

/** `replace` is for steps too small to deserve a stop of the Back button. */
export function setParams(changes: Query, how: 'push' | 'replace' = 'push'): void {
  const url = withQuery(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });
  history[`${how}State`](null, '', url);
}

export const NOTHING_OPEN = { intent: undefined, exchange: undefined, record: undefined, replay: undefined };

export function openIntent(intentKey: number): void {
  setParams({ ...NOTHING_OPEN, intent: intentKey });
}
