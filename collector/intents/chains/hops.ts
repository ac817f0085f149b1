import type { IntentSummary } from '../../model/intent.ts';
import { isActive } from '../../model/states.ts';
import { isSameCall } from './same-call.ts';

/** An intent with its span of time, by the clock of the sidecar that saw it. */
export interface View {
  intent: IntentSummary;
  start: number;
  /** Infinite while the intent is active. */
  end: number;
}

/** One call, with each sidecar's view of it. */
export interface Hop {
  views: View[];
  /** The callee's view, or the caller's where the callee has no sidecar. */
  main: View;
  /** Where the call left its caller. */
  outbound?: View;
  /** Where it reached its callee. */
  inbound?: View;
}

export function viewOf(intent: IntentSummary): View {
  const start = Date.parse(intent.time);
  return { intent, start, end: isActive(intent.state) ? Infinity : start + intent.durationMs };
}

/** In order of their start. A retry under the same id pairs with the view that is nearest in time. */
export function mergeViews(intents: Iterable<IntentSummary>): Hop[] {
  const views = Array.from(intents, viewOf).sort(
    (a, b) => a.start - b.start || a.intent.intentKey - b.intent.intentKey,
  );
  const hops: Hop[] = views
    .filter(({ intent }) => intent.direction !== 'outbound')
    .map((view) => ({ views: [view], main: view, inbound: view }));
  for (const view of views.filter(({ intent }) => intent.direction === 'outbound')) {
    const apart = ({ main }: Hop): number => Math.abs(main.start - view.start);
    const [twin] = hops
      .filter((hop) => !hop.outbound && isSameCall(hop.main.intent, view.intent))
      .sort((a, b) => apart(a) - apart(b));
    if (twin) {
      twin.outbound = view;
      twin.views.push(view);
    } else hops.push({ views: [view], main: view, outbound: view });
  }
  return hops.sort(
    (a, b) => firstView(a).start - firstView(b).start || firstView(a).intent.intentKey - firstView(b).intent.intentKey,
  );
}

export function firstView(hop: Hop): View {
  return hop.outbound ?? hop.main;
}

/** Whether the sidecar that saw `child` leave also saw `parent` arrive, so that one clock timed both. */
export function sharesSidecar(parent: Hop, child: Hop): boolean {
  return !!parent.inbound && !!child.outbound && parent.inbound.intent.source === child.outbound.intent.source;
}

export function startedBefore(parent: Hop, child: Hop): boolean {
  const [{ start, intent }, later] = [parent.main, firstView(child)];
  return (
    parent !== child && (start < later.start || (start === later.start && intent.intentKey < later.intent.intentKey))
  );
}

export function wasOpenAt(parent: Hop, child: Hop): boolean {
  return startedBefore(parent, child) && firstView(child).start <= parent.main.end;
}
