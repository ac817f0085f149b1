import { unescape } from 'node:querystring';
import { asString } from '../../../model/json.ts';
import { parseEndpoint } from '../../../protocols/a2a/endpoint.ts';
import { interfacesOf } from '../../../protocols/a2a/card.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import { grpcPath } from '../../../protocols/a2a/grpc.ts';
import { majorMinor, OPERATIONS, UNNAMED_OPERATIONS, type Operation } from '../../../protocols/a2a/operations.ts';
import { objectsIn } from '../../../protocols/a2a/parts.ts';
import { pushConfigOf } from '../history/agents.ts';
import { clip, quote } from '../rule.ts';
import { BINDINGS } from '../schema/card.ts';
import { schemaCheck } from './payloads.ts';
import { accepts, answers, failures, messages, requestHeader, requests, type A2aRule, type A2aSeen } from './scope.ts';

const OFFICIAL = Object.values<Operation>(OPERATIONS).map(({ name }) => name);
const GRPC_UNIMPLEMENTED = 12;

/** 0.2 and 0.3 are alike on the wire. */
function family(version: string): string {
  return version === '0.2' ? '0.3' : version;
}

/** The versions that a card states. An early card states none. */
function cardVersions({ agent }: A2aFacts): string[] {
  const stated = (agent ? interfacesOf(agent.card) : []).map(({ protocolVersion }) => majorMinor(protocolVersion));
  return [...new Set(stated)].filter((version) => version !== undefined);
}

/** What the call is named in another version. */
function nameIn(version: string, { operation, transport }: A2aFacts): string | undefined {
  if (transport === 'grpc') return grpcPath(operation, version === '1.0' ? '1.0' : '0.3');
  if (transport === 'rest') return version === '1.0' ? 'routes without /v1' : 'routes under /v1';
  return { '1.0': operation.name, '0.3': operation.v03, '0.1': operation.v01 }[family(version)];
}

function unknownToAgent({ record: { error, status }, facts }: A2aSeen): boolean {
  if (facts.transport === 'jsonrpc') return error?.reason === 'METHOD_NOT_FOUND';
  if (facts.transport === 'grpc') return error?.code === GRPC_UNIMPLEMENTED && error.reason === 'UNIMPLEMENTED';
  return (status === 404 || status === 405) && error?.reason !== 'TASK_NOT_FOUND';
}

function versionMismatch(seen: A2aSeen): string | undefined {
  const { record, facts, history, call } = seen;
  const { version, statedVersion, operation } = facts;
  const refused = record.error?.reason === 'VERSION_NOT_SUPPORTED';
  if (!refused && !unknownToAgent(seen)) return undefined;
  const declared = cardVersions(facts);
  const answered = history.agents.versions.get(call.connection.upstream) ?? [];
  const [spoken, evidence] = declared.length > 0 ? [declared, 'its card says'] : [answered, 'earlier calls show'];
  const speaks = `${evidence} that it speaks ${spoken.join(' and ')}`;
  if (refused) {
    const asked =
      statedVersion === undefined
        ? 'sent no A2A-Version, which means 0.3'
        : `asked for A2A-Version ${quote(requestHeader(seen, 'a2a-version') ?? majorMinor(statedVersion))}`;
    return `The client ${asked}, and the agent refused: ${spoken.length > 0 ? speaks : quote(record.error?.message)}.`;
  }
  const client = `The client speaks A2A ${version} (${facts.rpcMethod ?? clip(call.opening?.http?.path ?? '')}), which the agent does not know (${record.error?.code ?? ''})`;
  const [other] = spoken;
  if (other !== undefined && ![...spoken, ...answered].map(family).includes(family(version))) {
    return `${client}: ${speaks}, and expects ${nameIn(other, facts) ?? 'no such call'}.`;
  }
  if (version === '1.0' && statedVersion === undefined && facts.transport === 'jsonrpc') {
    return `${client}: without A2A-Version, an agent takes a call for 0.3 and expects ${operation.v03 ?? ''}.`;
  }
  // Every agent has the plain send, while any other method may be optional, and a 404 may be a wrong base path.
  const basic = operation === OPERATIONS.send || (operation.sends && facts.transport === 'jsonrpc');
  if (other !== undefined || !basic || facts.transport === 'rest') return undefined;
  const likely = version === '1.0' || version === '0.1' ? '0.3' : '1.0';
  return `${client}: it probably speaks ${likely}, and expects ${nameIn(likely, facts) ?? ''}.`;
}

/** The interfaces of the card that this call's path belongs to. */
function interfacesCalled({ facts: { agent, transport }, call }: A2aSeen) {
  return (agent ? interfacesOf(agent.card) : []).filter(({ url, protocolBinding }) => {
    if ((protocolBinding === BINDINGS.grpc) !== (transport === 'grpc')) return false;
    const path = parseEndpoint(url)?.path;
    return transport === 'grpc' || (path !== undefined && `${call.path}/`.startsWith(`${path}/`));
  });
}

