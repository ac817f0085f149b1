import { formatDuration } from '../../../model/units.ts';
import { OPERATIONS, UNNAMED_OPERATIONS } from '../../../protocols/a2a/operations.ts';
import { statusOf, workOf } from '../../../protocols/a2a/parts.ts';
import { headerValue } from '../../../wire/head.ts';
import { clip, info, quote } from '../rule.ts';
import { admitsBareCalls, claimsOf, credentialPlaces, requirementsOf, scopesOf } from './credentials.ts';
import { accepts, answerHeader, answers, failures, requestHeader, responses } from './scope.ts';
import type { A2aRule, A2aSeen } from './scope.ts';

const REFUSALS = new Set<unknown>([
  'UNAUTHENTICATED',
  'PERMISSION_DENIED',
  'AUTHENTICATION_REQUIRED',
  'AUTHORIZATION_FAILED',
]);
const SIMPLE_HEADERS = ['accept', 'accept-language', 'content-language'];

/** How the agent refused the caller, if it did. Webhooks, preflights and hidden cards have their own rules. */
function refusal(seen: A2aSeen): string | undefined {
  const { record, facts } = seen;
  if (facts.operation === UNNAMED_OPERATIONS.push || facts.operation === UNNAMED_OPERATIONS.preflight) return undefined;
  if (record.findings.some(({ code }) => code === 'card-not-found')) return undefined;
  const byStatus = record.status === 401 || record.status === 403;
  if (!byStatus && !REFUSALS.has(record.error?.reason)) return undefined;
  const said = answerHeader(seen, 'www-authenticate') ?? clip(record.error?.message ?? '');
  const name = `${(byStatus ? record.status : record.error?.reason) ?? ''}`;
  return said === `HTTP ${name}` ? name : `${name} (${said})`;
}

const SANITISED_HINT =
  'Chrome leaves Authorization and Cookie out of a sanitised HAR file, so the call may have had one that was refused. Export it with sensitive data to see; import masks them.';

function savedByChrome({ call: { connection, request } }: A2aSeen): boolean {
  return connection.listener === undefined && /Chrome\//.test(headerValue(request.headers, 'user-agent') ?? '');
}

function looseScope(scope: string): string {
  return scope
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .sort()
    .join();
}

function corsFault(seen: A2aSeen, origin: string): string | undefined {
  const { record, facts } = seen;
  const allowed = answerHeader(seen, 'access-control-allow-origin');
  if (allowed === undefined) return 'has no Access-Control-Allow-Origin';
  if (allowed !== '*' && allowed !== origin) return `allows only the origin ${allowed}`;
  if (facts.operation !== UNNAMED_OPERATIONS.preflight) return undefined;
  if ((record.status ?? 0) >= 300) return `is ${record.status ?? 0}, where a preflight needs 2xx`;
  const listed = (headers: typeof seen.call.request.headers, name: string): string[] =>
    headers
      .flatMap(([key, value]) => (key.toLowerCase() === name ? value.toLowerCase().split(/\s*,\s*/) : []))
      .filter(Boolean);
  const granted = [...SIMPLE_HEADERS, ...listed(record.http?.headers ?? [], 'access-control-allow-headers')];
  const asked = listed(seen.call.opening?.http?.headers ?? [], 'access-control-request-headers');
  const denied = granted.includes('*') ? [] : asked.filter((name) => !granted.includes(name));
  return denied.length > 0 ? `does not allow the headers ${clip(denied.join(', '))}` : undefined;
}

