import type { KeyObject } from 'node:crypto';
import type { Keyring } from './keyring.ts';

type Held = 'private' | 'public' | 'none';

export interface PairCoverage {
  agents: [string, string];
  readable: boolean;
  /** Why not, when it is not readable with long-lived keys. */
  reason?: string;
  /** Those of the two whose signatures can be checked. */
  verified: string[];
}

/** What a keyring lets the debugger do. It holds no key material. */
export interface Coverage {
  agents: { agent: string; exchangeKey: Held; signingKey: Held; capabilities?: readonly string[] }[];
  pairs: PairCoverage[];
  sharedKeys: number;
}

const held = (key: KeyObject | undefined): Held => (key ? (key.type as Held) : 'none');

export function coverageOf(keyring: Keyring): Coverage {
  const ids = [...keyring.agents.keys()];
  const cover = (agents: [string, string]): PairCoverage => {
    const reason = keyring.lacks(...agents);
    const verified = agents.filter((id) => keyring.agent(id)?.signingKey);
    return { agents, readable: reason === undefined, reason, verified };
  };
  return {
    agents: Array.from(keyring.agents, ([agent, { exchangeKey, signingKey, capabilities }]) => ({
      agent,
      exchangeKey: held(exchangeKey),
      signingKey: held(signingKey),
      capabilities,
    })),
    pairs: ids.flatMap((one, index) => ids.slice(index + 1).map((other) => cover([one, other]))),
    sharedKeys: keyring.sharedKeys.length,
  };
}

/** A sidecar knows many callers that never talk to it through each other, and their pairs would bury the rest. */
const MAX_UNREADABLE_SHOWN = 10;

export function describeCoverage({ agents, pairs, sharedKeys }: Coverage): string[] {
  const unreadable = pairs.filter(({ readable }) => !readable);
  const shown = [...pairs.filter(({ readable }) => readable), ...unreadable.slice(0, MAX_UNREADABLE_SHOWN)];
  const hidden = pairs.length - shown.length;
  return [
    ...agents.flatMap(({ agent, exchangeKey, signingKey }) => [
      agent,
      `  exchange key: ${exchangeKey}; signing key: ${signingKey}${signingKey === 'private' ? ', so a replay can sign as this agent' : ''}`,
    ]),
    '',
    ...shown.flatMap(describePair),
    ...(hidden > 0 ? [`${hidden} more pairs cannot be read; --json lists them.`] : []),
    ...(agents.length === 1 ? ['There is no pair: add the public keys of the agents that it talks to.'] : []),
    ...(sharedKeys > 0 ? [`Shared keys: ${sharedKeys}. They are tried on the traffic of every pair.`] : []),
  ];
}

function describePair({ agents, reason, verified }: PairCoverage): string[] {
  const unverified = agents.filter((id) => !verified.includes(id));
  return [
    agents.join(' <-> '),
    reason === undefined ? '  can be read' : `  cannot be read without a shared key: ${reason}`,
    unverified.length === 0
      ? '  can be verified both ways'
      : `  cannot be verified: no signingKey for ${unverified.join(' or ')}`,
  ];
}
