import type { ReactNode } from 'react';

const CIRCLE = 'M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0';

const PATHS = {
  arrow: 'M3 8h10M9.5 4.5 13 8l-3.5 3.5',
  up: 'M8 13V3M4.5 6.5 8 3l3.5 3.5',
  check: 'm3.5 8.5 3 3 6-7',
  chevron: 'm6 4 4 4-4 4',
  close: 'm4 4 8 8M12 4l-8 8',
  copy: 'M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1',
  download: 'M8 2.5v8M4.5 7 8 10.5 11.5 7M3 13.5h10',
  edit: 'm3 13 .7-3L11 2.7 13.3 5 6 12.3z',
  error: `${CIRCLE}M6 6l4 4M10 6l-4 4`,
  file: 'M4 2h5l3 3v9H4zM9 2v3h3',
  help: `${CIRCLE}M6.3 6.4c.2-2 3.5-1.9 3.4.1C9.6 7.7 8 7.7 8 9M8 11.2v.01`,
  info: `${CIRCLE}M8 7.5V11M8 5.2v.01`,
  lock: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M5 3.2v9.6L12.5 8z',
  replay: 'M3 8a5 5 0 1 0 1.6-3.7L3 5.8M3 2.8v3h3',
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10.4 10.4l3.1 3.1',
  terminal: 'm3 4.5 3.5 3.5L3 11.5M8.5 12H13',
  theme: `${CIRCLE}M8 2v12M8 5h5M8 8h6M8 11h5`,
  warning: 'M8 2.3 14.3 13.3H1.7zM8 6.7v2.8M8 11.3v.01',
  wide: 'M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5 9.5 6.5M2.5 13.5l4-4',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name, className = '' }: { name: IconName; className?: string }): ReactNode {
  return (
    <svg
      aria-hidden
      viewBox="0 0 16 16"
      className={`size-3.5 shrink-0 fill-none stroke-current stroke-[1.5] ${className}`}
      strokeLinecap="round"
      strokeLinejoin="round"
    >
      <path d={PATHS[name]} />
    </svg>
  );
}
