import { asString, isObject, type JsonObject } from '../../model/json.ts';
import { majorMinor, type Version } from './operations.ts';
import { objectsIn } from './parts.ts';
import { listOf, rearranged, same, shape, withoutUndefined, type Translate } from './respell.ts';

export interface AgentInterface {
  url?: unknown;
  protocolBinding?: unknown;
  protocolVersion?: unknown;
  tenant?: unknown;
}

/** An Agent Card in 1.0 spelling, as far as it is read here. Its values are as they were sent, right or wrong. */
export interface Card extends JsonObject {
  supportedInterfaces?: AgentInterface[];
  capabilities?: {
    streaming?: unknown;
    pushNotifications?: unknown;
    extendedAgentCard?: unknown;
    extensions?: unknown;
  };
}

export function looksLikeCard(value: unknown): value is JsonObject {
  if (!isObject(value)) return false;
  const signs = ['name', 'url', 'skills', 'capabilities', 'supportedInterfaces', 'supported_interfaces'];
  return signs.filter((field) => field in value).length >= 2;
}

/** The version whose schema a card follows. A hybrid card, which serves 0.3 clients too, counts as 1.0. */
export function cardVersion(card: JsonObject): Version {
  if ('supportedInterfaces' in card || 'supported_interfaces' in card) return '1.0';
  const stated = majorMinor(card.protocolVersion ?? card.protocol_version);
  if (stated === '0.1' || stated === '0.2' || stated === '0.3') return stated;
  if (stated !== undefined) return '1.0';
  if (!isObject(card.capabilities) || ['availability', 'contact', 'encoding'].some((extra) => extra in card)) {
    return 'informal';
  }
  return 'authentication' in card ? '0.1' : '0.2';
}

const SCHEME_WRAPPERS = new Map<unknown, string>([
  ['apiKey', 'apiKeySecurityScheme'],
  ['http', 'httpAuthSecurityScheme'],
  ['oauth2', 'oauth2SecurityScheme'],
  ['openIdConnect', 'openIdConnectSecurityScheme'],
  ['mutualTLS', 'mtlsSecurityScheme'],
]);

/** The JavaScript SDK can serve its own in-memory form, where a choice is `{$case, value}`. */
function unwrapChoice(value: unknown, field: string): unknown {
  const choice = isObject(value) ? value[field] : undefined;
  return isObject(choice) && typeof choice.$case === 'string' ? { [choice.$case]: choice.value } : value;
}

function toScheme(sent: unknown): unknown {
  const scheme = unwrapChoice(sent, 'scheme');
  if (!isObject(scheme)) return scheme;
  const { type, in: location, ...fields } = scheme;
  const wrapper = SCHEME_WRAPPERS.get(type);
  return wrapper ? { [wrapper]: withoutUndefined({ location, ...fields }) } : scheme;
}

function mapValues(value: unknown, translate: Translate): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, translate(item)]));
}

const securityRequirements = listOf((requirement) =>
  isObject(requirement) && !isObject(requirement.schemes)
    ? { schemes: mapValues(requirement, (list) => ({ list })) }
    : requirement,
);

const skill = shape(
  { inputModes: same, outputModes: same, securityRequirements },
  { security: 'securityRequirements' },
);
const agentInterface = shape({ protocolBinding: same, protocolVersion: same }, { transport: 'protocolBinding' });

const cardFields = shape(
  {
    supportedInterfaces: listOf(agentInterface),
    additionalInterfaces: listOf(agentInterface),
    preferredTransport: same,
    protocolVersion: same,
    documentationUrl: same,
    iconUrl: same,
    capabilities: shape({ pushNotifications: same, extendedAgentCard: same }),
    securitySchemes: (schemes) => mapValues(schemes, toScheme),
    securityRequirements,
    defaultInputModes: same,
    defaultOutputModes: same,
    skills: listOf(skill),
    supportsAuthenticatedExtendedCard: same,
  },
  { security: 'securityRequirements' },
);

/** Gathers the three older endpoint fields into `supportedInterfaces`. */
function gatherInterfaces(card: JsonObject): JsonObject {
  const { url, preferredTransport, additionalInterfaces, protocolVersion, supportsAuthenticatedExtendedCard, ...rest } =
    card;
  if (supportsAuthenticatedExtendedCard === true && isObject(rest.capabilities)) {
    rest.capabilities = { extendedAgentCard: true, ...rest.capabilities };
  }
  const main = asString(url) ? [{ url, protocolBinding: preferredTransport ?? 'JSONRPC' }] : [];
  const older: AgentInterface[] = [...main, ...objectsIn(additionalInterfaces)];
  if (older.length === 0) return rest;
  const version = majorMinor(protocolVersion);
  const all = [
    ...objectsIn(rest.supportedInterfaces),
    ...older.map((entry) => withoutUndefined({ ...entry, protocolVersion: version })),
  ];
  const byKey = new Map(
    all.map((entry) => [JSON.stringify([entry.url, entry.protocolBinding, entry.protocolVersion]), entry]),
  );
  return { ...rest, supportedInterfaces: [...byKey.values()] };
}

const gathered = rearranged(gatherInterfaces, same);

export const toCard: Translate = (value) => (looksLikeCard(value) ? gathered(cardFields(value)) : value);

export function interfacesOf(card: Card): readonly AgentInterface[] {
  return objectsIn(card.supportedInterfaces);
}
