import { LRUCache } from 'lru-cache';
import { asString } from '../../model/json.ts';
import type { Call } from '../codec.ts';
import { parseEndpoint } from './endpoint.ts';
import { interfacesOf, type Card } from './card.ts';
import type { Version } from './operations.ts';

const MAX_ORIGINS = 1000;
const MAX_PATHS_PER_ORIGIN = 256;
const MAX_INTERFACES = 32;
const MAX_NAME_LENGTH = 200;
const CARD_BYTES = 8 * 1024 * 1024;

/** An agent whose card has been seen. */
export interface Agent {
  name: string | undefined;
  /** In 1.0 spelling. */
  card: Card;
  version: Version;
}

interface Origin {
  /** The URL of each agent's card, by the path that the agent is served under. */
  cardUrls: Map<string, string>;
  /** Whether it has a well-known card of its own, which outweighs what other cards say of it. */
  servesCards?: true;
  /** Whether a call that could only be A2A over REST went there. */
  rest?: true;
  /** Whether the last JSON-RPC send to it was 0.1, whose other method names 0.3 shares. */
  v01?: boolean;
}

/** What earlier traffic has shown of the agents behind each address. */
export class Agents {
  readonly #origins = new LRUCache<string, Origin>({ max: MAX_ORIGINS });
  readonly #byCardUrl = new LRUCache<string, Agent>({ max: MAX_ORIGINS, maxSize: CARD_BYTES });
  readonly #keys = new LRUCache<string, string>({
    max: MAX_ORIGINS,
    memoMethod: (url) => parseEndpoint(url)?.key ?? url,
  });

  /** The upstream of a call. */
  origin(call: Call): Origin {
    return this.#originAt(this.#keys.memo(call.connection.upstream));
  }

  /** A card names the agent's own address, or the tap's in front of it. */
  find(call: Call): Agent | undefined {
    if (this.#byCardUrl.size === 0) return undefined;
    const { listener } = call.connection;
    return (
      this.#under(this.origin(call), call.path) ??
      (listener === undefined ? undefined : this.#under(this.#origins.get(this.#keys.memo(listener)), call.path))
    );
  }

  learn(call: Call, card: Card, version: Version, size: number): void {
    const home = this.origin(call);
    const cardUrl = call.connection.upstream + call.path;
    const name = asString(card.name)?.slice(0, MAX_NAME_LENGTH);
    this.#byCardUrl.set(cardUrl, { name, card, version }, { size: Math.max(size, 1) });
    const place = ({ cardUrls }: Origin, path: string): void => {
      if (cardUrls.size < MAX_PATHS_PER_ORIGIN || cardUrls.has(path)) cardUrls.set(path, cardUrl);
    };
    // A card from any other path may be a registry's, and then says nothing of the host that served it.
    const wellKnown = call.path.indexOf('/.well-known/');
    if (wellKnown !== -1) {
      if (!home.servesCards) home.cardUrls.clear();
      home.servesCards = true;
      place(home, call.path.slice(0, wellKnown));
    }
    // In a remote agent's card, "localhost" is that agent's machine and not this one.
    const homeHost = this.#keys.memo(call.connection.upstream).replace(/\d+$/, '');
    for (const { url } of interfacesOf(card).slice(0, MAX_INTERFACES)) {
      const endpoint = parseEndpoint(url);
      const origin = endpoint && this.#originAt(endpoint.key.replace(/^localhost:/, () => homeHost));
      if (origin && (origin === home || !origin.servesCards)) place(origin, endpoint.path);
    }
  }

  #originAt(key: string): Origin {
    let origin = this.#origins.get(key);
    if (!origin) this.#origins.set(key, (origin = { cardUrls: new Map() }));
    return origin;
  }

  /** One host can serve several agents, so the longest path decides. */
  #under(origin: Origin | undefined, path: string): Agent | undefined {
    if (!origin || origin.cardUrls.size === 0) return undefined;
    for (let prefix = path; ; prefix = prefix.slice(0, Math.max(prefix.lastIndexOf('/'), 0))) {
      const cardUrl = origin.cardUrls.get(prefix);
      if (cardUrl !== undefined) return this.#byCardUrl.get(cardUrl);
      if (prefix === '') return undefined;
    }
  }
}
