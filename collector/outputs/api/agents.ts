import { parseFilter, quote } from '../../filter/index.ts';
import type { TrafficRecord } from '../../model/record.ts';
import type { StoreReader } from '../store/reader.ts';
import { periodOf, type Sample, Tally, visitSamples } from './figures.ts';
import { both, filterOf, type Parameters } from './parameters.ts';
import type { Agent, AgentLink, AgentMap, Sighting } from './types.ts';

const MAX_LINKS = 300;
const RECENT_SIGHTINGS = 300;
const SIGHTINGS_BUDGET_MS = 100;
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

export function agentMapOf(reader: StoreReader, parameters: Parameters): AgentMap {
  const filter = filterOf(parameters);
  const received = new Map<string, Tally>();
  const pairs = new Map<string, Map<string, Tally>>();
  const newTally = (): Tally => new Tally();
  const period = visitSamples(reader, filter, periodOf(reader, parameters), (sample: Sample) => {
    const [from, to] = [sample[3] ?? UNKNOWN, sample[4] ?? UNKNOWN];
    entry(received, to, newTally).add(sample);
    entry(
      entry(pairs, from, () => new Map<string, Tally>()),
      to,
      newTally,
    ).add(sample);
  });
  const all = [...pairs].flatMap(([from, callees]) =>
    Array.from(callees, ([to, tally]): AgentLink => ({ from, to, ...tally.totals() })),
  );
  const links = all.toSorted((a, b) => b.count - a.count).slice(0, MAX_LINKS);
  const names = new Set(links.flatMap(({ from, to }) => [from, to]));

  // An agent that only registers, or only serves its card, is worth showing too.
  for (const sign of Object.values(SIGNS)) {
    const { items } = reader.records({
      filter: both(filter, sign),
      limit: RECENT_SIGHTINGS,
      budgetMs: SIGHTINGS_BUDGET_MS,
    });
    for (const { record } of items) names.add(record.from ?? UNKNOWN);
  }

  const agents = [...names].sort().map((name): Agent => {
    const [card, heartbeat] = [SIGNS.card, SIGNS.heartbeat].map((sign) =>
      newest(reader, `${sign} from:${quote(name)}`),
    );
    return {
      name,
      received: entry(received, name, newTally).totals(),
      sent: all.reduce((sum, link) => sum + (link.from === name ? link.count : 0), 0),
      card: card && { ...sighting(card), content: card.payload },
      heartbeat: heartbeat && sighting(heartbeat),
    };
  });
  links.sort((a, b) => a.from.localeCompare(b.from) || a.to.localeCompare(b.to));
  return { ...period, agents, links, omitted: all.length - links.length };
}

function newest(reader: StoreReader, filter: string): TrafficRecord | undefined {
  // A name from traffic can be longer than any filter.
  if (filter.length > 1000) return undefined;
  return reader.records({ filter: parseFilter(filter), limit: 1 }).items[0]?.record;
}

function sighting({ exchange, id, time }: TrafficRecord): Sighting {
  return { exchange: exchange ?? id, time };
}
