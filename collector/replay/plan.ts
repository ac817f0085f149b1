import type { Header } from '../model/record.ts';
import type { OutgoingCall } from './call.ts';
import type { Edit } from './edits.ts';
import type { Session } from './session.ts';

export interface ReplayOptions {
  /** `same-id` renews only an envelope's expiry and nonce; `exact` sends the captured bytes. */
  mode: 'fresh' | 'same-id' | 'exact';
  /** The agent that an envelope is sent as. */
  as?: string;
  to?: URL;
  controlTo?: URL;
  /** When set, the only origins that may be called. */
  allowed?: readonly string[];
  /** The original was captured elsewhere, so no call goes to an address in it. It needs `to`. */
  imported?: boolean;
  edits: Edit[];
  headers: Header[];
  query: [name: string, value: string][];
}

export interface Planning extends ReplayOptions {
  /** Tells the user how the replay departs from the original. */
  note: (text: string) => void;
}

/** A replay that is ready to go. Making one sends nothing, and throws a UserError for whatever would make it wrong. */
export interface Plan {
  /** What is known to go out. Ids that the agent has yet to choose are placeholders. */
  calls: OutgoingCall[];
  play(session: Session): Promise<void>;
}
