import { parseFilter } from '../../filter/index.ts';
import { gatherChain, type Lookup } from '../../intents/chains/gather.ts';
import type { Chain } from '../../intents/chains/types.ts';
import type { IntentSummary } from '../../model/intent.ts';
import type { StoreReader } from './reader.ts';

/** Computed on read, so that it is the same on one sidecar and on the hub, in whatever order records arrived. */
export function chainOf(reader: StoreReader, intentKey: number): Chain | undefined {
  const focus = reader.intent(intentKey);
  const find = ({ filter, order, limit }: Lookup): IntentSummary[] =>
    reader.intents({ filter: parseFilter(filter), order, limit, withTwins: true }).items;
  return focus && gatherChain(focus, find);
}
