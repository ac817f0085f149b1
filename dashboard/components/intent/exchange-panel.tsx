import type { ReactNode } from 'react';
import type { ChainNode } from '../../../collector/intents/chains/types.ts';
import { formatMoment, oneLine } from '../../model/format.ts';
import { useRecords } from '../../model/records-store.ts';
import { openIntent } from '../../model/use-params.ts';
import { Badge, Parties } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Pending } from '../ui/notice.tsx';
import { FindingList, Gone, PanelHead } from './panel-head.tsx';
import { Timeline } from './timeline.tsx';

const NO_TOOLS: ChainNode[] = [];

export function ExchangePanel({ exchange }: { exchange: number }): ReactNode {
  const { records, loaded } = useRecords('exchange', exchange);
  const [first] = records;
  if (!first) return loaded ? <Gone what="exchange" /> : <Pending />;
  const intentKey = records.findLast((record) => record.intentKey !== undefined)?.intentKey;
  const findings = new Map(records.flatMap((record) => record.findings).map((finding) => [finding.code, finding]));
  return (
    <>
      <PanelHead
        title={
          <>
            <Badge>{first.protocol ?? first.type}</Badge>
            {(first.from ?? first.to) === undefined ? (
              `Record ${first.id}`
            ) : (
              <Parties from={first.from} to={first.to} />
            )}
          </>
        }
        actions={
          intentKey !== undefined && (
            <Button icon="arrow" onClick={() => openIntent(intentKey)}>
              Its intent
            </Button>
          )
        }
      >
        {first.http && (
          <span className="truncate font-mono text-soft">
            {oneLine(`${first.http.method ?? ''} ${first.http.path ?? ''}`)}
          </span>
        )}
        <span title={first.time}>{formatMoment(first.time)}</span>
        {intentKey === undefined && <span>part of no intent</span>}
      </PanelHead>
      <FindingList findings={[...findings.values()]} />
      <div className="flex min-h-0 flex-1 flex-col border-t">
        <Timeline records={records} tools={NO_TOOLS} />
      </div>
    </>
  );
}
