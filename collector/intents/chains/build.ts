import type { IntentSummary } from '../../model/intent.ts';
import { hasFailed } from '../../model/states.ts';
import { findParent, type Link, traceOf } from './evidence.ts';
import { firstView, type Hop, mergeViews, sharesSidecar } from './hops.ts';
import type { Chain, ChainNode, Evidence } from './types.ts';

const SLACK_MS = 2;

/** Links the intents that may be related to `focus`, and keeps those that turn out to be. */
export function buildChain(focus: IntentSummary, candidates: Iterable<IntentSummary>, truncated: boolean): Chain {
  const hops = mergeViews(candidates);
  const links = linkHops(hops);
  const focusHop = hops.find(({ views }) => views.some(({ intent }) => intent.intentKey === focus.intentKey));
  if (!focusHop) throw new Error('A chain is built around one of its candidates.');
  const roots = relatedRoots(rootOf(focusHop, links), hops, links);

  const nodes: ChainNode[] = [];
  const add = (hop: Hop, depth: number, offsetMs: number, evidence: Evidence[], parentKey?: number): ChainNode => {
    const { intent } = hop.main;
    const alsoSeen = hop.views.filter((view) => view !== hop.main).map((view) => view.intent);
    const guess = evidence.length > 0 && evidence.every((item) => item.guess);
    const durationMs = Math.max(...hop.views.map((view) => view.intent.durationMs));
    const failedForCaller = !hasFailed(intent.state) && alsoSeen.some(({ state }) => hasFailed(state));
    const node = {
      intent,
      alsoSeen,
      failedForCaller,
      depth,
      parentKey,
      evidence,
      guess,
      offsetMs,
      durationMs,
      ownMs: 0,
    };
    nodes.push(node);
    const children = hops.flatMap((child) => {
      const link = links.get(child);
      return link?.parent === hop
        ? add(child, depth + 1, offsetMs + delayMs(hop, child), link.evidence, intent.intentKey)
        : [];
    });
    node.ownMs = ownMs(node, children);
    return node;
  };
  const start = firstView(roots[0] ?? focusHop).start;
  roots.forEach((root, index) => add(root, 0, firstView(root).start - start, index === 0 ? [] : [sameTrace(root)]));

  const end = ({ offsetMs, durationMs }: ChainNode): number => offsetMs + durationMs;
  const failures = nodes.filter((node) => node.failedForCaller || hasFailed(node.intent.state));
  // Rounding and network time can put a child's end just after that of the parent that it brought down.
  const failedAt = (node: ChainNode): number => end(node) - node.depth * SLACK_MS;
  return {
    nodes,
    focusKey: focusHop.main.intent.intentKey,
    durationMs: Math.max(...nodes.map(end)),
    firstFailureKey: failures.sort((a, b) => failedAt(a) - failedAt(b))[0]?.intent.intentKey,
    slowestKey: nodes.reduce((slowest, node) => (node.ownMs > slowest.ownMs ? node : slowest)).intent.intentKey,
    truncated,
  };
}

function linkHops(hops: readonly Hop[]): Map<Hop, Link> {
  const links = new Map<Hop, Link>();
  for (const hop of hops) {
    const link = findParent(hop, hops);
    // Skewed clocks can make each of two hops look earlier than the other.
    if (link && rootOf(link.parent, links) !== hop) links.set(hop, link);
  }
  return links;
}

function rootOf(hop: Hop, links: Map<Hop, Link>): Hop {
  const link = links.get(hop);
  return link ? rootOf(link.parent, links) : hop;
}

/** Calls of one trace belong together even where their common caller was not captured. */
function relatedRoots(root: Hop, hops: readonly Hop[], links: Map<Hop, Link>): Hop[] {
  const traceId = chainedTrace(root);
  return hops.filter(
    (hop) => hop === root || (traceId !== undefined && !links.has(hop) && chainedTrace(hop) === traceId),
  );
}

/** An exact replay repeats the original's traceparent. */
function chainedTrace(hop: Hop): string | undefined {
  return hop.main.intent.replayOf === undefined ? traceOf(hop) : undefined;
}

function sameTrace(root: Hop): Evidence {
  return {
    kind: 'traceparent',
    reason: `It carries trace ${traceOf(root) ?? ''} too; its caller was not captured.`,
    guess: false,
  };
}

function delayMs(parent: Hop, child: Hop): number {
  const from = sharesSidecar(parent, child) ? parent.main : firstView(parent);
  return Math.max(0, firstView(child).start - from.start);
}

function ownMs({ offsetMs, durationMs }: ChainNode, children: ChainNode[]): number {
  const end = offsetMs + durationMs;
  let own = 0;
  let covered = offsetMs;
  for (const child of children.toSorted((a, b) => a.offsetMs - b.offsetMs)) {
    own += Math.max(0, Math.min(child.offsetMs, end) - covered);
    covered = Math.max(covered, child.offsetMs + child.durationMs);
  }
  return own + Math.max(0, end - covered);
}
