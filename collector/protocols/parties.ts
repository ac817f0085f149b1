import { Memo } from '../model/memo.ts';
import type { Connection } from '../wire/events.ts';

// Calls share these strings, which makes them quick to compare and free to keep.
const hostOfClient = new Memo((client) => client.slice(0, client.lastIndexOf(':')));
const authorityOfOrigin = new Memo((origin) => origin.slice(origin.indexOf('//') + 2));

/** What a connection's two ends are called until a protocol names them. */
export function partiesOf({ client, upstream }: Connection): { from: string; to: string } {
  return { from: hostOfClient.get(client), to: authorityOfOrigin.get(upstream) };
}
