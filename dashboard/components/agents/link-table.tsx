import Link from 'next/link';
import type { ReactNode } from 'react';
import { quote } from '../../../collector/filter/index.ts';
import type { AgentLink } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { and } from '../../model/filters.ts';
import { formatCount, formatLatency, formatRate, formatShare, shortName } from '../../model/format.ts';
import { useFilter } from '../list/filter-bar.tsx';
import { Parties } from '../ui/badge.tsx';

export function LinkTable({ links, periodMs }: { links: AgentLink[]; periodMs: number }): ReactNode {
  const filter = useFilter();
  const intentsOf = ({ from, to }: AgentLink, more = ''): string =>
    withQuery('/', { filter: and(filter, `from:${quote(from)} to:${quote(to)}${more}`) });
  return (
    <table className="w-full table-fixed text-xs whitespace-nowrap tabular-nums" data-test="links">
      <thead className="caption sticky top-0 bg-page shadow-[0_1px_0] shadow-line">
        <tr className="h-8 *:px-4 *:font-medium">
          <th className="text-left">From → to</th>
          {['Intents', 'Rate', 'Failed', 'p50', 'p95', 'p99'].map((name) => (
            <th key={name} className="w-[8.5%] pl-0! text-right">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {links.map((link) => (
          <tr key={`${link.from} ${link.to}`} className="h-8 border-b text-right *:pr-4 hover:bg-raised">
            <td className="pl-4 text-left text-sm">
              <Link href={intentsOf(link)} prefetch={false} className="flex items-baseline gap-2 hover:underline">
                <Parties from={link.from} to={link.to} />
                {link.callers && (
                  <span className="min-w-0 flex-1 truncate text-xs text-faint">
                    probably from {link.callers.map(shortName).join(', ')}
                  </span>
                )}
              </Link>
            </td>
            <td>{formatCount(link.count)}</td>
            <td>{formatRate(link.count, periodMs)}</td>
            <td className="text-faint">
              {link.errors === 0 ? (
                '0%'
              ) : (
                <Link
                  href={intentsOf(link, ' state:failed,rejected')}
                  prefetch={false}
                  title={formatCount(link.errors, 'intent')}
                  className="font-medium text-bad hover:underline"
                >
                  {formatShare(link.errors, link.count)}
                </Link>
              )}
            </td>
            {[link.p50, link.p95, link.p99].map((ms, index) => (
              <td key={index}>{formatLatency(ms)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
