import { firstView, type Hop, sharesSidecar, startedBefore, wasOpenAt } from './hops.ts';
import type { Evidence } from './types.ts';

interface Clue {
  parent: Hop;
  evidence: Evidence;
}

export interface Link {
  parent: Hop;
  evidence: Evidence[];
}

/** `hops` are in order of their start. */
type Detector = (child: Hop, hops: readonly Hop[]) => Clue | undefined;

export function traceOf(hop: Hop): string | undefined {
  return firstView(hop).intent.traceId ?? hop.main.intent.traceId;
}

/** Among hops that share an id with `child`, those that can have made it, earliest first. */
function possibleCallers(child: Hop, related: readonly Hop[]): Hop[] {
  // A call that a sidecar saw leave was made for an intent that the same sidecar saw arrive.
  const local = related.filter((hop) => sharesSidecar(hop, child) && differentCallee(hop, child));
  if (child.outbound && local.length > 0) return local;
  return related.filter(
    (hop) => hop.main.intent.protocol !== 'mcp' && differentCallee(hop, child) && !sameCaller(hop, child),
  );
}

function differentCallee({ main: { intent: one } }: Hop, { main: { intent: other } }: Hop): boolean {
  return one.source !== other.source || one.upstream !== other.upstream;
}

function sameCaller({ outbound: one }: Hop, { outbound: other }: Hop): boolean {
  return !!one && !!other && one.intent.source === other.intent.source;
}

/**
 * A traceparent names a span inside the caller, which no sidecar sees. So it proves the trace, and proves the parent
 * only where the caller's sidecar saw just one intent of that trace that can have made the call.
 */
const byTrace: Detector = (child, hops) => {
  const traceId = traceOf(child);
  if (traceId === undefined) return undefined;
  const earlier = possibleCallers(
    child,
    hops.filter((hop) => traceOf(hop) === traceId && startedBefore(hop, child)),
  );
  const open = earlier.filter((hop) => wasOpenAt(hop, child));
  // An agent can answer first and do the work afterwards.
  const candidates = open.length > 0 ? open : earlier.filter((hop) => sharesSidecar(hop, child));
  const parent = candidates.at(-1);
  if (!parent) return undefined;
  const guess = candidates.length > 1 || !sharesSidecar(parent, child);
  const reason = guess
    ? `Both carry trace ${traceId}. The parent is taken to be the last call of that trace to start before this one.`
    : `It left the agent with trace ${traceId}, which its parent had brought there.`;
  return { parent, evidence: { kind: 'traceparent', reason, guess } };
};

const byReference: Detector = (child, hops) => {
  const { references } = firstView(child).intent;
  if (!references) return undefined;
  const named = hops.filter((hop) => references.includes(hop.main.intent.intentId) && startedBefore(hop, child));
  const parent = named.findLast((hop) => wasOpenAt(hop, child)) ?? named.at(-1);
  if (!parent) return undefined;
  const reason = `Its referenceTaskIds name task ${parent.main.intent.intentId}.`;
  return { parent, evidence: { kind: 'reference', reason, guess: false } };
};

/** The turns of a conversation share a context too, so the parent must be open, and at another agent. */
const byContext: Detector = (child, hops) => {
  const { contextId } = child.main.intent;
  if (contextId === undefined) return undefined;
  const related = hops.filter((hop) => hop.main.intent.contextId === contextId && wasOpenAt(hop, child));
  const parent = possibleCallers(child, related).at(-1);
  if (!parent) return undefined;
  const reason = `Both are in context ${contextId}, and it began while its parent was open.`;
  return { parent, evidence: { kind: 'context', reason, guess: true } };
};

const byTiming: Detector = (child, hops) => {
  const during = child.outbound?.intent.during;
  if (during === undefined) return undefined;
  const parent = hops.findLast((hop) => {
    // Until its answer names the task, an intent goes by its message id.
    const { intentId, messageId } = hop.main.intent;
    return (intentId === during || messageId === during) && sharesSidecar(hop, child) && startedBefore(hop, child);
  });
  const reason = 'It left the agent while its parent was the only intent open there.';
  return parent && { parent, evidence: { kind: 'timing', reason, guess: true } };
};

const DETECTORS = [byTrace, byReference, byContext, byTiming];

/** Proof outranks any guess; among equals the order of the detectors decides. A replay has no parent. */
export function findParent(child: Hop, hops: readonly Hop[]): Link | undefined {
  if (child.main.intent.replayOf !== undefined) return undefined;
  const clues = DETECTORS.flatMap((detect) => detect(child, hops) ?? []);
  clues.sort((a, b) => Number(a.evidence.guess) - Number(b.evidence.guess));
  const parent = clues[0]?.parent;
  return parent && { parent, evidence: clues.filter((clue) => clue.parent === parent).map(({ evidence }) => evidence) };
}
