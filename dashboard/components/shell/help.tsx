import { Fragment, type ReactNode } from 'react';
import { FIELDS } from '../../../collector/filter/index.ts';
import { Dialog } from '../ui/dialog.tsx';

const SHORTCUTS = {
  '/': 'Filter',
  'j k': 'Older, newer row',
  '] [': 'Next, previous message',
  g: 'Go to the live end',
  p: 'Pause or follow',
  x: 'Intents or exchanges',
  'r e': 'Replay, edit and replay',
  Esc: 'Close the details',
  '1 2 3': 'Switch view',
  t: 'Light or dark',
};

export function Help({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog wide title="Keys and filters" onClose={onClose}>
      <dl tabIndex={0} className="grid grid-cols-[5rem_1fr_5rem_1fr] items-center gap-y-2 text-xs">
        {Object.entries(SHORTCUTS).map(([keys, use]) => (
          <Fragment key={keys}>
            <dt className="flex gap-1">
              {keys.split(' ').map((key) => (
                <kbd key={key} className="min-w-5 rounded border border-b-2 bg-raised px-1 text-center font-mono">
                  {key}
                </kbd>
              ))}
            </dt>
            <dd>{use}</dd>
          </Fragment>
        ))}
      </dl>
      <p className="mt-5 mb-3 border-t pt-4 text-xs text-soft">
        Terms in a row must all hold. Join others with OR, group them in brackets, and put a minus before one to exclude
        it. A bare word or a "quoted phrase" is looked for in texts, payloads and ids.
      </p>
      <dl className="grid grid-cols-[16rem_1fr] gap-x-4 gap-y-1.5 text-xs">
        {FIELDS.map(({ name, example, help }) => (
          <Fragment key={name}>
            <dt className="truncate font-mono">{example}</dt>
            <dd className="text-soft">{help}</dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
