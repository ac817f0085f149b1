import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import type { Suggestions } from '../../../collector/outputs/api/types.ts';
import { withQuery } from '../../model/api.ts';
import { type Completion, completionsOf, filterError, wordAt } from '../../model/filters.ts';
import { useKeys } from '../../model/use-keys.ts';
import { setParams, useParam } from '../../model/use-params.ts';
import { useResource } from '../../model/use-resource.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';

const SETTLE_MS = 250;
const MAX_COMPLETIONS = 50;

/** Offered while the bar is empty. */
const QUESTIONS: Completion[] = [
  { text: 'state:failed,rejected', help: 'What went wrong?', final: true },
  { text: 'severity:error,warning', help: 'What has a finding?', final: true },
  { text: 'duration:>2s', help: 'What was slow?', final: true },
  { text: 'state:submitted,working', help: 'What is still running?', final: true },
];

/** The filter in force: the URL's, unless that is malformed, which the bar then points out. */
export function useFilter(): string {
  const filter = useParam('filter') ?? '';
  return filterError(filter) ? '' : filter;
}

/** The strip at the top of a view: the filter, and then the view's own controls. */
export function FilterBar({ children }: { children?: ReactNode }): ReactNode {
  const applied = useParam('filter') ?? '';
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(applied);
  const [caret, setCaret] = useState<number>();
  const [active, setActive] = useState(-1);

  // Back, or a link, changes the URL under the bar. What the bar applied itself must not undo newer typing.
  const [known, setKnown] = useState({ applied, own: applied });
  if (known.applied !== applied) {
    setKnown({ applied, own: applied });
    if (applied !== known.own) setText(applied);
  }

  const word = caret === undefined ? undefined : wordAt(text, caret);
  const lookUp = word?.field?.facet && !word.field.choices ? word.field.name : undefined;
  const seen = useResource<Suggestions>(lookUp && withQuery('values', { field: lookUp })).value?.values ?? [];
  const completions = word
    ? [...(text === '' ? QUESTIONS : []), ...completionsOf(word, seen)].slice(0, MAX_COMPLETIONS)
    : [];
  const error = filterError(text);
  // A half-typed word is no mistake while there is a way to finish it.
  const fault = completions.length > 0 ? undefined : error;

  function apply(typed: string): void {
    const filter = typed.trim();
    if (filterError(filter) || filter === applied) return;
    setKnown({ applied, own: filter });
    setParams({ filter }, applied === '' ? 'push' : 'replace');
  }

  const halfTyped = completions.length > 0 && Boolean(word?.typed);
  useEffect(() => {
    const timer = halfTyped ? undefined : setTimeout(() => apply(text), SETTLE_MS);
    return () => clearTimeout(timer);
  });
  useKeys({ '/': () => input.current?.focus() });

  function complete(completion: Completion | undefined): void {
    if (!word || !completion || !input.current) return;
    const space = completion.final && word.end === text.length ? ' ' : '';
    input.current.setRangeText(completion.text + space, word.start, word.end, 'end');
    setText(input.current.value);
    setCaret(completion.final ? undefined : word.start + completion.text.length);
    setActive(-1);
  }

  function onKeyDown(event: KeyboardEvent<HTMLInputElement>): void {
    const { length } = completions;
    const commit = (): void => {
      setCaret(undefined);
      apply(text);
    };
    const actions: Record<string, (() => void) | false | undefined> = {
      ArrowDown: () => (length > 0 ? setActive((active + 1) % length) : setCaret(text.length)),
      ArrowUp: () => setActive(active > 0 ? active - 1 : length - 1),
      Tab: (halfTyped || active >= 0) && !event.shiftKey && (() => complete(completions[Math.max(active, 0)])),
      Enter: active >= 0 ? () => complete(completions[active]) : commit,
      Escape: length > 0 ? () => setCaret(undefined) : () => input.current?.blur(),
    };
    const action = actions[event.key];
    if (!action || event.nativeEvent.isComposing) return;
    event.preventDefault();
    action();
  }

  return (
    <div className="flex shrink-0 items-center gap-2 border-b px-4 py-2">
      <div className="relative min-w-0 flex-1">
        <Icon name="search" className="pointer-events-none absolute top-[7px] left-2.5 text-faint" />
        <input
          ref={input}
          role="combobox"
          aria-label="Filter"
          aria-autocomplete="list"
          aria-expanded={completions.length > 0}
          aria-controls="completions"
          aria-activedescendant={completions[active] && `completion-${active}`}
          aria-invalid={fault !== undefined}
          data-test="filter"
          placeholder="Filter, or paste any id:   state:failed  from:*order*  duration:>2s  payload.sku:ABC-123"
          spellCheck={false}
          autoComplete="off"
          className="field w-full px-8 font-mono placeholder:font-sans aria-invalid:border-bad aria-invalid:outline-bad"
          value={text}
          onChange={({ target }) => {
            setText(target.value);
            setCaret(target.selectionStart ?? undefined);
            setActive(-1);
          }}
          onFocus={() => setCaret(text === '' ? 0 : undefined)}
          onClick={({ currentTarget }) => setCaret(currentTarget.selectionStart ?? undefined)}
          onKeyUp={({ key, currentTarget }) => {
            if (/^(Arrow(Left|Right)|Home|End)$/.test(key)) setCaret(currentTarget.selectionStart ?? undefined);
          }}
          onBlur={() => setCaret(undefined)}
          onKeyDown={onKeyDown}
        />
        {text !== '' && (
          <Button
            look="quiet"
            icon="close"
            label="Clear the filter"
            className="absolute top-0 right-0"
            onClick={() => setText('')}
          />
        )}
        <CompletionList completions={completions} active={active} onChoose={complete} />
        {fault && (
          <div
            role="alert"
            data-test="filter-error"
            className="absolute top-8 z-30 max-w-full rounded-lg border border-rule bg-page px-3 py-2 text-xs shadow-lg"
          >
            <p className="font-mono wrap-anywhere whitespace-pre-wrap text-soft">
              {text.slice(0, fault.start)}
              <span className="bg-bad-wash text-bad underline decoration-wavy underline-offset-3">
                {text.slice(fault.start, fault.end) || ' '}
              </span>
              {text.slice(fault.end)}
            </p>
            <p className="mt-1.5">{fault.reason}</p>
          </div>
        )}
      </div>
      {children}
    </div>
  );
}

interface CompletionListProps {
  completions: Completion[];
  active: number;
  onChoose: (completion: Completion) => void;
}

function CompletionList({ completions, active, onChoose }: CompletionListProps): ReactNode {
  return (
    <ul
      id="completions"
      role="listbox"
      aria-label="Completions"
      hidden={completions.length === 0}
      className="absolute top-8 z-30 max-h-80 w-[42rem] max-w-full overflow-auto rounded-lg border border-rule bg-page p-1 text-xs shadow-lg"
      onMouseDown={(event) => event.preventDefault()}
    >
      {completions.map((completion, index) => (
        <li
          key={completion.text}
          id={`completion-${index}`}
          ref={index === active ? (item) => item?.scrollIntoView({ block: 'nearest' }) : undefined}
          role="option"
          aria-selected={index === active}
          data-test="completion"
          className="flex cursor-pointer gap-3 rounded px-2 py-1.5 hover:bg-hover aria-selected:bg-accent-wash"
          onClick={() => onChoose(completion)}
        >
          <span className="max-w-full min-w-44 shrink-0 truncate font-mono">{completion.text}</span>
          <span className="truncate text-faint">{completion.help}</span>
        </li>
      ))}
    </ul>
  );
}
