import { type ReactNode, useMemo } from 'react';
import { quote } from '../../../collector/filter/index.ts';
import type { Chain } from '../../../collector/intents/chains/types.ts';
import type { IntentSummary } from '../../../collector/model/intent.ts';
import type { TrafficRecord } from '../../../collector/model/record.ts';
import { isActive } from '../../../collector/model/states.ts';
import type { Page } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { formatLatency, formatMoment, oneLine } from '../../model/format.ts';
import { useRecords } from '../../model/records-store.ts';
import { setParams, useParam } from '../../model/use-params.ts';
import { useResource } from '../../model/use-resource.ts';
import { DownloadButton } from '../list/download-button.tsx';
import { StoredDiff } from '../replay/diff-view.tsx';
import { ReplayButtons } from '../replay/replay-buttons.tsx';
import { ReplayRun, Verdict } from '../replay/replay-run.tsx';
import { Parties, StateBadge } from '../ui/badge.tsx';
import { CopyButton } from '../ui/button.tsx';
import { LongText } from '../ui/long-text.tsx';
import { Callout, Pending } from '../ui/notice.tsx';
import { Tabs } from '../ui/tabs.tsx';
import { ContextList } from './context-list.tsx';
import { Conversation } from './conversation.tsx';
import { FindingList, Gone, PanelHead } from './panel-head.tsx';
import { Timeline } from './timeline.tsx';
import { Waterfall } from './waterfall.tsx';

const REFRESH_MS = 1500;

export function IntentPanel({ intentKey }: { intentKey: number }): ReactNode {
  const { intent, records, loaded } = useRecords('intent', intentKey);
  if (!intent) return loaded ? <Gone what="intent" /> : <Pending />;
  const { error, findings, incomplete } = intent;
  const explained = findings.some(
    ({ severity, message }) => severity === 'error' || message.includes(error?.message ?? ''),
  );
  return (
    <>
      <Head intent={intent} />
      <FindingList findings={findings}>
        {error && !explained && (
          <Callout tone="bad">
            <b className="mr-1.5 font-semibold">{error.reason ?? intent.state}</b>
            <LongText text={error.message} length={300} />
          </Callout>
        )}
        {incomplete && (
          <Callout>Some of this intent’s traffic was dropped, cut or missed, so what is shown may not be all.</Callout>
        )}
      </FindingList>
      <Views intent={intent} records={records} />
    </>
  );
}

function Head({ intent }: { intent: IntentSummary }): ReactNode {
  const { intentKey, intentId, state, replayOf } = intent;
  return (
    <PanelHead
      title={
        <>
          <span className="flex" data-test="state">
            <StateBadge state={state} />
          </span>
          <Parties from={intent.from} to={intent.to} />
        </>
      }
      actions={
        <>
          {intent.protocol !== 'mcp' && <ReplayButtons intentKey={intentKey} />}
          <DownloadButton intent={intentKey} />
        </>
      }
    >
      <span className="font-medium text-soft">{oneLine(intent.method ?? '')}</span>
      <span>{[intent.protocol, intent.version, intent.transport].filter(Boolean).join(' ')}</span>
      <span title={intent.time}>{formatMoment(intent.time)}</span>
      {!isActive(state) && <span>{formatLatency(intent.durationMs)}</span>}
      {intent.source !== undefined && <span title="The source that captured it">on {intent.source}</span>}
      <span className="-my-0.5 flex min-w-32 flex-1 basis-0 items-center">
        <code title={intentId} data-test="intent-id" className="truncate font-mono">
          {oneLine(intentId)}
        </code>
        <CopyButton look="quiet" label="Copy the id" text={() => intentId} />
      </span>
      {replayOf !== undefined && (
        <button
          className="link"
          onClick={() => setParams({ filter: `intent:${quote(replayOf)} OR replay:${quote(replayOf)}` })}
        >
          a replay: list it with its original
        </button>
      )}
    </PanelHead>
  );
}

function Views({ intent, records }: { intent: IntentSummary; records: TrafficRecord[] }): ReactNode {
  const { value: chain, error } = useResource<Chain>(`intents/${intent.intentKey}/chain`, REFRESH_MS);
  const filter = intent.contextId === undefined ? undefined : `context:${quote(intent.contextId)}`;
  const context = useResource<Page<IntentSummary>>(filter && withQuery('intents', { filter }), REFRESH_MS).value;
  const replay = useParam('replay');
  const verdict = records.findLast(({ type }) => type === 'replay');
  const tools = useMemo(
    () => (chain?.nodes ?? []).filter((node) => node.parentKey === chain?.focusKey && node.intent.protocol === 'mcp'),
    [chain],
  );
  const several = (count = 0): number | undefined => (count > 1 ? count : undefined);
  return (
    <Tabs
      label="Views of the intent"
      param="tab"
      tabs={[
        { name: 'Timeline', content: <Timeline records={records} tools={tools} /> },
        { name: 'Conversation', content: <Conversation intent={intent} records={records} /> },
        {
          name: 'Chain',
          count: several(chain?.nodes.length),
          content: chain ? <Waterfall chain={chain} /> : <Pending error={error} />,
        },
        filter !== undefined && {
          name: 'Context',
          count: several(context?.rows.length),
          content: context ? <ContextList intent={intent} page={context} filter={filter} /> : <Pending />,
        },
        verdict?.diff !== undefined && {
          name: 'Diff',
          content: (
            <div className="space-y-3 p-4">
              <p>
                <Verdict same={verdict.same === true} differences={verdict.diff.length} />
              </p>
              {verdict.diff.length > 0 && <StoredDiff diff={verdict.diff} />}
            </div>
          ),
        },
        replay !== undefined && { name: 'Replay', content: <ReplayRun key={replay} id={replay} /> },
      ]}
    />
  );
}
