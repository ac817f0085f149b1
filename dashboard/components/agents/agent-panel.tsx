import Link from 'next/link';
import type { ReactNode } from 'react';
import { quote } from '../../../collector/filter/index.ts';
import { asString, isObject, type JsonObject } from '../../../collector/model/json.ts';
import type { Agent, Sighting } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { formatCount, formatLatency, formatMoment, formatRate, formatShare, shortName } from '../../model/format.ts';
import { setParams } from '../../model/use-params.ts';
import { JsonTree } from '../record/json-tree.tsx';
import { Badge } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Facts } from '../ui/facts.tsx';
import { LongText } from '../ui/long-text.tsx';

const MAX_LISTED = 100;

/** A card is whatever an agent served, so no field of it is trusted to have its type. */
function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value.slice(0, MAX_LISTED) : [];
}

function cardOf({ card }: Agent): JsonObject {
  return isObject(card?.content) ? card.content : {};
}

export function AgentList({ agents }: { agents: Agent[] }): ReactNode {
  return (
    <>
      <h2 className="caption flex h-8 items-center border-b px-4">{formatCount(agents.length, 'agent')}</h2>
      {agents
        .toSorted((a, b) => shortName(a.name).localeCompare(shortName(b.name)))
        .map((agent) => (
          <button
            key={agent.name}
            className="block w-full border-b px-4 py-2 text-left hover:bg-raised"
            onClick={() => setParams({ agent: agent.name })}
          >
            <span className="block truncate font-medium">{shortName(agent.name)}</span>
            <span className="block truncate text-xs text-faint">
              {asString(cardOf(agent).description) ??
                (agent.heartbeat
                  ? `Last heartbeat ${formatMoment(agent.heartbeat.time)}`
                  : `${formatCount(agent.received.count)} received, ${formatCount(agent.sent)} sent`)}
            </span>
          </button>
        ))}
    </>
  );
}

function SeenAt({ seen, what }: { seen?: Sighting; what: string }): ReactNode {
  if (!seen) return <span className="text-faint">none seen</span>;
  return (
    <Link
      href={withQuery('/', { list: 'exchanges', exchange: seen.exchange })}
      title={seen.time}
      data-test={what}
      className="link"
    >
      {formatMoment(seen.time)}
    </Link>
  );
}

export function AgentDetails({ agent, periodMs }: { agent: Agent; periodMs: number }): ReactNode {
  const { name, received, sent } = agent;
  const card = cardOf(agent);
  const skills = listOf(card.skills).filter(isObject);
  const capabilities = Object.entries(isObject(card.capabilities) ? card.capabilities : {}).filter(
    ([, on]) => on === true,
  );
  const interfaces = listOf(card.supportedInterfaces).filter(isObject);
  const intents = (field: string, count: number): ReactNode => (
    <Link href={withQuery('/', { filter: `${field}:${quote(name)}` })} className="link">
      {formatCount(count, 'intent')} · {formatRate(count, periodMs)}
    </Link>
  );
  return (
    <div className="space-y-4 p-4 pt-2.5 wrap-anywhere">
      <div>
        <div className="flex items-start justify-between gap-2">
          <h2 className="min-w-0 pt-0.5 text-[15px] font-semibold">{shortName(name)}</h2>
          <Button
            look="quiet"
            icon="close"
            label="Show all agents"
            className="-mr-1.5"
            onClick={() => setParams({ agent: undefined })}
          />
        </div>
        {shortName(name) !== name && <p className="font-mono text-xs text-faint">{name}</p>}
        <p className="mt-1 text-soft empty:hidden">
          <LongText text={asString(card.description) ?? ''} length={500} />
        </p>
      </div>
      <Facts
        title="Traffic"
        facts={[
          ['Received', received.count > 0 && intents('to', received.count)],
          [
            'Failed',
            received.count > 0 && `${formatCount(received.errors)} · ${formatShare(received.errors, received.count)}`,
          ],
          [
            'p50, p95, p99',
            received.p50 !== undefined && [received.p50, received.p95, received.p99].map(formatLatency).join(', '),
          ],
          ['Sent', sent > 0 && intents('from', sent)],
          ['Last heartbeat', <SeenAt what="heartbeat" seen={agent.heartbeat} />],
          ['Last card', <SeenAt what="card" seen={agent.card} />],
        ]}
      />
      <Facts
        title="Agent Card"
        facts={[
          ['Version', asString(card.version)],
          ['Capabilities', capabilities.length > 0 && capabilities.map(([capability]) => capability).join(', ')],
          ...interfaces.map((entry): [string, ReactNode] => [
            `${asString(entry.protocolBinding) ?? ''} ${asString(entry.protocolVersion) ?? ''}`,
            asString(entry.url),
          ]),
        ]}
      />
      {skills.length > 0 && (
        <section className="space-y-2">
          <h3 className="caption">Skills</h3>
          {skills.map((skill, index) => (
            <div key={index} className="rounded-lg border p-2.5 text-xs">
              <h4 className="font-medium">{asString(skill.name) ?? asString(skill.id) ?? 'Unnamed'}</h4>
              <p className="text-soft">{asString(skill.description)}</p>
              <p className="mt-1.5 flex flex-wrap gap-1 empty:hidden">
                {listOf(skill.tags).map((tag, at) => (
                  <Badge key={at}>{asString(tag)}</Badge>
                ))}
              </p>
            </div>
          ))}
        </section>
      )}
      {agent.card && (
        <details>
          <summary className="caption mb-1.5">The whole card</summary>
          <JsonTree value={agent.card.content} />
        </details>
      )}
    </div>
  );
}
