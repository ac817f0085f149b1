'use client';

import { type ReactNode, useEffect, useSyncExternalStore } from 'react';
import { StatusContext, useStatusFeed } from '../../model/status.ts';
import { currentToken, setToken, tokenIn, watchToken } from '../../model/token.ts';
import { setParams } from '../../model/use-params.ts';
import { Callout } from '../ui/notice.tsx';
import { Toasts } from '../ui/toast.tsx';
import { SignIn } from './sign-in.tsx';
import { TopBar } from './top-bar.tsx';

/** Moves the token out of the address bar, so that a copied URL or a screenshot does not hold it. */
function takeTokenFromUrl(): void {
  const token = tokenIn(location.href);
  if (token === null) return;
  setToken(token);
  // Next.js takes over the history in an effect that runs after this one.
  queueMicrotask(() => setParams({}, 'replace'));
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const token = useSyncExternalStore(watchToken, currentToken, () => undefined);
  useEffect(() => {
    takeTokenFromUrl();
    addEventListener('hashchange', takeTokenFromUrl);
    return () => removeEventListener('hashchange', takeTokenFromUrl);
  }, []);
  if (token === undefined) return null;
  return token === null ? <SignIn /> : <Session key={token}>{children}</Session>;
}

function Session({ children }: { children: ReactNode }): ReactNode {
  const { status, connection } = useStatusFeed();
  return (
    <StatusContext value={status}>
      <div className="flex h-dvh min-w-[60rem] flex-col">
        <TopBar connection={connection} />
        <main key={status?.capture} className="flex min-h-0 flex-1 flex-col">
          {status?.problem !== undefined && (
            <div role="alert" data-test="problem" className="border-b p-2">
              <Callout tone="bad">{status.problem}</Callout>
            </div>
          )}
          {status && children}
        </main>
      </div>
      <Toasts />
    </StatusContext>
  );
}
