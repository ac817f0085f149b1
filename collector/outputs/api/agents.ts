import { isIP } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { parseFilter, quote } from '../../filter/index.ts';
import type { ChainNode } from '../../intents/chains/types.ts';
import { asString, isObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { chainOf } from '../store/chain-lookup.ts';
import type { StoreReader } from '../store/reader.ts';
import type { SiteSettings } from './dashboard.ts';
import { periodOf, visitSamples } from './figures.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import { Tally, totalsOf } from './tally.ts';
import type { Agent, AgentLink, AgentMap, Sighting } from './types.ts';

const MAX_LINKS = 300;
const RECENT_SIGHTINGS = 300;
const SIGHTINGS_BUDGET_MS = 100;
const CHAINS_PER_LINK = 4;
/** The busiest links come first; those that this leaves no time for keep their address. */
const CALLERS_BUDGET_MS = 1000;
/** A name from traffic can be longer than any filter. */
const LONGEST_NAME = 1000;
const UNKNOWN = 'unknown';

/** Both are records that the agent itself wrote. */
const SIGNS = {
  card: 'type:response method:GetAgentCard,GetExtendedAgentCard status:200',
  heartbeat: 'type:request method:Register',
};

function entry<Value>(map: Map<string, Value>, name: string, create: () => Value): Value {
  let value = map.get(name);
  if (value === undefined) map.set(name, (value = create()));
  return value;
}

export async function agentMapOf(reader: StoreReader, parameters: Parameters, site: SiteSettings): Promise<AgentMap> {
  const filter = filterOf(parameters);
  const byCallee = new Map<string, Map<string, Tally>>();
  const period = await visitSamples(reader, filter, periodOf(reader, parameters, site), (sample) => {
    const [, state, durationMs, from, to] = sample;
    const byCaller = entry(byCallee, to ?? UNKNOWN, () => new Map<string, Tally>());
    entry(byCaller, from ?? UNKNOWN, () => new Tally()).add(state, durationMs);
  });
  const all = [...byCallee].flatMap(([to, byCaller]) =>
    Array.from(byCaller, ([from, tally]): AgentLink => ({ from, to, ...totalsOf([tally]) })),
  );
  const links = all.toSorted((a, b) => b.count - a.count).slice(0, MAX_LINKS);
  const deadline = performance.now() + CALLERS_BUDGET_MS;
  for (const link of links) {
    if (performance.now() > deadline) break;
    link.callers = callersOf(reader, link);
    await setImmediate();
  }
  const names = new Set(links.flatMap(({ from, to, callers = [] }) => [from, to, ...callers]));

  // An agent that only registers, or only serves its card, is worth showing too.
  for (const sign of Object.values(SIGNS)) {
    const { items } = reader.records({
      filter: both(filter, sign),
      limit: RECENT_SIGHTINGS,
      budgetMs: SIGHTINGS_BUDGET_MS,
    });
    for (const { record } of items) names.add(nameOf(record));
  }

  const agents: Agent[] = [];
  for (const name of [...names].sort((a, b) => a.localeCompare(b))) {
    const quoted = quote(name.slice(0, LONGEST_NAME));
    const card = newest(reader, `${SIGNS.card} (from:${quoted} OR payload.name:${quoted})`);
    const heartbeat = newest(reader, `${SIGNS.heartbeat} from:${quoted}`);
    agents.push({
      name,
      received: totalsOf([...(byCallee.get(name)?.values() ?? [])]),
      sent: all.reduce((sum, link) => sum + (link.from === name ? link.count : 0), 0),
      card: card && { ...sighting(card), content: card.payload },
      heartbeat: heartbeat && sighting(heartbeat),
    });
    await setImmediate();
  }
  links.sort((a, b) => a.from.localeCompare(b.from) || a.to.localeCompare(b.to));
  return { ...period, agents, links, omitted: all.length - links.length };
}

/** A first card is served before the tap knows the agent by the name in it. */
function nameOf({ protocol, payload, from }: TrafficRecord): string {
  return (protocol === 'a2a' && isObject(payload) ? asString(payload.name) : undefined) ?? from ?? UNKNOWN;
}

/** A2A does not say who calls, and behind a sidecar every caller is loopback. A chain knows which agent it was. */
function callersOf(reader: StoreReader, { from, to }: AgentLink): string[] | undefined {
  if (isIP(from.replace(/^\[|\]$/g, '')) === 0) return undefined;
  const ended = `from:${quote(from)} to:${quote(to.slice(0, LONGEST_NAME))} -has:replay -state:submitted,working`;
  const callers = new Set<string>();
  for (const { intentKey } of reader.intents({ filter: parseFilter(ended), limit: CHAINS_PER_LINK }).items) {
    const { nodes = [], focusKey } = chainOf(reader, intentKey) ?? {};
    const nodeOf = (key?: number): ChainNode | undefined => nodes.find(({ intent }) => intent.intentKey === key);
    const node = nodeOf(focusKey);
    const caller = nodeOf(node?.parentKey)?.intent.to;
    // A reference or a shared context says what came before a call, and not who made it.
    const called = node?.evidence.some(({ kind }) => kind === 'traceparent' || kind === 'timing');
    if (caller === undefined || !called) return undefined;
    callers.add(caller);
  }
  return callers.size > 0 ? [...callers].sort() : undefined;
}

function newest(reader: StoreReader, filter: string): TrafficRecord | undefined {
  return reader.records({ filter: parseFilter(filter), limit: 1 }).items[0]?.record;
}

function sighting({ exchange, id, time }: TrafficRecord): Sighting {
  return { exchange: exchange ?? id, time };
}
