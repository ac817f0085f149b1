import type { Difference, Protocol } from '../../model/record.ts';
import type { State } from '../../model/states.ts';

/**
 * The JSON of `/api/replays`. A refusal is `{error}` with a 4xx status, except where `refusal` is a field.
 *
 *     POST /plan             ReplayRequest -> ReplayPreview     sends nothing
 *     POST /                 ReplayRequest -> ReplayStatus      starts it, and answers at once
 *     GET  /:id              ReplayStatus
 *     POST /:id/:action      ReplayStatus
 *     GET  /curl/:intentKey  {command}
 */
export interface ReplayRequest {
  intentKey: number;
  /** One of the preview's `targets`. */
  to?: string;
  /** One of the preview's `identities`. */
  as?: string;
  sameId?: boolean;
  exact?: boolean;
  /** JSON text that replaces the first call's payload. It stays text so that large integers keep their digits. */
  payload?: string;
  /** Edits such as `payload.sku=XYZ`. */
  set?: string[];
  /** Lines such as `Authorization: Bearer abc`. */
  headers?: string[];
  /** Paths that the diff leaves out. */
  ignore?: string[];
}

export interface ReplayPreview {
  protocol?: Protocol;
  /** The origin that would be called. Absent when the original's is not allowed and `to` names no other. */
  target?: string;
  /** Every origin that the dashboard may send to. */
  targets: string[];
  /** What would go out, in order, with credentials masked. Empty on a refusal. */
  calls: { method: string; url: string }[];
  /** The first call's payload as JSON text, to edit. Absent when it cannot be read, or is too long for a text field. */
  payload?: string;
  /** Envelope: the agents that the keyring can sign as. */
  identities: string[];
  notes: string[];
  /** Why this request cannot be sent as it is, and what would help. */
  refusal?: string;
}

export type ReplayAction = 'cancel' | 'abort' | 'pause' | 'resume';

export interface ReplayStatus {
  id: string;
  target: string;
  running: boolean;
  /** The new intent, once it is stored. */
  intentKey?: number;
  intentId?: string;
  state?: State;
  /** What can be done to it now. */
  actions: ReplayAction[];
  /** Why it stopped short. */
  error?: string;
  result?: {
    same: boolean;
    diff: Difference[];
    /** The two outcomes as they were compared, without ids and times. The paths of `diff` lead into them. */
    original: unknown;
    replayed: unknown;
  };
}
