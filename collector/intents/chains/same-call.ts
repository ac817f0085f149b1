import type { IntentSummary } from '../../model/intent.ts';

/** Two pods' clocks may differ, but ids that a client chooses, such as `t1`, come round again. */
export const SAME_ID_WITHIN_MS = 60_000;
/** Without a session, an MCP call is known only by its tool, its arguments and its number. */
const SAME_CONTENT_WITHIN_MS = 2000;

/** Whether two intents are one call, seen as it left its caller and again as it reached its callee. */
export function isSameCall(one: IntentSummary, other: IntentSummary): boolean {
  if (one.direction === other.direction || one.protocol !== other.protocol) return false;
  if (one.messageId !== other.messageId || one.replayOf !== other.replayOf) return false;
  const apartMs = Math.abs(Date.parse(one.time) - Date.parse(other.time));
  if (one.intentId === other.intentId) return apartMs <= SAME_ID_WITHIN_MS;
  if (one.messageId === undefined) return false;
  if (one.protocol === 'mcp') return one.preview === other.preview && apartMs <= SAME_CONTENT_WITHIN_MS;
  // One of the two has not seen the answer that names the task.
  return (one.intentId === one.messageId || other.intentId === other.messageId) && apartMs <= SAME_ID_WITHIN_MS;
}