export const AUTH_RULES = [
  {
    code: 'auth-missing',
    severity: 'error',
    about: 'A call with no credential was refused as unauthenticated or forbidden.',
    hint: "Send the credential that the card's securitySchemes describe, and check that no proxy or redirect drops the header.",
    on: failures(),
    check: (seen) => {
      const refused = refusal(seen);
      if (refused === undefined || credentialPlaces(seen.call).length > 0) return undefined;
      const wanted = requirementsOf(seen.facts.agent?.card).map(({ schemes }) => schemes.join(' with '));
      const card = wanted.length > 0 ? ` Its card asks for ${clip(wanted.join(' or '))}.` : '';
      const message = `No credential was seen in the call, and the agent answered ${refused}.${card}`;
      return savedByChrome(seen) ? { message, hint: SANITISED_HINT } : message;
    },
  },
  {
    code: 'scope-mismatch',
    severity: 'error',
    about: "A call was refused, and its JWT lacks a scope that the agent's card requires.",
    hint: 'Ask the identity provider for the scopes exactly as the card spells them.',
    on: failures(),
    check: (seen) => {
      const held = refusal(seen) === undefined ? undefined : scopesOf(claimsOf(seen.call));
      const scoped = requirementsOf(seen.facts.agent?.card).filter(({ scopes }) => scopes.length > 0);
      const lacking = held && scoped.map(({ scopes }) => scopes.filter((scope) => !held.includes(scope)));
      const [missing] = lacking?.toSorted((first, second) => first.length - second.length) ?? [];
      if (!held || !missing?.length) return undefined;
      const near = held.find((scope) => missing.map(looseScope).includes(looseScope(scope)));
      const slip = near === undefined ? '' : ` ${quote(near)} differs only in its spelling.`;
      return `The card requires the scopes ${quote(missing)}, and the token has ${quote(held)}.${slip}`;
    },
  },
  {
    code: 'auth-refused',
    severity: 'error',
    about:
      'A call with a credential was refused as unauthenticated or forbidden. For a JWT, the finding says if it had expired.',
    hint: "Check the credential's lifetime, audience and scopes, and that it is sent where the card says. Equal fingerprints in two records mean the same credential.",
    on: failures(),
    check: (seen) => {
      const { call, record } = seen;
      const refused = refusal(seen);
      const places = refused === undefined ? [] : credentialPlaces(call);
      if (places.length === 0) return undefined;
      const expiry = claimsOf(call).exp;
      const expiredMs = typeof expiry === 'number' ? call.startedAt - expiry * 1000 : 0;
      const text = `The agent answered ${refused ?? ''} to the credential in ${clip(places.join(' and '))}`;
      if (expiredMs > 0)
        return {
          message: `${text}: the token had expired ${formatDuration(expiredMs)} before.`,
          hint: "Refresh the token before it expires, and compare the two hosts' clocks.",
        };
      return record.findings.some(({ code }) => code === 'scope-mismatch') ? undefined : `${text}.`;
    },
  },
  {
    code: 'auth-not-enforced',
    severity: 'warning',
    about:
      'An agent accepted a call with no credential, though its card requires one or the call was for the extended card. On an inbound call it is `info`, since a gateway may have checked and removed the credential.',
    hint: 'The SDKs only publish securitySchemes. Put middleware or a gateway in front that checks them.',
    on: answers(),
    check: (seen) => {
      const { facts, call } = seen;
      const extended = facts.operation === OPERATIONS.extendedCard;
      const demanded = facts.agent?.card.securityRequirements !== undefined && facts.operation.answer === 'work';
      if (!(extended || demanded) || !accepts(seen) || credentialPlaces(call).length > 0) return undefined;
      if (!extended && facts.agent && admitsBareCalls(facts.agent.card)) return undefined;
      const text = `The agent accepted a call with no credential, though ${extended ? 'the extended card always needs' : 'its card requires'} one.`;
      return call.connection.direction === 'outbound' && !call.connection.upstream.startsWith('https:')
        ? text
        : info(text);
    },
  },
  {
    code: 'auth-required-unexplained',
    severity: 'info',
    about:
      'A task went to auth-required with no status message. That is lawful only if the two sides have agreed elsewhere what is needed.',
    hint: 'Say in the status message which authorisation is needed, and where to get it.',
    on: answers(),
    check: (seen) =>
      seen.record.state === 'auth-required' &&
      seen.intent?.state !== 'auth-required' &&
      !statusOf(workOf(seen.record))?.message
        ? `The task needs authorisation, and does not say which.`
        : undefined,
  },
  {
    code: 'cors-missing',
    severity: 'warning',
    about:
      'A browser called from another origin, and the answer or its preflight lacks the CORS headers that would let it through.',
    hint: "Answer OPTIONS before any authentication, and allow the page's origin and the headers Content-Type, Authorization and A2A-Version, on the card's path too.",
    on: responses(),
    check: (seen) => {
      if (headerValue(seen.call.request.headers, 'origin') === undefined || !seen.call.response) return undefined;
      const origin = requestHeader(seen, 'origin') ?? '';
      const host = requestHeader(seen, 'x-forwarded-host') ?? requestHeader(seen, 'host');
      const sameOrigin = requestHeader(seen, 'sec-fetch-site') === 'same-origin' || origin.endsWith(`//${host ?? ''}`);
      if (sameOrigin || !/^https?:/.test(origin) || seen.record.ended) return undefined;
      const fault = corsFault(seen, origin);
      return fault && `The browser will block this call from ${origin}: the answer ${fault}.`;
    },
  },
] satisfies A2aRule[];
