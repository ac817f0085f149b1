import type { ReactNode } from 'react';
import type { ListName } from '../../model/list-store.ts';
import { useStatus } from '../../model/status.ts';
import { setParams } from '../../model/use-params.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Command, Notice } from '../ui/notice.tsx';

export function EmptyList({ list, filter }: { list: ListName; filter: string }): ReactNode {
  const { cursor = 0, routes = [], db } = useStatus() ?? {};
  const showExchanges = list === 'intents' && (
    <Button onClick={() => setParams({ list: 'exchanges' })}>Look among single exchanges</Button>
  );

  if (filter !== '') {
    return (
      <Notice title={`No ${list} match`}>
        <p>New ones that do will appear here.</p>
        <div className="flex justify-center gap-2">
          <Button onClick={() => setParams({ filter: undefined, start: undefined, end: undefined })}>
            Clear the filter
          </Button>
          {showExchanges}
        </div>
      </Notice>
    );
  }
  if (cursor > 0 && showExchanges) {
    return (
      <Notice title="No intents yet">
        <p>Traffic was captured, but none of it delegated work to an agent.</p>
        {showExchanges}
      </Notice>
    );
  }
  if (routes.length === 0) {
    return (
      <Notice title="This capture is empty">
        <p>
          What is written to <code className="font-mono text-xs">{db}</code> appears here at once. With the same --db:
        </p>
        <Command>
          {
            'a2a-debugger tap 8080=localhost:9000   # in front of an agent\na2a-debugger import capture.har        # from a file'
          }
        </Command>
      </Notice>
    );
  }
  return (
    <Notice title="Waiting for traffic">
      <p>Point callers at the tap, in place of the agent.</p>
      <ul className="space-y-1 font-mono text-xs">
        {routes.map(({ listener, upstream }) => (
          <li key={listener} className="flex items-center justify-center gap-2">
            <b className="font-semibold text-ink">{listener}</b> <Icon name="arrow" /> {upstream}
          </li>
        ))}
      </ul>
      <p>To try it, ask for the agent’s card:</p>
      <Command>{`curl ${routes[0]?.listener ?? ''}/.well-known/agent-card.json`}</Command>
    </Notice>
  );
}
