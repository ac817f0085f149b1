import type { ReactNode } from 'react';
import type { Finding, Severity } from '../../../collector/model/record.ts';
import type { State } from '../../../collector/model/states.ts';
import { shortName } from '../../model/format.ts';
import { Icon } from './icon.tsx';

export const TONES = {
  good: { text: 'text-good', wash: 'bg-good-wash', fill: 'bg-good' },
  bad: { text: 'text-bad', wash: 'bg-bad-wash', fill: 'bg-bad' },
  warn: { text: 'text-warn', wash: 'bg-warn-wash', fill: 'bg-warn' },
  busy: { text: 'text-busy', wash: 'bg-busy-wash', fill: 'bg-busy' },
  accent: { text: 'text-accent', wash: 'bg-accent-wash', fill: 'bg-accent' },
  plain: { text: 'text-soft', wash: 'bg-hover', fill: 'bg-faint' },
};

export type Tone = keyof typeof TONES;

export const STATE_TONES: Record<State, Tone> = {
  submitted: 'accent',
  working: 'busy',
  paused: 'warn',
  aborting: 'warn',
  'input-required': 'warn',
  'auth-required': 'warn',
  completed: 'good',
  failed: 'bad',
  canceled: 'plain',
  rejected: 'bad',
  unknown: 'plain',
};

export const SEVERITY_TONES: Record<Severity, Tone> = { error: 'bad', warning: 'warn', info: 'plain' };

export function worstFirst(findings: Finding[]): Finding[] {
  const order = Object.keys(SEVERITY_TONES);
  return findings.toSorted((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
}

interface BadgeProps {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = 'plain', title, children }: BadgeProps): ReactNode {
  return (
    <span
      title={title}
      className={`inline-flex h-5 max-w-full min-w-0 items-center gap-1 rounded px-1.5 text-2xs font-medium whitespace-nowrap ${TONES[tone].wash} ${TONES[tone].text}`}
    >
      {typeof children === 'string' ? <span className="truncate">{children}</span> : children}
    </span>
  );
}

export function StateBadge({ state }: { state: State }): ReactNode {
  return <Badge tone={STATE_TONES[state]}>{state}</Badge>;
}

export function FindingBadge({ finding }: { finding: Finding }): ReactNode {
  return (
    <Badge tone={SEVERITY_TONES[finding.severity]} title={finding.message}>
      <Icon name={finding.severity} className="size-3!" />
      <span className="truncate">{finding.code}</span>
    </Badge>
  );
}

export function Parties({ from, to }: { from?: string; to?: string }): ReactNode {
  return (
    <span
      className="grid min-w-0 grid-cols-[minmax(0,max-content)_max-content_minmax(0,max-content)] items-center gap-1.5"
      title={`${from ?? 'unknown'} → ${to ?? 'unknown'}`}
    >
      <span className="truncate font-normal text-soft">{shortName(from)}</span>
      <span className="font-normal text-faint">→</span>
      <span className="truncate font-medium">{shortName(to)}</span>
    </span>
  );
}
