import { createContext, use, useEffect, useState } from 'react';
import type { Status, StatusMessage } from '../../collector/outputs/api/types.ts';
import { get } from './api.ts';
import { follow } from './live.ts';

export const StatusContext = createContext<Status | undefined>(undefined);

export function useStatus(): Status | undefined {
  return use(StatusContext);
}

export type Connection = 'connecting' | 'connected' | 'lost';

export function useStatusFeed(): { status?: Status; connection: Connection } {
  const [feed, setFeed] = useState<{ status?: Status; connection: Connection }>({ connection: 'connecting' });
  useEffect(() => {
    const onMessage = (status: StatusMessage): void => setFeed({ status, connection: 'connected' });
    const onLost = (): void => {
      setFeed(({ status }) => ({ status, connection: 'lost' }));
      // A refused WebSocket does not say why; a request does, and a wrong token then leads to the sign-in.
      get('status').catch(() => undefined);
    };
    return follow({ feed: 'status' }, { onMessage, onLost });
  }, []);
  return feed;
}
