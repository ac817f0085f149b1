'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { quote } from '../../../collector/filter/index.ts';
import type { FindingGroup, FindingGroups } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { and } from '../../model/filters.ts';
import { formatCount, formatMoment, shortName } from '../../model/format.ts';
import { useParam } from '../../model/use-params.ts';
import { useResource } from '../../model/use-resource.ts';
import { FilterBar, useFilter } from '../list/filter-bar.tsx';
import { SEVERITY_TONES, TONES } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';
import { Callout, Notice, Pending } from '../ui/notice.tsx';

const HEADINGS = { error: 'Errors', warning: 'Warnings', info: 'Notes' };

export function FindingsView(): ReactNode {
  const filter = useFilter();
  const { value, error } = useResource<FindingGroups>(withQuery('findings', { filter }), 2000);
  const groups = value?.groups;
  return (
    <>
      <FilterBar />
      {!groups && <Pending error={error} />}
      {groups?.length === 0 && (
        <Notice title="No findings">
          No rule has found a fault in {filter === '' ? 'this capture' : 'the traffic that matches'}.
        </Notice>
      )}
      {groups && groups.length > 0 && (
        <div className="flex-1 overflow-auto bg-raised">
          <div className="mx-auto max-w-5xl space-y-6 p-6">
            {value.partial && (
              <Callout>
                There are too many to count at once, so these are the newest. A filter reaches further back.
              </Callout>
            )}
            {Object.entries(HEADINGS).map(([severity, heading]) => {
              const own = groups.filter(({ finding }) => finding.severity === severity);
              return (
                own.length > 0 && (
                  <section key={severity}>
                    <h2 className="caption mb-2">
                      {heading} · {own.length}
                    </h2>
                    <ul className="divide-y overflow-hidden rounded-lg border bg-page">
                      {own.map((group) => (
                        <Group key={group.finding.code} group={group} filter={filter} />
                      ))}
                    </ul>
                  </section>
                )
              );
            })}
          </div>
        </div>
      )}
    </>
  );
}

function reveal(element: HTMLElement | null): void {
  element?.focus();
}

function Group({ group, filter }: { group: FindingGroup; filter: string }): ReactNode {
  const { finding, others, intents, agents, first, last } = group;
  const wanted = useParam('code') === finding.code;
  const href = withQuery('/', {
    filter: and(filter, `finding:${quote(finding.code)}`),
    list: intents === 0 ? 'exchanges' : undefined,
  });
  return (
    <li>
      <Link
        href={href}
        prefetch={false}
        ref={wanted ? reveal : undefined}
        data-test="finding-group"
        className={`flex gap-3 px-4 py-3 hover:bg-hover ${wanted ? 'bg-accent-wash' : ''}`}
      >
        <Icon name={finding.severity} className={`mt-0.5 size-4! ${TONES[SEVERITY_TONES[finding.severity]].text}`} />
        <div className="min-w-0 flex-1 wrap-anywhere">
          <div className="flex items-baseline gap-2 whitespace-nowrap">
            <h3 className="font-semibold">{finding.code}</h3>
            {agents.length > 0 && (
              <span className="truncate text-xs text-faint">seen at {agents.map(shortName).join(', ')}</span>
            )}
          </div>
          <p className="mt-0.5">{finding.message}</p>
          <p className="mt-1 text-xs text-faint">{finding.hint}</p>
        </div>
        <div className="w-44 shrink-0 text-right text-xs leading-5 text-faint tabular-nums">
          <p className="flex items-center justify-end gap-1 text-sm font-medium text-accent">
            {intents === 0 ? formatCount(others, 'time') : formatCount(intents, 'intent')}
            <Icon name="arrow" />
          </p>
          {intents > 0 && others > 0 && <p>and {formatCount(others, 'time')} outside intents</p>}
          <p>last {formatMoment(last)}</p>
          {first !== last && <p>first {formatMoment(first)}</p>}
        </div>
      </Link>
    </li>
  );
}
