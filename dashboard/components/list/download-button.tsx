import { type ReactNode, useState } from 'react';
import { download, type Query, withQuery } from '../../model/api.ts';
import type { ListName } from '../../model/list-store.ts';
import { ActionButton, Button } from '../ui/button.tsx';
import { Dialog } from '../ui/dialog.tsx';

const FORMATS = {
  jsonl: ['JSON lines', 'Everything but credentials. "a2a-debugger import" opens it elsewhere.'],
  har: ['HAR', 'The HTTP calls, for a browser’s network panel or another proxy.'],
};

type Selection = { list: ListName; filter: string } | { intent: number };

function describe(selection: Selection): string {
  if ('intent' in selection) return 'This intent, with all its calls.';
  return selection.filter === ''
    ? `All stored ${selection.list}.`
    : `The ${selection.list} that match ${selection.filter}`;
}

export function DownloadButton(selection: Selection): ReactNode {
  const [asking, setAsking] = useState(false);
  const name = 'intent' in selection ? `intent-${selection.intent}` : selection.list;

  async function saveAs(format: string): Promise<void> {
    await download(withQuery('export', { ...(selection as Query), format }), `${name}.${format}`);
    setAsking(false);
  }

  return (
    <>
      <Button
        icon="download"
        data-test={'intent' in selection ? 'download-intent' : 'download'}
        label={'intent' in selection ? 'Download this intent' : 'Download the selection'}
        onClick={() => setAsking(true)}
      />
      {asking && (
        <Dialog title="Download" onClose={() => setAsking(false)}>
          <p className="wrap-anywhere">{describe(selection)}</p>
          <p className="mt-1 text-xs text-faint">The file holds decrypted payloads.</p>
          {Object.entries(FORMATS).map(([format, [title, use]]) => (
            <div key={format} className="mt-3 flex items-center justify-between gap-4 rounded-lg border p-3">
              <p className="text-xs text-soft">{use}</p>
              <ActionButton icon="download" data-test={`download-${format}`} action={() => saveAs(format)}>
                {title}
              </ActionButton>
            </div>
          ))}
        </Dialog>
      )}
    </>
  );
}
