import { isLoopback, isThisMachine, isWildcard } from '../../../model/address.ts';
import { isObject } from '../../../model/json.ts';
import { parseEndpoint, type Endpoint } from '../../../protocols/a2a/endpoint.ts';
import { interfacesOf, looksLikeCard } from '../../../protocols/a2a/card.ts';
import { clip, info, isMalformed, quote, warning, type Verdict } from '../rule.ts';
import { cardFlaws } from '../schema/card.ts';
import { describeFlaws } from '../schema/flaws.ts';
import { checkCardSignatures } from './card-signature.ts';
import { answerHeader, CARD, failures, requestHeader, responses, type A2aRule, type A2aSeen } from './scope.ts';

const ANY_CARD = [...CARD, 'GetExtendedAgentCard'];
const WELL_KNOWN = '/.well-known/agent-card.json';
const OLD_WELL_KNOWN = '/.well-known/agent.json';
const PRIVATE_HOST = /^(?:(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))(?:\.\d+){2,3}|[^.:]+|.*\.(?:local|internal|svc))$/;

function urlsOf({ record: { payload }, facts }: A2aSeen): unknown[] {
  return facts.body !== undefined && isObject(payload) ? interfacesOf(payload).map(({ url }) => url) : [];
}

function unreachable(url: unknown, askedAt: Endpoint | undefined): Verdict | undefined {
  const address = parseEndpoint(url);
  const advertises = `The card advertises ${quote(url)}`;
  if (!address)
    return typeof url === 'string' && !url.startsWith('unix:')
      ? `${advertises}, which is no absolute address.`
      : undefined;
  if (isWildcard(address.host)) return `${advertises}, a listen address that remote clients cannot use.`;
  if (!askedAt || isThisMachine(askedAt.host) || address.host === askedAt.host) return undefined;
  if (isLoopback(address.host))
    return warning(`${advertises}, but was fetched from ${askedAt.host}: clients will call their own machine.`);
  const leadsInside = PRIVATE_HOST.test(address.host) && !PRIVATE_HOST.test(askedAt.host);
  return leadsInside ? info(`${advertises}, a private address, but was fetched from ${askedAt.host}.`) : undefined;
}

/** The first of the gravest verdicts. */
function gravest(verdicts: (Verdict | undefined)[]): Verdict | undefined {
  return (
    verdicts.find((verdict) => typeof verdict === 'string') ??
    verdicts.find((verdict) => typeof verdict === 'object' && verdict.severity !== 'info') ??
    verdicts.find(Boolean)
  );
}

function bypass(
  url: unknown,
  askedAt: Endpoint | undefined,
  { settings, record, facts, call }: A2aSeen,
): Verdict | undefined {
  const address = parseEndpoint(url);
  // The client came by this very address, unless the tap wrote that Host itself.
  const cameBy = address?.key.replace(/:443$/, ':80') === askedAt?.key.replace(/:443$/, ':80');
  if (!address || (cameBy && !call.opening?.changed)) return undefined;
  // Clients reach a loopback upstream, and a listener on every interface, by the name that they used for the card.
  const keys = [address.key, ...(address.host === askedAt?.host ? [address.key.replace(/^.*:/, 'localhost:')] : [])];
  const route = (end: 'listener' | 'upstream') =>
    settings.routes.find((candidate) => keys.includes(parseEndpoint(candidate[end])?.key ?? ''));
  if (route('listener')) return undefined;
  const tapped = route('upstream');
  if (!tapped)
    return info(`The card leads to ${quote(url)}. Unless that comes back to a listener, those calls are not captured.`);
  if (record.changed?.includes('card')) return undefined;
  const why = facts.signedCard ? ' It is signed, so the tap left it whole.' : '';
  return `The card leads clients straight to ${quote(url)}, around the tap at ${tapped.listener}.${why}`;
}

