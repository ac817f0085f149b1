import type { IntentSummary } from '../model/intent.ts';
import type { Protocol } from '../model/record.ts';
import type { IntentMemory } from './rules/history/history.ts';

/** An intent that the tracker has in memory. */
export interface OpenIntent extends IntentMemory {
  summary: IntentSummary;
  protocol: Protocol | undefined;
  /** The replay connection that it belongs to. */
  replay: number | undefined;
  /** It is filed under a stand-in id, and only its own call knows it. */
  provisional: boolean;
  /** It was read back from the store, so rules remember nothing of it. */
  restored: boolean;
  /** It may be packed once it is over. One that was unpacked is not packed again, or polling would fill the buffer. */
  packable: boolean;
  openCalls: number;
  lastSeen: number;
  /** Its index among the intents under way, or -1. */
  place: number;
}

export function openIntent(
  summary: IntentSummary,
  protocol: Protocol | undefined,
  {
    replay,
    provisional = false,
    restored = false,
  }: Partial<Pick<OpenIntent, 'replay' | 'provisional' | 'restored'>> = {},
): OpenIntent {
  return {
    summary,
    protocol,
    replay,
    provisional,
    restored,
    packable: replay === undefined && !restored,
    openCalls: 0,
    lastSeen: 0,
    place: -1,
    task: undefined,
    firstSend: undefined,
    namesake: undefined,
  };
}
