import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { formatCount } from '../../model/format.ts';
import { isBranch, type Matches, MAX_MATCHES, searchJson } from '../../model/json-search.ts';
import { CopyButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { LongText } from '../ui/long-text.tsx';

const CHILDREN_PER_STEP = 100;
/** About how many lines open by themselves. Each branch shares its allowance among its children. */
const OPEN_LINES = 2000;
const COLOURS: Record<string, string> = { string: 'text-good', number: 'text-busy' };

export function SearchableJson({ value }: { value: unknown }): ReactNode {
  const [typed, setTyped] = useState('');
  const text = useDeferredValue(typed.trim().toLowerCase());
  const found = useMemo(() => (text === '' ? undefined : searchJson(value, text)), [value, text]);
  return (
    <div data-test="payload">
      <div className="mb-2 flex items-center gap-2">
        <input
          type="search"
          aria-label="Search the payload"
          placeholder="Search keys and values"
          data-test="payload-search"
          className="field w-56"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
        <span role="status" className="mr-auto text-xs text-faint">
          {found && (found.count >= MAX_MATCHES ? `The first ${MAX_MATCHES} matches` : `${found.count} found`)}
        </span>
        <CopyButton look="quiet" text={() => JSON.stringify(value, null, 2)}>
          Copy JSON
        </CopyButton>
      </div>
      {found?.count !== 0 && <JsonTree key={text} value={value} matches={found?.matches} mark={text} />}
    </div>
  );
}

interface TreeProps {
  value: unknown;
  matches?: Matches;
  mark?: string;
}

export function JsonTree({ value, matches, mark }: TreeProps): ReactNode {
  const empty = !isBranch(value) || Object.keys(value).length === 0;
  return (
    <div className="font-mono text-xs leading-5">
      {empty ? (
        <Leaf value={value} mark={mark} />
      ) : (
        <Children value={value} matches={matches} mark={mark} allowance={OPEN_LINES} />
      )}
    </div>
  );
}

function Leaf({ value, mark }: TreeProps): ReactNode {
  const quote = typeof value === 'string' ? '"' : '';
  return (
    <span className={`min-w-0 wrap-anywhere whitespace-pre-wrap ${COLOURS[typeof value] ?? 'text-accent'}`}>
      {quote}
      <LongText text={typeof value === 'string' ? value : JSON.stringify(value)} length={500} mark={mark} />
      {quote}
    </span>
  );
}

function Children({
  value,
  matches,
  mark,
  allowance,
}: TreeProps & { value: Record<string, unknown>; allowance: number }): ReactNode {
  const [shown, setShown] = useState(CHILDREN_PER_STEP);
  const narrowed = matches instanceof Map ? matches : undefined;
  const keys = useMemo(() => (narrowed ? [...narrowed.keys()] : Object.keys(value)), [narrowed, value]);
  const branches = keys.slice(0, shown).filter((key) => isBranch(value[key])).length;
  return (
    <ul>
      {keys.slice(0, shown).map((key) => (
        <Member
          key={key}
          name={key}
          value={value[key]}
          matches={narrowed?.get(key)}
          mark={mark}
          allowance={(allowance - keys.length) / branches}
        />
      ))}
      {keys.length > shown && (
        <li className="pl-4">
          <button className="link font-sans" onClick={() => setShown(shown * 4)}>
            {formatCount(keys.length - shown)} more
          </button>
        </li>
      )}
    </ul>
  );
}

function Member({ name, value, matches, mark, allowance }: TreeProps & { name: string; allowance: number }): ReactNode {
  const [open, setOpen] = useState(allowance >= 1 || matches instanceof Map);
  const size = useMemo(() => (isBranch(value) ? Object.keys(value).length : 0), [value]);
  const label = <LongText text={name} length={200} mark={mark} />;
  if (!isBranch(value) || size === 0) {
    return (
      <li className="flex gap-2 pl-4">
        <span className="max-w-1/2 shrink-0 wrap-anywhere text-soft">{label}:</span>
        <Leaf value={value} mark={mark} />
      </li>
    );
  }
  return (
    <li>
      <div className="relative flex gap-2 pl-4">
        <button
          aria-label={name || 'unnamed'}
          aria-expanded={open}
          className="absolute inset-0 rounded hover:bg-ink/5"
          onClick={() => setOpen(!open)}
        >
          <Icon name="chevron" className={`size-3! text-faint ${open ? 'rotate-90' : ''}`} />
        </button>
        <span className="wrap-anywhere text-soft">{label}</span>
        <span className="shrink-0 text-faint">
          {Array.isArray(value) ? `[${formatCount(size)}]` : `{${formatCount(size)}}`}
        </span>
      </div>
      {open && (
        <div className="ml-1.5 border-l pl-1.5">
          <Children value={value} matches={matches} mark={mark} allowance={allowance} />
        </div>
      )}
    </li>
  );
}