export const CARD_RULES = [
  {
    code: 'card-address-unreachable',
    severity: 'error',
    about:
      'A card advertises a wildcard or relative address, or a loopback address to a client that came by another name. A private address behind a public name is `info`.',
    hint: 'Give the agent its public URL as a setting, rather than building the card from the address it binds to.',
    on: responses(ANY_CARD),
    check: (seen) => {
      const askedAt = parseEndpoint(requestHeader(seen, 'host'));
      return gravest(urlsOf(seen).map((url) => unreachable(url, askedAt)));
    },
  },
  {
    code: 'card-not-found',
    severity: 'warning',
    about: 'A request for an Agent Card got 403, 404, 405 or 410.',
    hint: `A2A 0.3 and 1.0 use ${WELL_KNOWN}; 0.1 and 0.2 use ${OLD_WELL_KNOWN}. Serve the card at both, or give the client the path.`,
    on: failures(CARD),
    check: ({ record: { status }, call, history }) => {
      if (![403, 404, 405, 410].includes(status ?? 0)) return undefined;
      const failed = `GET ${clip(call.opening?.http?.path ?? '')} got ${status ?? 0}`;
      const served = history.agents.cardPaths.get(call.connection.upstream);
      if (served !== undefined && !served.startsWith(call.path))
        return `${failed}; this host has served a card at ${served}.`;
      if (status === 403)
        return {
          message: `${failed}.`,
          hint: 'Look for a server or CDN rule that hides paths starting with a dot, and let /.well-known/ through.',
        };
      if (call.path.endsWith(OLD_WELL_KNOWN)) return `${failed}. That is the path of A2A 0.2 and earlier.`;
      if (call.path === WELL_KNOWN)
        return `${failed}. The agent may be older than A2A 0.3, or a rule may hide /.well-known/.`;
      return `${failed}. The well-known path is ${WELL_KNOWN}, at the root of the host.`;
    },
  },
  {
    code: 'card-invalid',
    severity: 'warning',
    about:
      'A card is not JSON, lacks a field that its version requires, or misnames a binding. It is `info` where the official SDKs let it pass.',
    hint: "Mend the field, or build the card with the SDK's own type. Strict clients refuse the whole card, and then make no call.",
    on: responses(CARD),
    check: (seen) => {
      const { record, facts, call } = seen;
      if (record.status !== 200 || record.cut) return undefined;
      if (!isObject(facts.body) || !(looksLikeCard(facts.body) || 'name' in facts.body)) {
        if (record.unreadable !== undefined && !isMalformed(record)) return undefined;
        const message = `The answer is no Agent Card (Content-Type: ${answerHeader(seen, 'content-type') ?? 'none'}).`;
        return { message, hint: 'A catch-all route or a login page is answering this path. Route it to the agent.' };
      }
      const flaws = cardFlaws(facts.body, call.path).map((flaw) => ({
        ...flaw,
        minor: flaw.minor || flaw.kind === 'spelling',
      }));
      return describeFlaws('The card breaks its schema', flaws);
    },
  },
  {
    code: 'card-bypasses-tap',
    severity: 'warning',
    about:
      'A card that the tap did not rewrite names a tapped upstream, so clients that follow it are not captured. Any other address that is not a listener is `info`.',
    hint: "Make the agent advertise the tap's address, or use --rewrite-cards. Add a route for each port that the card names.",
    on: responses(ANY_CARD),
    check: (seen) => {
      const { listener, upstream } = seen.call.connection;
      // Clients of the HTTP proxy come back to it whatever the card says.
      if (listener === undefined || !seen.settings.routes.some((route) => route.upstream === upstream))
        return undefined;
      const askedAt = parseEndpoint(requestHeader(seen, 'host'));
      return gravest(urlsOf(seen).map((url) => bypass(url, askedAt, seen)));
    },
  },
  {
    code: 'card-signature-invalid',
    severity: 'error',
    about:
      'No signature of a card holds against the keys in `--card-keys FILE` (a JWK set, or PEM). A `kid` that the file lacks is `info`. Without the option nothing is checked.',
    hint: 'Sign the card last, and let nothing change it afterwards: a proxy that rewrites its URLs breaks the signature. If the key was rotated, update the file.',
    on: responses(CARD),
    check: ({ facts: { signedCard }, settings: { cardKeys } }) =>
      signedCard && cardKeys.length > 0 ? checkCardSignatures(signedCard, cardKeys) : undefined,
  },
] satisfies A2aRule[];
