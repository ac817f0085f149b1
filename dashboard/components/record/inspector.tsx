import type { ReactNode } from 'react';
import type { TrafficRecord } from '../../../collector/model/record.ts';
import { formatSize } from '../../../collector/model/units.ts';
import { formatCount, formatLatency } from '../../model/format.ts';
import { labelOf } from '../../model/sequence.ts';
import { Facts } from '../ui/facts.tsx';
import { LongText } from '../ui/long-text.tsx';
import { Callout } from '../ui/notice.tsx';
import { type Tab, Tabs } from '../ui/tabs.tsx';
import { SearchableJson } from './json-tree.tsx';
import { RawBytes } from './raw-bytes.tsx';
import { Security, SignatureBadge } from './security.tsx';

const ENDINGS: Record<NonNullable<TrafficRecord['ended']>, string> = {
  'client-closed': 'The caller hung up before the answer was complete.',
  'server-closed': 'The agent closed the connection before its answer was complete.',
  'upstream-down': 'The tap could not reach the agent.',
  'capture-ended': 'The capture ended while this call was open.',
};

/** All that is known of one record. */
export function Inspector({ record }: { record: TrafficRecord }): ReactNode {
  const tab = (name: string, content: ReactNode): Tab => ({
    name,
    content: (
      <div key={record.id} className="space-y-4 px-4 py-3">
        {content}
      </div>
    ),
  });
  return (
    <Tabs
      label="The selected message"
      param="part"
      tabs={[
        tab('Payload', <Payload record={record} />),
        (record.identity ?? record.envelope) !== undefined && tab('Identity', <Security record={record} />),
        tab('Headers', <Headers record={record} />),
        tab('Raw', <RawBytes id={record.id} />),
      ]}
      aside={
        <p className="ml-auto flex min-w-0 items-center gap-2 text-xs whitespace-nowrap text-faint">
          <span className="truncate">{labelOf(record)}</span>
          {record.size !== undefined && <span>{formatSize(record.size)}</span>}
          {record.signature && <SignatureBadge status={record.signature} />}
        </p>
      }
    />
  );
}

function Payload({ record }: { record: TrafficRecord }): ReactNode {
  const { payload, error, unreadable, cut, masked, changed, dropped, ended } = record;
  const text = record.text ?? record.message ?? (record.type === 'finding' ? record.findings[0]?.message : undefined);
  const value = payload ?? record.diff;
  return (
    <>
      <div className="space-y-1.5 empty:hidden">
        {error && (
          <Callout tone="bad">
            <b className="font-semibold">
              {[error.reason, error.code].filter((part) => part !== undefined).join(' · ')}
            </b>{' '}
            <LongText text={error.message} length={1000} />
          </Callout>
        )}
        {ended && <Callout>{ENDINGS[ended]}</Callout>}
        {unreadable !== undefined && <Callout>The payload could not be read: {unreadable}</Callout>}
        {cut && <Callout>Only the start of this body was kept.</Callout>}
        {dropped !== undefined && (
          <Callout>The capture dropped {formatCount(dropped)} here. The traffic itself passed.</Callout>
        )}
        {masked && <Callout tone="plain">Any credentials in this payload are masked.</Callout>}
        {changed !== undefined && <Callout tone="plain">The tap changed this message: {changed}</Callout>}
      </div>
      {value !== undefined ? (
        <SearchableJson value={value} />
      ) : (
        <p className={`text-xs wrap-anywhere whitespace-pre-wrap ${text === undefined ? 'text-faint' : 'font-mono'}`}>
          <LongText text={text ?? 'No payload.'} />
        </p>
      )}
    </>
  );
}

function Headers({ record }: { record: TrafficRecord }): ReactNode {
  const { http } = record;
  return (
    <>
      <Facts
        title="General"
        facts={[
          ['Request', http?.method && `${http.method} ${http.path ?? ''}`],
          ['Status', record.status],
          ['Duration', record.durationMs !== undefined && formatLatency(record.durationMs)],
          ['Time', record.time],
          ['From', record.from],
          ['To', record.to],
          [
            'Protocol',
            [record.protocol, record.version, record.transport, http && `HTTP/${http.version}`]
              .filter(Boolean)
              .join(' · ') || undefined,
          ],
          ['Direction', record.direction],
          ['Caller’s address', record.client],
          ['Upstream', record.upstream],
          ['Source', record.source],
          ['Message id', record.messageId],
          ['Record', record.id],
        ]}
      />
      <Facts code title="Headers" facts={http?.headers ?? []} />
      <Facts code title="Trailers" facts={http?.trailers ?? []} />
    </>
  );
}
