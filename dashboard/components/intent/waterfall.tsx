import type { ReactNode } from 'react';
import type { Chain, ChainNode, EvidenceKind } from '../../../collector/intents/chains/types.ts';
import { isActive } from '../../../collector/model/states.ts';
import { formatDuration } from '../../../collector/model/units.ts';
import { formatCount, oneLine, shortName } from '../../model/format.ts';
import { openIntent } from '../../model/use-params.ts';
import { Badge, STATE_TONES, TONES } from '../ui/badge.tsx';
import { Facts } from '../ui/facts.tsx';
import { Callout, Notice } from '../ui/notice.tsx';

const COLUMNS = 'grid grid-cols-[minmax(0,46%)_minmax(0,1fr)] gap-x-3 px-4';
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const MAX_INDENT = 8;

const EVIDENCE: Record<EvidenceKind, string> = {
  traceparent: 'traceparent',
  reference: 'task reference',
  context: 'context',
  timing: 'timing',
};

/** The calls that one request led to, to scale. */
export function Waterfall({ chain }: { chain: Chain }): ReactNode {
  const { nodes, durationMs, focusKey, truncated } = chain;
  if (nodes.length === 1) {
    return (
      <Notice title="No other call is linked to this one">
        Calls are linked by a traceparent header, referenceTaskIds or a shared context, or when an agent’s outbound
        calls pass a tap while it works on this intent alone.
      </Notice>
    );
  }
  const focus = nodes.find(({ intent }) => intent.intentKey === focusKey);
  const sources = [focus?.intent, ...(focus?.alsoSeen ?? [])].map((intent) => intent?.source).filter(Boolean);
  return (
    <div data-test="waterfall">
      <div className={`${COLUMNS} sticky top-0 z-10 h-8 items-center border-b bg-page`}>
        <span className="caption">{formatCount(nodes.length, 'call')}</span>
        <span className="flex justify-between text-2xs text-faint tabular-nums">
          {[0, 0.5, 1].map((tick) => (
            <span key={tick}>{formatDuration(durationMs * tick)}</span>
          ))}
        </span>
      </div>
      {nodes.map((node) => (
        <Hop key={node.intent.intentKey} node={node} chain={chain} />
      ))}
      <div className="space-y-4 p-4">
        {truncated && <Callout>More calls are linked than one chain shows.</Callout>}
        <Facts
          title="The selected call"
          facts={[
            ...(focus?.evidence ?? []).map(({ kind, reason, guess }): [string, string] => [
              `${guess ? 'Guessed from' : 'Linked by'} ${EVIDENCE[kind]}`,
              reason,
            ]),
            ['Own time', focus && `${formatDuration(focus.ownMs)}, in which it waited for no linked call`],
            ['Seen by', sources.length > 0 && sources.join(', ')],
          ]}
        />
      </div>
    </div>
  );
}

function Hop({ node, chain }: { node: ChainNode; chain: Chain }): ReactNode {
  const { intent, depth, evidence, guess, offsetMs, durationMs, failedForCaller } = node;
  const state = failedForCaller ? 'failed' : intent.state;
  const key = intent.intentKey;
  const [start = 0, length = 0] = [offsetMs, durationMs].map((ms) => (100 * ms) / (chain.durationMs || 1));
  const [link] = evidence;
  const { fill, text } = TONES[STATE_TONES[state]];
  return (
    <button
      data-test="hop"
      aria-current={key === chain.focusKey}
      className={`${COLUMNS} h-12 w-full border-b text-left text-xs whitespace-nowrap hover:bg-raised aria-[current=true]:bg-accent-wash`}
      onClick={() => openIntent(key)}
    >
      <span className="flex min-w-0" style={{ paddingLeft: `${Math.min(Math.max(depth - 1, 0), MAX_INDENT)}rem` }}>
        {depth > 0 && (
          <span
            className={`mr-1.5 ml-0.5 h-4 w-2 shrink-0 rounded-bl border-b border-l border-faint ${guess ? 'border-dashed' : ''}`}
          />
        )}
        <span className="min-w-0 flex-1 self-center">
          <span className="flex h-5 items-center gap-1.5">
            <b className="truncate text-sm font-medium" title={`${intent.from ?? ''} → ${intent.to ?? ''}`}>
              {shortName(intent.to)}
            </b>
            {intent.protocol === 'mcp' && <span className="text-2xs text-accent">MCP</span>}
            {link && (
              <span className="ml-auto flex shrink-0">
                <Badge tone={guess ? 'warn' : 'plain'} title={evidence.map(({ reason }) => reason).join('\n')}>
                  {guess ? `guess: ${EVIDENCE[link.kind]}` : EVIDENCE[link.kind]}
                </Badge>
              </span>
            )}
          </span>
          <span className="block truncate text-faint">{oneLine(intent.preview ?? intent.method ?? '')}</span>
        </span>
      </span>
      <span className="relative">
        {TICKS.map((tick) => (
          <span key={tick} className="absolute inset-y-0 w-px bg-line" style={{ left: `${100 * tick}%` }} />
        ))}
        <span
          className={`absolute top-2.5 h-2.5 min-w-0.5 rounded-sm ${fill} ${guess ? 'opacity-50' : 'opacity-85'}`}
          style={{ left: `${start}%`, width: `${length}%` }}
        />
        <span
          className="absolute top-6 flex gap-1.5 text-2xs text-soft tabular-nums"
          style={start > 50 ? { right: `${Math.max(0, 100 - start - length)}%` } : { left: `${start}%` }}
        >
          {!isActive(intent.state) && formatDuration(durationMs)}
          {state !== 'completed' && (
            <b className={`font-semibold ${text}`}>
              {key === chain.firstFailureKey ? `${state} first` : state}
              {failedForCaller && ' for its caller'}
            </b>
          )}
          {key === chain.slowestKey && <b className="font-semibold text-warn">slowest</b>}
        </span>
      </span>
    </button>
  );
}
