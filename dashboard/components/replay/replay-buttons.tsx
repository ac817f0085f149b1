import { type ReactNode, useState } from 'react';
import { get } from '../../model/api.ts';
import { useStatus } from '../../model/status.ts';
import { useKeys } from '../../model/use-keys.ts';
import { Button, CopyButton } from '../ui/button.tsx';
import { ReplayDialog } from './replay-dialog.tsx';

export function ReplayButtons({ intentKey }: { intentKey: number }): ReactNode {
  const [asking, setAsking] = useState<'replay' | 'edit'>();
  const readOnly = useStatus()?.readOnly;
  const off = readOnly ? { disabled: true, title: 'The collector runs with --read-only' } : {};
  const curl = async (): Promise<string> => (await get<{ command: string }>(`replays/curl/${intentKey}`)).command;
  useKeys(readOnly ? {} : { r: () => setAsking('replay'), e: () => setAsking('edit') });
  return (
    <>
      <Button icon="replay" data-test="replay" {...off} onClick={() => setAsking('replay')}>
        Replay
      </Button>
      <Button icon="edit" label="Edit and replay" data-test="edit" {...off} onClick={() => setAsking('edit')}>
        Edit
      </Button>
      <CopyButton icon="terminal" label="Copy as curl" data-test="curl" text={curl}>
        curl
      </CopyButton>
      {asking && (
        <ReplayDialog intentKey={intentKey} editing={asking === 'edit'} onClose={() => setAsking(undefined)} />
      )}
    </>
  );
}
