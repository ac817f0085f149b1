import type { Connection } from '../wire/events.ts';

/** What a connection's two ends are called until a protocol names them. */
export function partiesOf({ client, upstream }: Connection): { from: string; to: string } {
  return { from: client.slice(0, client.lastIndexOf(':')), to: upstream.slice(upstream.indexOf('//') + 2) };
}
