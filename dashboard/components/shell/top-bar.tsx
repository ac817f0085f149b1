import Link from 'next/link';
import { usePathname, useRouter } from 'next/navigation';
import { type ReactNode, useLayoutEffect, useState } from 'react';
import { withQuery } from '../../model/api.ts';
import { formatCount } from '../../model/format.ts';
import { type Connection, useStatus } from '../../model/status.ts';
import { useKeys } from '../../model/use-keys.ts';
import { Badge, type Tone, TONES } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Help } from './help.tsx';

const VIEWS = { Intents: '/', Agents: '/agents', Findings: '/findings' };
const THEME_KEY = 'a2a-debugger.theme';

const CONNECTIONS: Record<Connection, [label: string, tone: Tone]> = {
  connecting: ['Connecting…', 'plain'],
  connected: ['Connected', 'good'],
  lost: ['Connection lost, retrying…', 'bad'],
};

export function Brand(): ReactNode {
  return (
    <h1 className="flex items-center gap-2 font-semibold tracking-tight whitespace-nowrap">
      <img src="/icon.svg" alt="" className="size-5" />
      a2a-debugger
    </h1>
  );
}

export function TopBar({ connection }: { connection: Connection }): ReactNode {
  const path = usePathname();
  const router = useRouter();
  const status = useStatus();
  const [helping, setHelping] = useState(false);
  const [label, tone] = CONNECTIONS[connection];

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? 'system';
  }, []);
  useKeys({
    ...Object.fromEntries(Object.values(VIEWS).map((href, index) => [index + 1, () => router.push(href)])),
    t: switchTheme,
    '?': () => setHelping(true),
  });

  return (
    <header className="flex h-11 shrink-0 items-center gap-3 border-b bg-raised px-4">
      <Brand />
      <nav className="mr-auto ml-3 flex gap-1">
        {Object.entries(VIEWS).map(([name, href]) => (
          <Link
            key={href}
            href={href}
            data-test={`view-${name.toLowerCase()}`}
            aria-current={path === href ? 'page' : undefined}
            className="rounded-md px-2.5 py-1 font-medium text-faint hover:text-ink aria-[current]:bg-page aria-[current]:text-ink aria-[current]:shadow-xs aria-[current]:ring-1 aria-[current]:ring-line"
          >
            {name}
          </Link>
        ))}
      </nav>
      {status?.readOnly && <Badge title="Started with --read-only: nothing can be replayed">read-only</Badge>}
      {status && (
        <Link
          href={withQuery('/', { list: 'exchanges', filter: 'type:gap' })}
          title="Traffic that passed, but that the capture had to leave out"
          data-test="dropped"
          className="flex text-xs text-faint hover:text-ink"
        >
          {status.dropped > 0 ? <Badge tone="warn">{formatCount(status.dropped)} dropped</Badge> : '0 dropped'}
        </Link>
      )}
      <p
        role="status"
        data-test="connection"
        title={status?.db}
        className={`flex items-center gap-1.5 text-xs ${TONES[tone].text}`}
      >
        <span className={`size-1.5 rounded-full ${TONES[tone].fill}`} />
        {label}
      </p>
      <div className="-mr-1.5 flex">
        <Button look="quiet" icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <Button look="quiet" icon="help" label="Keys and filters" onClick={() => setHelping(true)} />
      </div>
      {helping && <Help onClose={() => setHelping(false)} />}
    </header>
  );
}

/** Switching back to the system's theme follows the system again. */
function switchTheme(): void {
  const { dataset } = document.documentElement;
  const [system, other] = matchMedia('(prefers-color-scheme: dark)').matches ? ['dark', 'light'] : ['light', 'dark'];
  const showing = dataset.theme === 'system' ? system : dataset.theme;
  dataset.theme = showing === system ? other : 'system';
  localStorage.setItem(THEME_KEY, dataset.theme);
}
