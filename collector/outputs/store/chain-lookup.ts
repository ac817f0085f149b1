import { parseFilter } from '../../filter/index.ts';
import { gatherChain } from '../../intents/chains/gather.ts';
import type { Chain } from '../../intents/chains/types.ts';
import type { StoreReader } from './reader.ts';

/** Computed on read, so that it is the same on one sidecar and on the hub, in whatever order records arrived. */
export function chainOf(reader: StoreReader, intentKey: number): Chain | undefined {
  const focus = reader.intent(intentKey);
  return (
    focus &&
    gatherChain(focus, ({ filter, order, limit }) => {
      return reader.intents({ filter: parseFilter(filter), order, limit, withTwins: true }).items;
    })
  );
}
