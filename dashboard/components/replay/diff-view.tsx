import { type ReactNode, useMemo, useState } from 'react';
import type { Difference } from '../../../collector/model/record.ts';
import { formatCount } from '../../model/format.ts';
import { sideBySide, splitAtChange } from '../../model/side-by-side.ts';
import { LongText } from '../ui/long-text.tsx';

const LINES_PER_STEP = 300;
const CONTEXT_LENGTH = 200;
const SIDES = {
  left: { sign: '−', wash: 'bg-bad-wash', mark: 'bg-bad/20' },
  right: { sign: '+', wash: 'bg-good-wash', mark: 'bg-good/20' },
};

export function DiffView({ original, replayed }: { original: unknown; replayed: unknown }): ReactNode {
  const lines = useMemo(() => sideBySide(original, replayed), [original, replayed]);
  const [shown, setShown] = useState(LINES_PER_STEP);
  return (
    <div className="overflow-hidden rounded-lg border" data-test="diff">
      <table className="w-full table-fixed font-mono text-xs leading-5">
        <thead className="caption border-b bg-raised font-sans">
          <tr className="*:px-3 *:py-1.5 *:text-left *:font-medium">
            <th className="border-r">Original</th>
            <th>Replay</th>
          </tr>
        </thead>
        <tbody>
          {lines.slice(0, shown).map(({ depth, left, right, changed }, index) => (
            <tr key={index} data-test={changed ? 'changed' : undefined}>
              <Cell side="left" depth={depth} text={left} other={changed ? (right ?? '') : undefined} />
              <Cell side="right" depth={depth} text={right} other={changed ? (left ?? '') : undefined} />
            </tr>
          ))}
        </tbody>
      </table>
      {lines.length > shown && (
        <button className="link m-3 text-xs" onClick={() => setShown(shown * 4)}>
          {formatCount(lines.length - shown, 'more line')}
        </button>
      )}
    </div>
  );
}

/** A stored replay keeps only what differed. */
export function StoredDiff({ diff }: { diff: Difference[] }): ReactNode {
  const side = (name: 'original' | 'replayed'): unknown =>
    Object.fromEntries(diff.map((change) => [change.path, change[name]]));
  return <DiffView original={side('original')} replayed={side('replayed')} />;
}

/** `other` is the text opposite, where the two differ. */
function Cell({
  side,
  depth,
  text,
  other,
}: {
  side: keyof typeof SIDES;
  depth: number;
  text?: string;
  other?: string;
}): ReactNode {
  if (text === undefined) return <td className="bg-raised first:border-r" />;
  const { sign, wash, mark } = SIDES[side];
  const [before, change, after] = other === undefined ? ['', '', text] : splitAtChange(text, other);
  return (
    <td
      className={`relative pr-3 align-top wrap-anywhere first:border-r ${other === undefined ? 'text-soft' : wash}`}
      style={{ paddingLeft: `${1.25 + Math.min(depth, 12) * 0.75}rem` }}
    >
      {other !== undefined && <span className="absolute left-1.5 select-none">{sign}</span>}
      {before.length > CONTEXT_LENGTH ? `…${before.slice(-CONTEXT_LENGTH)}` : before}
      <span className={`rounded-xs ${mark}`}>
        <LongText text={change} length={1000} />
      </span>
      <LongText text={after} length={CONTEXT_LENGTH + 100} />
    </td>
  );
}
