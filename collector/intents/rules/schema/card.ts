import { isObject, type JsonObject } from '../../../model/json.ts';
import { cardVersion } from '../../../protocols/a2a/card.ts';
import { quote } from '../rule.ts';
import { boolean, filledList, list, object, string, struct, Walk, type Check, type Flaw } from './checks.ts';

export const BINDINGS = { jsonrpc: 'JSONRPC', rest: 'HTTP+JSON', grpc: 'GRPC' };
const strings = list(string);

/** A custom binding is named by a URI. */
const binding: Check = (value, walk) => {
  const names = Object.values(BINDINGS);
  if (typeof value === 'string' && (names.includes(value) || value.includes(':'))) return;
  walk.report('invalid', `is ${quote(value)}, not ${names.join(', ')} or a URI`);
};

const securitySchemes: Check = (schemes, walk) => {
  if (!isObject(schemes)) {
    struct(schemes, walk);
    return;
  }
  const unconverted = Object.keys(schemes).find((name) => {
    const scheme = schemes[name];
    return isObject(scheme) && isObject(scheme.scheme) && '$case' in scheme.scheme;
  });
  if (unconverted)
    walk.report(
      'invalid',
      `has ${quote(unconverted)} as {scheme: {$case, value}}, which only the JavaScript SDK reads`,
      true,
    );
};

const FULL = ['name', 'description', 'version', 'capabilities', 'defaultInputModes', 'defaultOutputModes', 'skills'];

function fullCard(proto: boolean, fields: Record<string, Check>, required: string[], expected: string[] = []): Check {
  const many = (item: Check): Check => (proto ? filledList(item, true) : list(item));
  const skillFields = { id: string, name: string, description: string, tags: many(string), examples: strings };
  const common = {
    name: string,
    description: string,
    version: string,
    capabilities: object(proto, { streaming: boolean, pushNotifications: boolean, extendedAgentCard: boolean }),
    defaultInputModes: many(string),
    defaultOutputModes: many(string),
    skills: many(object(proto, skillFields, { required: ['id', 'name', 'description', 'tags'] })),
    securitySchemes,
  };
  return object(proto, { ...common, ...fields }, { required: [...FULL, ...required], expected });
}

const CARD_OF_10 = fullCard(
  true,
  {
    supportedInterfaces: filledList(
      object(
        true,
        { url: string, protocolBinding: binding, protocolVersion: string },
        { required: ['url', 'protocolBinding', 'protocolVersion'] },
      ),
    ),
  },
  ['supportedInterfaces'],
);

const CARD_OF_03 = fullCard(
  false,
  {
    url: string,
    protocolVersion: string,
    preferredTransport: binding,
    additionalInterfaces: list(object(false, { url: string, transport: binding }, { required: ['url', 'transport'] })),
  },
  ['url'],
  ['protocolVersion'],
);

/** What 0.1, early 0.2 and the informal dialect all need. */
const EARLY_CARD = object(
  false,
  { name: string, url: string, skills: list(object(false, { id: string }, { required: ['id'] })) },
  { required: ['name', 'url'] },
);

export function cardFlaws(card: JsonObject, path: string): Flaw[] {
  const version = cardVersion(card);
  const early =
    version !== '0.3' && !(version === '0.2' && 'protocolVersion' in card) && !path.endsWith('/agent-card.json');
  const walk = new Walk();
  (version === '1.0' ? CARD_OF_10 : early ? EARLY_CARD : CARD_OF_03)(card, walk);
  return walk.flaws;
}
