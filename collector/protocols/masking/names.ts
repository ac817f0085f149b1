import { asString, isObject, type JsonObject } from '../../model/json.ts';
import { Memo } from '../../model/memo.ts';

/**
 * What a name says about its value.
 * - `redacted`: the user named it, so any value is masked.
 * - `secret`: a credential, whatever it looks like.
 * - `token`: a credential, unless it is as short as a ticker symbol or a word from a language model.
 * - `signing`: a credential in a query; an ordinary word elsewhere.
 * - `vague`: a credential in a query or header if the value looks random, as `?key=` may be either.
 */
export type NameKind = 'redacted' | 'secret' | 'token' | 'signing' | 'vague' | 'plain';

export type Place = 'field' | 'query' | 'header';

const MAX_LEARNT = 256;
const MAX_NAME_LENGTH = 128;

// The patterns read a name in lower case without separators, so `X-Api-Key`, `api_key` and `apiKey` are one.
const KINDS: [RegExp, NameKind][] = [
  [/(page|paging|pagination|next|prev|previous|continuation|cursor|resume|resumption|sync|delta)token$/, 'plain'],
  [/(progress|idempotency|cancel|cancellation|max|first|last|per|stop|input|output)token$/, 'plain'],
  [/^(eos|bos|pad|unk|sep|cls|mask|from|to|base|quote|buy|sell)token$/, 'plain'],
  [/^token$/, 'token'],
  [/(token|secret|password|passwd|passphrase|credential|authorization|cookie|jwt)\d?$/, 'secret'],
  [/(secret|password|credential|cookie|accesstoken|refreshtoken|apikey)s$/, 'secret'],
  [/(api|access|secret|private|subscription|functions|master|signing|encryption|account|auth|app)key\d?$/, 'secret'],
  [/^(xa2aidentity|aih|xauth|clientassertion|codeverifier|devicecode|dpop|bearer|xamznoidc(data|identity))$/, 'secret'],
  [/(jwtassertion|authorizationcode|authheader|authorizationheader)$/, 'secret'],
  [/^(sig|signature|x(amz|goog|oss)signature|hmac|pwd|pass|auth|assertion)$/, 'signing'],
  [/^(code|ticket|authentication)$|key$|auth$/, 'vague'],
];

// These end in "key" and look random, but are no secret.
const PUBLIC_KEYS = /(idempotency|websocket|public|partition|routing|cache|object|surrogate)key$/;

function normalise(name: string): string {
  return name.toLowerCase().replace(/[-_. ]/g, '');
}

/** Decides which header, query parameter and JSON field names hold credentials. */
export class SecretNames {
  readonly #redacted: Set<string>;
  readonly #learnt = { query: new Set<string>(), header: new Set<string>() };
  readonly #kinds: Record<Place, Memo<NameKind>> = {
    field: new Memo((name) => this.#classify(name, 'field')),
    query: new Memo((name) => this.#classify(name, 'query')),
    header: new Memo((name) => this.#classify(name, 'header')),
  };

  constructor(redact: readonly string[]) {
    this.#redacted = new Set(redact.map(normalise).filter(Boolean));
  }

  kind(name: string, place: Place): NameKind {
    return name.length > MAX_NAME_LENGTH ? 'plain' : this.#kinds[place].get(name);
  }

  /** Learns the names of a card's API keys. Cookies need no learning, as all of them are masked. */
  learnCard(card: unknown): void {
    if (!isObject(card)) return;
    const { securitySchemes, authentication } = card;
    const schemes = isObject(securitySchemes) ? Object.values(securitySchemes) : [];
    if (isObject(authentication)) schemes.push(embeddedScheme(authentication.credentials));
    for (const scheme of schemes) {
      if (!isObject(scheme)) continue;
      // The official SDK serves a typed card unconverted, as `{scheme: {$case, value}}`.
      const apiKey = scheme.apiKeySecurityScheme ?? (isObject(scheme.scheme) ? scheme.scheme.value : scheme);
      if (!isObject(apiKey) || typeof apiKey.name !== 'string' || apiKey.name.length > MAX_NAME_LENGTH) continue;
      const place = asString(apiKey.location ?? apiKey.in)?.toLowerCase() ?? 'header';
      if (place === 'query' || place === 'header') this.learn(apiKey.name, place);
    }
  }

  /** A field's name counts as one given with `--redact`. */
  learn(name: string, place: Place): void {
    const learnt = place === 'field' ? this.#redacted : this.#learnt[place];
    // The first names stay, so that a flood of cards cannot unmask a key that is in use.
    if (learnt.size >= MAX_LEARNT || learnt.has(normalise(name))) return;
    learnt.add(normalise(name));
    for (const kinds of Object.values(this.#kinds)) kinds.clear();
  }

  #classify(spelling: string, place: Place): NameKind {
    const name = normalise(spelling);
    if (this.#redacted.has(name)) return 'redacted';
    // A header is often quoted as a field, but a card must not be able to mask fields such as `id` or `text`.
    const learnt = place === 'field' ? spelling.includes('-') && this.#learnt.header : this.#learnt[place];
    if (learnt && learnt.has(name)) return 'secret';
    const kind = PUBLIC_KEYS.test(name) ? 'plain' : (KINDS.find(([pattern]) => pattern.test(name))?.[1] ?? 'plain');
    if (place === 'field') return kind === 'signing' || kind === 'vague' ? 'plain' : kind;
    // `Access-Control-Allow-Credentials: true`
    if (name.startsWith('accesscontrol')) return 'plain';
    return kind === 'token' || kind === 'signing' ? 'secret' : kind;
  }
}

/** An A2A 0.1 card says where its credentials go, or come from, as JSON inside `authentication.credentials`. */
export function embeddedScheme(text: unknown): JsonObject | undefined {
  if (typeof text !== 'string' || !text.startsWith('{')) return undefined;
  try {
    const value = JSON.parse(text) as JsonObject;
    return Object.keys(value).every((key) => /^(in|name|type|scopes?|\w+Url)$/.test(key)) ? value : undefined;
  } catch {
    return undefined;
  }
}

const SHORTEST_TOKEN = 8;
const CONTRACT_ADDRESS = /^0x[0-9a-f]{40}$/i;

/** Whether a value under a name of this kind is a credential. */
export function holdsCredential(kind: NameKind, value: string): boolean {
  if (kind === 'plain' || value === '') return false;
  if (kind === 'token') return value.length >= SHORTEST_TOKEN && !CONTRACT_ADDRESS.test(value);
  return kind !== 'vague' || looksRandom(value);
}

/** Long, unbroken, and not words, a date or a file name. */
export function looksRandom(value: string): boolean {
  if (value.length < 16 || !/^[\w+/=%~.-]+$/.test(value) || /\.[a-z]{2,4}$/.test(value)) return false;
  return /[A-Za-z\d]{8}/.test(value) && (value.match(/\d|[a-z](?=[A-Z])/g)?.length ?? 0) >= 3;
}
