import { addressOf, isThisMachine, type Address } from '../../model/address.ts';
import { isObject, type JsonObject } from '../../model/json.ts';
import { decompress } from '../../wire/compression.ts';
import type { Body } from '../../wire/events.ts';
import { formatHeaders, headerValue, parseHead, pathOf } from '../../wire/head.ts';
import type { Http1Head } from '../../wire/http1-framer.ts';
import type { Replacement } from '../../wire/reader.ts';

const CARD_PATH = /(?:\/agent[^/]*\.json|card(?:\.json)?)\/?$/i;
const EXTENDED_CARD_CALL = /"(?:GetExtendedAgentCard|agent\\?\/getAuthenticatedExtendedCard)"/;
const EXTENDED = Buffer.from('Extended');
const INTERFACE_LISTS = [
  'supportedInterfaces',
  'supported_interfaces',
  'additionalInterfaces',
  'additional_interfaces',
];
const CARD_FIELDS = [...INTERFACE_LISTS, 'skills', 'capabilities', 'protocolVersion'];
const MAX_CALL_BYTES = 256;
const MAX_CARD_BYTES = 1024 * 1024;
/** These describe the old body, or would let it be cached past the tap's life. */
const STALE_HEADER =
  /^(?:content-(?:length|encoding|md5|digest)|(?:repr-)?digest|transfer-encoding|trailer|etag|last-modified|cache-control|expires|age)$/i;

export interface Detour {
  upstream: Address;
  /** Where a client of this connection reaches the route's listener. */
  listener: { protocol: string; authority: string };
}

/** Points the interface URLs of Agent Cards at the tap, since clients follow them and would bypass it. */
export class CardRewriter {
  readonly #detours: (calledHost?: string) => Detour[];
  #calledHost: string | undefined;

  /** `detours` has the connection's own route first. */
  constructor(detours: (calledHost?: string) => Detour[]) {
    this.#detours = detours;
  }

  wants(request: Http1Head, { bytes }: Body): boolean {
    const wanted =
      request.method === 'GET'
        ? CARD_PATH.test(pathOf(request.target))
        : bytes.length <= MAX_CALL_BYTES && bytes.includes(EXTENDED) && EXTENDED_CARD_CALL.test(bytes.toString());
    const called = wanted
      ? URL.parse(`http://${request.sentHost ?? headerValue(parseHead(request.text).headers, 'host') ?? ''}`)
      : null;
    if (called) this.#calledHost = addressOf(called).host;
    return wanted;
  }

  replace(response: Http1Head, body: Buffer): Replacement | undefined {
    const document = readJson(body, response.contentEncoding);
    const card = isObject(document) && isObject(document.result) ? document.result : document;
    if (!isCard(card) || (Array.isArray(card.signatures) && card.signatures.length > 0)) return undefined;
    const detours = this.#detours(this.#calledHost);
    const changes = new Set<string>();
    for (const holder of urlHolders(card)) {
      const rewritten = typeof holder.url === 'string' ? redirect(holder.url, detours) : undefined;
      if (rewritten === undefined) continue;
      changes.add(`${String(holder.url).replace(/[?#].*/s, '')} to ${rewritten.replace(/[?#].*/s, '')}`);
      holder.url = rewritten;
    }
    if (changes.size === 0) return undefined;
    const bytes = Buffer.from(JSON.stringify(document));
    const lineEnd = response.text.indexOf('\n') + 1;
    const headers = parseHead(response.text).headers.filter(([name]) => !STALE_HEADER.test(name));
    headers.push(['Content-Length', String(bytes.length)], ['Cache-Control', 'no-store']);
    const head = Buffer.from(`${response.text.slice(0, lineEnd)}${formatHeaders(headers)}\r\n`, 'latin1');
    return {
      message: Buffer.concat([head, bytes]),
      changed: `the card's URLs were changed from ${[...changes].join(', ')} (--no-rewrite-cards)`,
    };
  }
}

function readJson(body: Buffer, encoding = 'identity'): unknown {
  try {
    const document: unknown = JSON.parse(new TextDecoder().decode(decompress(body, encoding, MAX_CARD_BYTES)));
    // Fails now, rather than half-way through the change, on a card too deep to write back.
    JSON.stringify(document);
    return document;
  } catch {
    return undefined;
  }
}

/** The address alone could as well be that of a gift card. */
function isCard(value: unknown): value is JsonObject {
  return isObject(value) && CARD_FIELDS.some((field) => field in value);
}

function urlHolders(card: JsonObject): JsonObject[] {
  return [card, ...INTERFACE_LISTS.flatMap((field) => card[field])].filter(isObject);
}

/** A gRPC address may be a bare `host:port`, and stays one. */
function redirect(text: string, detours: Detour[]): string | undefined {
  const [, scheme, hostAndPort = '', rest = ''] = /^(https?:\/\/)?([^/?#@]+)([/?#].*)?$/is.exec(text) ?? [];
  const url = URL.parse(`${scheme ?? 'http://'}${hostAndPort}`);
  if (!url) return undefined;
  const { host, port } = addressOf(url);
  const { listener } =
    detours.find(
      ({ upstream }) =>
        upstream.port === port && (upstream.host === host || (isThisMachine(upstream.host) && isThisMachine(host))),
    ) ?? {};
  return listener && (scheme ? `${listener.protocol}//` : '') + listener.authority + rest;
}
