import { createHash, createPublicKey, diffieHellman, hkdfSync, type KeyObject } from 'node:crypto';

const AES_KEY_LENGTH = 32;
const DERIVED_LENGTH = 44;

/** Either key may be private or public. */
export interface AgentKeys {
  exchangeKey?: KeyObject;
  signingKey?: KeyObject;
  capabilities?: readonly string[];
}

/** What one shared key yields. Only `name` and `id` may be shown. */
export interface PayloadKey {
  name: string;
  /** A one-way fingerprint. */
  id: string;
  aesKey: Buffer;
  derivedNonce: Buffer;
}

export function deriveKey(sharedKey: Buffer, name: string): PayloadKey {
  const derived = Buffer.from(hkdfSync('sha256', sharedKey, 'A2A-ENCRYPT-KEY', 'intent_payload', DERIVED_LENGTH));
  const id = createHash('sha256').update('a2a-debugger key id').update(sharedKey).digest('hex').slice(0, 12);
  return { name, id, aesKey: derived.subarray(0, AES_KEY_LENGTH), derivedNonce: derived.subarray(AES_KEY_LENGTH) };
}

function publicHalf(key: KeyObject): KeyObject {
  return key.type === 'private' ? createPublicKey(key) : key;
}

/** The keys of one load of a keyring file. It never changes; a reload makes another. */
export class Keyring {
  readonly agents: ReadonlyMap<string, AgentKeys>;
  readonly sharedKeys: readonly PayloadKey[];
  /** Keyed by entries rather than by ids from traffic, so it cannot outgrow the file. */
  readonly #byPair = new Map<AgentKeys, Map<AgentKeys, readonly PayloadKey[]>>();

  constructor(agents: ReadonlyMap<string, AgentKeys> = new Map(), sharedKeys: readonly Buffer[] = []) {
    this.agents = agents;
    this.sharedKeys = sharedKeys.map((key, index) => deriveKey(key, `shared key ${index + 1}`));
  }

  agent(id: string): AgentKeys | undefined {
    return this.agents.get(id);
  }

  /** The agent's signing key, when it is the private one. */
  signerOf(id: string): KeyObject | undefined {
    const key = this.agents.get(id)?.signingKey;
    return key?.type === 'private' ? key : undefined;
  }

  /** The key that two agents agree on from their long-lived keys. */
  pairKey(from: string, to: string): PayloadKey | undefined {
    const keys = this.keysFor(from, to);
    return keys === this.sharedKeys ? undefined : keys[0];
  }

  /** Every key that a message between two agents may be sealed with, their own first. */
  keysFor(from: string, to: string): readonly PayloadKey[] {
    const sender = this.agents.get(from);
    const receiver = this.agents.get(to);
    if (!sender || !receiver) return this.sharedKeys;
    let keys = this.#byPair.get(sender)?.get(receiver);
    if (!keys) {
      const agreed = agree(sender.exchangeKey, receiver.exchangeKey);
      keys = agreed ? [deriveKey(agreed, "the pair's X25519 key"), ...this.sharedKeys] : this.sharedKeys;
      this.#byPair.set(sender, (this.#byPair.get(sender) ?? new Map<AgentKeys, typeof keys>()).set(receiver, keys));
    }
    return keys;
  }

  /** Why two agents have no `pairKey`, as a phrase. */
  lacks(from: string, to: string): string | undefined {
    if (this.pairKey(from, to)) return undefined;
    if (this === NO_KEYS) return 'no keyring was given';
    const pair = [...new Set([from, to])];
    const unknown = pair.filter((id) => !this.agents.has(id));
    if (unknown.length > 0) return `the keyring has no entry for ${unknown.join(' or ')}`;
    const keyless = pair.filter((id) => !this.agents.get(id)?.exchangeKey);
    if (keyless.length > 0) return `the keyring has no exchangeKey for ${keyless.join(' or ')}`;
    return `the keyring has only public exchange keys for ${pair.join(' and ')}`;
  }
}

export const NO_KEYS = new Keyring();

function agree(one: KeyObject | undefined, other: KeyObject | undefined): Buffer | undefined {
  if (!one || !other) return undefined;
  const [privateKey, publicKey] = one.type === 'private' ? [one, other] : [other, one];
  return privateKey.type === 'private' ? diffieHellman({ privateKey, publicKey: publicHalf(publicKey) }) : undefined;
}
