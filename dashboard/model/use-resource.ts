import { useEffect, useState } from 'react';
import { messageOf } from '../../collector/model/errors.ts';
import { get } from './api.ts';

/** However large the capture, refreshing one answer takes no more than this share of the collector's time. */
const DUTY = 1 / 20;
const SLOWEST_REFRESH_MS = 60_000;

export interface Resource<Answer> {
  value?: Answer;
  error?: string;
}

/** Fetches an API path, and again every `refreshMs` while the page is visible. */
export function useResource<Answer>(path: string | undefined, refreshMs?: number): Resource<Answer> {
  const [state, setState] = useState<Resource<Answer> & { path?: string }>({});
  useEffect(() => {
    if (path === undefined) return undefined;
    const controller = new AbortController();
    let timer: number | undefined;
    let frame = 0;
    let lastMs = 0;
    const load = async (): Promise<void> => {
      const started = performance.now();
      const outcome = await get<Answer>(path, controller.signal).then(
        (value) => ({ value }),
        (error: unknown) => ({ error: messageOf(error) }),
      );
      if (controller.signal.aborted) return;
      setState((before) => ({ value: before.path === path ? before.value : undefined, ...outcome, path }));
      if (refreshMs === undefined) return;
      // One slow answer may only have waited for a thread to start; two in a row are the cost of the question.
      const tookMs = performance.now() - started;
      const delayMs = Math.max(refreshMs, Math.min(Math.min(tookMs, lastMs) / DUTY, SLOWEST_REFRESH_MS));
      lastMs = tookMs;
      // A hidden page gets no frames.
      timer = window.setTimeout(() => (frame = requestAnimationFrame(() => void load())), delayMs);
    };
    void load();
    return () => {
      controller.abort();
      clearTimeout(timer);
      cancelAnimationFrame(frame);
    };
  }, [path, refreshMs]);
  return state.path === path ? state : {};
}
