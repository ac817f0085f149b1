import type { IntentSummary } from '../../model/intent.ts';

export type EvidenceKind = 'traceparent' | 'reference' | 'context' | 'timing';

export interface Evidence {
  kind: EvidenceKind;
  /** A sentence for the user. */
  reason: string;
  guess: boolean;
}

/** One call, however many sidecars saw it. */
export interface ChainNode {
  /** As the callee's sidecar saw it, where there is one. */
  intent: IntentSummary;
  /** The same call as other sidecars saw it. */
  alsoSeen: IntentSummary[];
  /** The caller's sidecar saw it fail and the callee's did not, as after a timeout on the way. */
  failedForCaller: boolean;
  depth: number;
  /** The `intentKey` of the node that caused this one. */
  parentKey?: number;
  /** Why it is here, strongest first. Empty for the first node. */
  evidence: Evidence[];
  /** All of its evidence is a guess. */
  guess: boolean;
  /** From the start of the chain. A call is timed by its caller's clock where possible, so skew does not show. */
  offsetMs: number;
  /** For an intent that is still open, until its last change of state. */
  durationMs: number;
  /** The part of its duration in which none of its children ran. */
  ownMs: number;
}

/** The calls that one request led to. An intent that is linked to nothing is a chain of one node. */
export interface Chain {
  /** Depth first, children by their start. Calls of one trace whose caller was not captured all have depth 0. */
  nodes: ChainNode[];
  /** The node of the intent that was asked for. */
  focusKey: number;
  durationMs: number;
  /** The node that failed or was rejected first. */
  firstFailureKey?: number;
  /** The node with the largest `ownMs`. */
  slowestKey: number;
  /** There are more linked intents than one chain shows. */
  truncated: boolean;
}