/** What the call needs that the card does not declare, and the error that the agent then owes. */
function undeclared(seen: A2aSeen): [need: string, reason: string] | undefined {
  const { facts } = seen;
  const { operation, statedVersion, agent } = facts;
  const { streaming, pushNotifications, extendedAgentCard, extensions } = agent?.card.capabilities ?? {};
  if (operation.streams && streaming !== true) return ['does not declare streaming', 'UNSUPPORTED_OPERATION'];
  if (pushNotifications !== true && (operation.name.includes('Config') || pushConfigOf(facts))) {
    return ['does not declare pushNotifications', 'PUSH_NOTIFICATION_NOT_SUPPORTED'];
  }
  if (operation === OPERATIONS.extendedCard && extendedAgentCard !== true) {
    return ['does not declare an extended card', 'UNSUPPORTED_OPERATION'];
  }
  const asked = seen.call.request.headers;
  const missing = objectsIn(extensions).find(
    ({ required, uri }) =>
      required === true &&
      !asked.some(([name, value]) => /a2a-extensions$/i.test(name) && value.includes(asString(uri) ?? '')),
  );
  if (missing && operation.sends)
    return [
      `requires the extension ${quote(missing.uri)}, which the call did not ask for`,
      'EXTENSION_SUPPORT_REQUIRED',
    ];
  // An agent that also serves 0.3 leaves that out of the card it gives to 1.0 clients.
  const version = statedVersion === '1.0' && agent?.version === '1.0' ? undefined : majorMinor(statedVersion);
  if (version === undefined || version === '0.3' || cardVersions(facts).includes(version)) return undefined;
  return [`does not list version ${version}`, 'VERSION_NOT_SUPPORTED'];
}

export const VERSION_RULES = [
  {
    code: 'version-mismatch',
    severity: 'error',
    about:
      "The agent refused the client's version, or does not know its method. The finding says who speaks what, from the card or from earlier calls.",
    hint: "Bring both sides to one version, or switch on the newer SDK's 0.3 compatibility. A 1.0 client must send the header A2A-Version: 1.0.",
    on: failures(OFFICIAL),
    check: versionMismatch,
  },
  {
    code: 'version-shape',
    severity: 'warning',
    about:
      'A message of one version has the fields or values of another. It is `info` where readers only skip the field.',
    hint: 'Change the JSON along with the method: 1.0 has ROLE_USER, TASK_STATE_… and no kind; 0.3 JSON-RPC has user, lower-case states and kind.',
    on: messages(),
    check: schemaCheck(['dialect'], ({ facts }) => `of an A2A ${facts.version} call has another version's shape`),
  },
  {
    code: 'version-header',
    severity: 'warning',
    about: 'A 1.0 call has no `A2A-Version`, or the value is not `Major.Minor`, or it contradicts the method.',
    hint: 'Send A2A-Version: 1.0 as a header with 1.0 calls, and nothing or 0.3 with older ones. Check that no proxy strips it.',
    on: requests(OFFICIAL),
    check: (seen) => {
      const { statedVersion, version, operation, rpcMethod, transport } = seen.facts;
      if (statedVersion === version || version === 'informal' || transport === 'http') return undefined;
      const call = `${rpcMethod ?? operation.name} is a call of A2A ${version}`;
      if (statedVersion === undefined)
        return version === '1.0' ? `${call}, but has no A2A-Version, so the agent must take it for 0.3.` : undefined;
      const stated = quote(requestHeader(seen, 'a2a-version') ?? majorMinor(statedVersion));
      if (!/^\d+\.\d+$/.test(statedVersion)) return `A2A-Version is ${stated}, not Major.Minor.`;
      return statedVersion.charAt(0) === version.charAt(0) ? undefined : `${call}, but its A2A-Version is ${stated}.`;
    },
  },
  {
    code: 'method-unknown',
    severity: 'info',
    about: 'A call looks like A2A, but no version has its method or route. An extension may define it.',
    hint: 'Check the spelling: 1.0 has SendMessage and /message:send, 0.3 has message/send and /v1/message:send.',
    on: requests(),
    check: ({ facts, record }) => {
      if (facts.operation !== UNNAMED_OPERATIONS.unknown || record.unreadable !== undefined) return undefined;
      return `No version of A2A has ${quote(facts.rpcMethod ?? record.http?.path)}.`;
    },
  },
  {
    code: 'binding-mismatch',
    severity: 'warning',
    about:
      'A call failed at an address for which the card names another binding, or it lacks the `tenant` of its interface.',
    hint: "Make the card's interfaces say what is served at each URL, and let the client follow them, tenant included.",
    on: answers(OFFICIAL),
    check: (seen) => {
      const { facts, record, call } = seen;
      const { transport, agent } = facts;
      if (!agent || transport === 'http' || record.type !== 'response') return undefined;
      if (!record.error && !interfacesOf(agent.card).some(({ tenant }) => tenant)) return undefined;
      const called = interfacesCalled(seen);
      const fitting = called.filter(({ protocolBinding }) => protocolBinding === BINDINGS[transport]);
      const [named] = called;
      if (named && fitting.length === 0 && record.error && !record.ended) {
        return `The client spoke ${BINDINGS[transport]} to ${quote(named.url)}, for which the card names ${quote(named.protocolBinding)}.`;
      }
      const sent = facts.options?.tenant;
      const segments: unknown[] = call.path.split('/').map((segment) => unescape(segment));
      const carried = fitting.some(({ tenant }) => !tenant || tenant === sent || segments.includes(tenant));
      if (fitting.length === 0 || carried || facts.version !== '1.0' || call.opening?.unreadable) return undefined;
      return `The card's interface has the tenant ${quote(fitting[0]?.tenant)}, and the request has ${quote(sent)}.`;
    },
  },
  {
    code: 'capability-undeclared',
    severity: 'warning',
    about:
      'An agent accepted a call that its card rules out: streaming, push notifications, the extended card, a version, or a send without a required extension.',
    hint: 'Declare it in the card, or refuse such calls. Clients choose what to call by the card.',
    on: answers(OFFICIAL),
    check: (seen) => {
      const { agent, version } = seen.facts;
      const found =
        agent && version !== 'informal' && version !== '0.1' && accepts(seen) ? undeclared(seen) : undefined;
      return found && `The agent's card ${found[0]}, yet it accepted the call rather than answer ${found[1]}.`;
    },
  },
] satisfies A2aRule[];
