import { type ReactNode, useEffect, useState } from 'react';
import { messageOf } from '../../../collector/model/errors.ts';
import type { ReplayPreview, ReplayRequest, ReplayStatus } from '../../../collector/outputs/api/replay-types.ts';
import { post } from '../../model/api.ts';
import { setParams } from '../../model/use-params.ts';
import { Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Callout, Pending } from '../ui/notice.tsx';
import { ReplayForm } from './replay-form.tsx';

const SETTLE_MS = 150;

interface ReplayDialogProps {
  intentKey: number;
  editing: boolean;
  onClose: () => void;
}

/** Every change is tried as a dry run, and only a request whose dry run is on the screen can be sent. */
export function ReplayDialog({ intentKey, editing, onClose }: ReplayDialogProps): ReactNode {
  const [request, setRequest] = useState<ReplayRequest>({ intentKey });
  const [plan, setPlan] = useState<{ request: ReplayRequest; preview: ReplayPreview }>();
  const [error, setError] = useState<string>();
  const [sending, setSending] = useState(false);

  useEffect(() => {
    let current = true;
    const timer = setTimeout(() => {
      post<ReplayPreview>('replays/plan', request).then(
        (preview) => current && setPlan({ request, preview }),
        (failure: unknown) => current && setError(messageOf(failure)),
      );
    }, SETTLE_MS);
    return () => {
      current = false;
      clearTimeout(timer);
    };
  }, [request]);

  async function send(): Promise<void> {
    setSending(true);
    try {
      const { id } = await post<ReplayStatus>('replays', request);
      setParams({ replay: id, tab: 'replay' });
      onClose();
    } catch (failure) {
      setError(messageOf(failure));
      setSending(false);
    }
  }

  function change(changes: Partial<ReplayRequest>): void {
    setError(undefined);
    setRequest({ ...request, ...changes });
  }

  const preview = plan?.preview;
  const refusal = error ?? preview?.refusal;
  return (
    <Dialog wide={editing} title={editing ? 'Edit and replay' : 'Replay'} onClose={onClose}>
      {!preview ? (
        <Pending error={error} />
      ) : (
        <div className="space-y-3" data-test="replay-dialog">
          <ReplayForm request={request} preview={preview} editing={editing} onChange={change} />
          {preview.notes.map((note) => (
            <Callout key={note} tone="plain">
              {note}
            </Callout>
          ))}
          {refusal === undefined ? (
            <Callout>
              The agent at <b className="font-semibold">{preview.target}</b> will really do this work again.
              <ol className="mt-1 font-mono text-soft">
                {preview.calls.map(({ method, url }, index) => (
                  <li key={index}>
                    {method} {url}
                  </li>
                ))}
              </ol>
            </Callout>
          ) : (
            <div role="alert" data-test="refusal" className="whitespace-pre-wrap">
              <Callout tone="bad">{refusal}</Callout>
            </div>
          )}
          <div className="flex justify-end gap-2 pt-1">
            <Button onClick={onClose}>Cancel</Button>
            <Button
              look="primary"
              icon="replay"
              data-test="send"
              disabled={sending || plan.request !== request || preview.refusal !== undefined}
              onClick={() => void send()}
            >
              {preview.target === undefined ? 'Send' : `Send to ${preview.target}`}
            </Button>
          </div>
        </div>
      )}
    </Dialog>
  );
}
