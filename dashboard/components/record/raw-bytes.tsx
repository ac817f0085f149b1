import { type ReactNode, useEffect, useState } from 'react';
import { messageOf } from '../../../collector/model/errors.ts';
import { formatSize } from '../../../collector/model/units.ts';
import { request, save } from '../../model/api.ts';
import { Button } from '../ui/button.tsx';
import { LongText } from '../ui/long-text.tsx';

const LINE_BYTES = 16;
const FIRST_BYTES = 2048;

function hexLine(bytes: Uint8Array, offset: number): string {
  const line = Array.from(bytes.subarray(offset, offset + LINE_BYTES));
  const hex = line.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
  const letters = line.map((byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : '·')).join('');
  return `${offset.toString(16).padStart(6, '0')}  ${hex.padEnd(LINE_BYTES * 3)} ${letters}`;
}

function asText(bytes: Uint8Array): string | undefined {
  const text = new TextDecoder().decode(bytes);
  return /[^\P{Cc}\t\r\n]|\ufffd/u.test(text) ? undefined : text;
}

export function RawBytes({ id }: { id: number }): ReactNode {
  const [body, setBody] = useState<{ bytes: Uint8Array<ArrayBuffer>; text?: string }>();
  const [absence, setAbsence] = useState('Loading…');
  const [hex, setHex] = useState(false);
  const [shown, setShown] = useState(FIRST_BYTES);

  useEffect(() => {
    request(`records/${id}/raw`)
      .then(async (response) => new Uint8Array(await response.arrayBuffer()))
      .then((bytes) => setBody({ bytes, text: asText(bytes) }))
      .catch((error: unknown) => setAbsence(messageOf(error)));
  }, [id]);

  if (!body) return <p className="text-xs text-faint">{absence}</p>;
  const { bytes, text } = body;
  const lines = Math.ceil(Math.min(shown, bytes.length) / LINE_BYTES);
  const dump = hex || text === undefined;
  return (
    <div data-test="raw">
      <div className="mb-2 flex items-center gap-2">
        <span className="mr-auto text-xs text-faint">
          {formatSize(bytes.length)}, as sent, with any content encoding undone
        </span>
        {text !== undefined && (
          <Button aria-pressed={hex} onClick={() => setHex(!hex)}>
            Hex
          </Button>
        )}
        <Button icon="download" label="Save these bytes" onClick={() => save(bytes, `record-${id}.bin`)} />
      </div>
      <pre className={`font-mono text-xs leading-5 ${dump ? '' : 'break-all whitespace-pre-wrap'}`}>
        {dump ? (
          Array.from({ length: lines }, (_, line) => hexLine(bytes, line * LINE_BYTES)).join('\n')
        ) : (
          <LongText text={text} />
        )}
      </pre>
      {dump && bytes.length > shown && (
        <button className="link text-xs" onClick={() => setShown(shown * 8)}>
          {formatSize(bytes.length - shown)} more
        </button>
      )}
    </div>
  );
}
