import { type ReactNode, useState } from 'react';
import { formatCount } from '../../model/format.ts';

const GROWTH = 8;

interface LongTextProps {
  text: string;
  /** How many characters to show at first. */
  length?: number;
  /** Lower-case text to mark. The view then starts near its first occurrence. */
  mark?: string;
}

/** Laying out megabytes of text would freeze the page, so it is shown in growing steps. */
export function LongText({ text, length = 4000, mark = '' }: LongTextProps): ReactNode {
  const [shown, setShown] = useState(length);
  const found = mark === '' ? -1 : text.toLowerCase().indexOf(mark);
  const start = found + mark.length > shown ? Math.max(0, found - 60) : 0;
  const left = text.length - start - shown;
  return (
    <>
      {start > 0 && '…'}
      {found === -1 ? (
        text.slice(0, shown)
      ) : (
        <>
          {text.slice(start, found)}
          <mark>{text.slice(found, found + mark.length)}</mark>
          {text.slice(found + mark.length, start + shown)}
        </>
      )}
      {left > 0 && (
        <button className="link ml-1 font-sans text-xs" onClick={() => setShown(shown * GROWTH)}>
          … {formatCount(left, 'more character')}
        </button>
      )}
    </>
  );
}
