import { type ReactNode, useState } from 'react';
import type { ReplayStatus } from '../../../collector/outputs/api/replay-types.ts';
import { post } from '../../model/api.ts';
import { formatCount } from '../../model/format.ts';
import { openIntent } from '../../model/use-params.ts';
import { useResource } from '../../model/use-resource.ts';
import { Badge, StateBadge } from '../ui/badge.tsx';
import { ActionButton, Button } from '../ui/button.tsx';
import { Callout, Pending } from '../ui/notice.tsx';
import { DiffView } from './diff-view.tsx';

const POLL_MS = 250;

export function Verdict({ same, differences }: { same: boolean; differences: number }): ReactNode {
  return (
    <b data-test="verdict" className={`font-semibold whitespace-nowrap ${same ? 'text-good' : 'text-warn'}`}>
      {same ? 'Same as the original' : `${formatCount(differences, 'difference')} from the original`}
    </b>
  );
}

/** A replay that this dashboard started: its controls while it runs, and then its outcome. */
export function ReplayRun({ id }: { id: string }): ReactNode {
  const path = `replays/${encodeURIComponent(id)}`;
  const [ended, setEnded] = useState<ReplayStatus>();
  const { value, error } = useResource<ReplayStatus>(ended ? undefined : path, POLL_MS);
  if (value && !value.running) setEnded(value);
  const status = ended ?? value;
  if (!status) return <Pending error={error} />;
  const { running, state, target, actions, intentKey, result } = status;
  return (
    <div className="space-y-3 p-4" data-test="replay-run">
      <div role="status" className="flex items-center gap-2">
        {state ? <StateBadge state={state} /> : running && <Badge>sending</Badge>}
        {result && <Verdict same={result.same} differences={result.diff.length} />}
        <span className="mr-auto truncate text-xs text-faint">
          {running ? 'Running at' : 'Sent to'} {target}
        </span>
        {actions.map((action) => (
          <ActionButton key={action} data-test={`replay-${action}`} action={() => post(`${path}/${action}`)}>
            {action.charAt(0).toUpperCase() + action.slice(1)}
          </ActionButton>
        ))}
        {intentKey !== undefined && !running && (
          <Button icon="arrow" data-test="open-replay" onClick={() => openIntent(intentKey)}>
            Open the replay
          </Button>
        )}
      </div>
      {(status.error ?? error) !== undefined && <Callout tone="bad">{status.error ?? error}</Callout>}
      {result && <DiffView original={result.original} replayed={result.replayed} />}
      {result && (
        <p className="text-xs text-faint">Ids, times, nonces and chunk boundaries are left out of the comparison.</p>
      )}
    </div>
  );
}
