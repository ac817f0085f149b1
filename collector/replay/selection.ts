import { parseFilter } from '../filter/index.ts';
import { UserError } from '../model/errors.ts';
import type { IntentSummary } from '../model/intent.ts';
import type { StoreReader } from '../outputs/store/reader.ts';
import { isReplayable } from './replayer.ts';

const MAX_LISTED = 5;
/** A filter that speaks of replays, or names one intent, gets what it asks for. */
const ASKS_FOR_REPLAYS = /(?:^|[\s(])(?:replay:|has:replay\b|key:)/;

/** The one intent of an id. An original comes before the replays that kept its id. */
export function findOriginal(reader: StoreReader, id: string): IntentSummary {
  const named = reader.intentsById(id.trim(), Infinity);
  const originals = named.filter(({ replayOf }) => replayOf === undefined);
  const found = originals.length > 0 ? originals : named;
  const [only] = found;
  if (!only)
    throw new UserError(
      `There is no intent "${id}" in ${reader.database.file}. "a2a-debugger intents" lists them. For a filter, or the start of an id, use --filter.`,
    );
  if (found.length === 1) return only;
  const choices = found
    .slice(0, MAX_LISTED)
    .map(({ intentKey, time, upstream }) => `--filter key:${intentKey} (${time}, ${upstream})`);
  throw new UserError(`${found.length} intents answer to "${id}". Pick one: ${choices.join(', ')}.`);
}

/** Earlier replays are left out, or a suite would double with each run. */
export function findOriginals(reader: StoreReader, filter: string): IntentSummary[] {
  const withReplays = ASKS_FOR_REPLAYS.test(filter);
  const found: IntentSummary[] = [];
  for (const summary of reader.eachIntent({ filter: parseFilter(filter), order: 'oldest' })) {
    if (isReplayable(summary) && (withReplays || summary.replayOf === undefined)) found.push(summary);
  }
  // A suite that ran nothing must not pass.
  if (found.length === 0)
    throw new UserError(`No envelope or A2A intent in ${reader.database.file} matches the filter.`);
  return found;
}
