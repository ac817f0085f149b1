import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Finding } from '../../../collector/model/record.ts';
import { withQuery } from '../../model/api.ts';
import { NOTHING_OPEN, setParams } from '../../model/use-params.ts';
import { SEVERITY_TONES, worstFirst } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Callout, Notice } from '../ui/notice.tsx';

function close(): void {
  setParams(NOTHING_OPEN);
}

export function PanelHead({
  title,
  actions,
  children,
}: {
  title: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="shrink-0 px-4 pt-2.5 pb-2">
      <div className="flex items-center gap-1.5">
        <h2 className="mr-auto flex min-w-0 items-center gap-2 pr-2 text-[15px] *:first:shrink-0">{title}</h2>
        {actions}
        <Button
          look="quiet"
          icon="close"
          label="Close the details"
          data-test="close-panel"
          className="-mr-1.5"
          onClick={close}
        />
      </div>
      <div className="mt-1 flex flex-wrap items-center gap-x-3 text-xs leading-6 text-faint">{children}</div>
    </div>
  );
}

/** What went wrong and what to do, before anything else. */
export function FindingList({ findings, children }: { findings: Finding[]; children?: ReactNode }): ReactNode {
  return (
    <div data-test="findings" className="max-h-[28%] shrink-0 space-y-1.5 overflow-auto px-4 pb-1 empty:hidden">
      {children}
      {worstFirst(findings).map(({ code, severity, message, hint }, index) => (
        <Callout key={index} tone={SEVERITY_TONES[severity]}>
          <Link href={withQuery('/findings', { code })} className="mr-1.5 font-semibold hover:underline">
            {code}
          </Link>
          {message}
          <p className="mt-0.5 text-soft">{hint}</p>
        </Callout>
      ))}
    </div>
  );
}

export function Gone({ what }: { what: string }): ReactNode {
  return (
    <Notice title={`This ${what} is not in the capture`}>
      <p>It may have aged out of the store, or the link may be for another database.</p>
      <Button onClick={close}>Close</Button>
    </Notice>
  );
}
