import type { ReactNode } from 'react';
import { type Tone, TONES } from './badge.tsx';
import { Icon } from './icon.tsx';

/** Stands in for content that is not there, and says why. */
export function Notice({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="m-auto w-full max-w-xl px-6 py-10 text-center">
      <h2 className="text-base font-semibold">{title}</h2>
      <div className="mt-1.5 space-y-3 wrap-anywhere text-soft">{children}</div>
    </div>
  );
}

export function Pending({ error }: { error?: string }): ReactNode {
  return error === undefined ? (
    <p className="m-auto p-10 text-center text-faint">Loading…</p>
  ) : (
    <Notice title="This could not be loaded">{error}</Notice>
  );
}

export function Callout({ tone = 'warn', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`flex gap-2 rounded-md px-3 py-2 text-xs ${TONES[tone].wash}`}>
      <Icon
        name={tone === 'bad' ? 'error' : tone === 'warn' ? 'warning' : 'info'}
        className={`mt-px ${TONES[tone].text}`}
      />
      <div className="min-w-0 flex-1 wrap-anywhere">{children}</div>
    </div>
  );
}

export function Command({ children }: { children: string }): ReactNode {
  return (
    <pre className="rounded-md border bg-raised px-3 py-2 text-left font-mono text-xs whitespace-pre-wrap text-ink">
      {children}
    </pre>
  );
}
