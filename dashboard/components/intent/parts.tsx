import { type ReactNode, useState } from 'react';
import type { Part } from '../../../collector/model/a2a.ts';
import { asString } from '../../../collector/model/json.ts';
import { formatSize } from '../../../collector/model/units.ts';
import { save } from '../../model/api.ts';
import { formatCount, oneLine } from '../../model/format.ts';
import { JsonTree } from '../record/json-tree.tsx';
import { ActionButton, CopyButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { LongText } from '../ui/long-text.tsx';

const PARTS_PER_STEP = 50;
/** Formats that hold nothing but pixels. SVG is not among them. */
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

/** Neighbouring texts are chunks of one. */
function joinTexts(parts: Part[]): Part[] {
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (typeof part.text === 'string' && typeof last?.text === 'string') last.text += part.text;
    else joined.push({ ...part });
  }
  return joined;
}

export function Parts({ parts, chunked }: { parts: Part[]; chunked?: boolean }): ReactNode {
  const [shown, setShown] = useState(PARTS_PER_STEP);
  const all = chunked ? joinTexts(parts) : parts;
  return (
    <div className="space-y-2">
      {all.slice(0, shown).map((part, index) => (
        <OnePart key={index} part={part} />
      ))}
      {all.length > shown && (
        <button className="link text-xs" onClick={() => setShown(shown * 4)}>
          {formatCount(all.length - shown, 'more part')}
        </button>
      )}
    </div>
  );
}

function OnePart({ part }: { part: Part }): ReactNode {
  if (typeof part.text === 'string') {
    return (
      <p className="leading-relaxed wrap-anywhere whitespace-pre-wrap">
        <LongText text={part.text} />
      </p>
    );
  }
  if (typeof part.raw === 'string' || typeof part.url === 'string') return <FilePart part={part} />;
  return (
    <div tabIndex={0} className="max-h-64 overflow-auto rounded-md border bg-page py-1.5 pr-3 pl-1">
      <JsonTree value={part.data ?? part} />
    </div>
  );
}

/** A linked file is never fetched, and its address is never a link. */
function FilePart({ part }: { part: Part }): ReactNode {
  const [raw, url, mediaType] = [part.raw, part.url, part.mediaType].map(asString);
  const name = oneLine(asString(part.filename) ?? 'file');
  const base64 = (): string => (raw ?? '').replaceAll('-', '+').replaceAll('_', '/');
  const size = raw && formatSize(Math.floor((raw.replace(/==?$/, '').length * 3) / 4));

  async function saveFile(): Promise<void> {
    const bytes = await Promise.resolve(base64()).then(atob);
    save(
      Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)),
      name,
    );
  }

  return (
    <div className="rounded-md border bg-page p-2 text-xs" data-test="file">
      <div className="flex items-center gap-2">
        <Icon name="file" className="size-5! text-faint" />
        <div className="min-w-0 flex-1">
          <p className="truncate font-medium">{name}</p>
          <p className="truncate text-faint">
            {[mediaType, size, url && 'linked, not fetched'].filter(Boolean).join(' · ')}
          </p>
        </div>
        {raw && <ActionButton look="quiet" icon="download" label="Save the file" action={saveFile} />}
        {url && <CopyButton look="quiet" label="Copy the address" text={() => url} />}
      </div>
      {url && (
        <p className="mt-1 font-mono wrap-anywhere text-soft">
          <LongText text={url} length={300} />
        </p>
      )}
      {raw && mediaType && PICTURE.test(mediaType) && (
        <img alt={name} src={`data:${mediaType};base64,${base64()}`} className="mt-2 max-h-64 rounded" />
      )}
    </div>
  );
}
