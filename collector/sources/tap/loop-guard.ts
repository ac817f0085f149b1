import { lookup as systemLookup } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { networkInterfaces } from 'node:os';
import { authority, isLoopback, isWildcard, type Address } from '../../model/address.ts';

export class LoopError extends Error {
  readonly code = 'ELOOP';

  constructor(address: Address) {
    super(`${authority(address)} is the debugger's own listener, so the call would go round for ever`);
  }
}

/** Refuses to dial the tap's own listeners. */
export class LoopGuard {
  readonly #listeners: Address[] = [];

  /** `host` is the IP address that was bound. */
  add(listener: Address): void {
    this.#listeners.push(listener);
  }

  /** `host` is an IP address. */
  isOwn({ host, port }: Address): boolean {
    const dialled = isWildcard(host) ? (host === '::' ? '::1' : '127.0.0.1') : host.replace(/^::ffff:(?=\d+\.)/, '');
    return this.#listeners.some((listener) => listener.port === port && answersOn(listener.host, dialled));
  }

  /** Checks each address that a name resolves to, before any is dialled. */
  lookupFor(port: number): LookupFunction {
    return (hostname, options, callback) => {
      systemLookup(hostname, { ...options, all: true }, (error, addresses) => {
        if (error) callback(error, []);
        else if (!addresses.some(({ address }) => this.isOwn({ host: address, port }))) callback(null, addresses);
        else callback(new LoopError({ host: hostname, port }), []);
      });
    };
  }
}

function answersOn(bound: string, dialled: string): boolean {
  if (!isWildcard(bound)) return bound === dialled;
  if (bound === '0.0.0.0' && dialled.includes(':')) return false;
  return (
    isLoopback(dialled) ||
    Object.values(networkInterfaces()).some((list) => list?.some(({ address }) => address === dialled))
  );
}
