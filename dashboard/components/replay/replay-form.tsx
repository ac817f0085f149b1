import { type ReactNode, useState } from 'react';
import type { ReplayPreview, ReplayRequest } from '../../../collector/outputs/api/replay-types.ts';

const MODES = {
  fresh: 'Fresh: new ids, sealed and signed again',
  sameId: 'Same id (--same-id): only the expiry and nonce are renewed',
  exact: 'Exact (--exact): the captured bytes',
};

interface ReplayFormProps {
  request: ReplayRequest;
  preview: ReplayPreview;
  editing: boolean;
  onChange: (changes: Partial<ReplayRequest>) => void;
}

function Labelled({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className="grid grid-cols-[6rem_minmax(0,1fr)] items-start text-xs">
      <span className="leading-7 text-soft">{label}</span>
      {children}
    </label>
  );
}

function linesOf(text: string): string[] {
  return text.split('\n').filter((line) => line.trim() !== '');
}

export function ReplayForm({ request, preview, editing, onChange }: ReplayFormProps): ReactNode {
  const [original] = useState(preview.payload);
  const envelope = preview.protocol === 'envelope';
  const modes = envelope ? MODES : { fresh: 'Fresh: new ids', exact: MODES.exact };
  const mode = request.exact ? 'exact' : request.sameId ? 'sameId' : 'fresh';
  return (
    <div className="space-y-2">
      <Labelled label="Send to (--to)">
        <select
          className="field"
          value={request.to ?? preview.target ?? ''}
          onChange={({ target }) => onChange({ to: target.value })}
        >
          <option value="" disabled hidden>
            {preview.targets.length === 0 ? 'No target is allowed' : 'Choose a target'}
          </option>
          {preview.targets.map((target) => (
            <option key={target}>{target}</option>
          ))}
        </select>
      </Labelled>
      {!editing && (
        <Labelled label="How">
          <select
            className="field"
            value={mode}
            onChange={({ target }) =>
              onChange({ exact: target.value === 'exact', sameId: target.value === 'sameId', as: undefined })
            }
          >
            {Object.entries(modes).map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
        </Labelled>
      )}
      {envelope && mode === 'fresh' && preview.identities.length > 0 && (
        <Labelled label="Sign as (--as)">
          <select
            className="field"
            value={request.as ?? ''}
            onChange={({ target }) => onChange({ as: target.value || undefined })}
          >
            <option value="">The original sender</option>
            {preview.identities.map((agent) => (
              <option key={agent}>{agent}</option>
            ))}
          </select>
        </Labelled>
      )}
      {editing && original !== undefined && (
        <Labelled label="Payload">
          <textarea
            data-test="edit-payload"
            spellCheck={false}
            className="field h-[30vh] py-1.5 font-mono leading-5"
            defaultValue={original}
            onChange={({ target }) => onChange({ payload: target.value === original ? undefined : target.value })}
          />
        </Labelled>
      )}
      {editing && original === undefined && (
        <Labelled label="Edits (--set)">
          <textarea
            data-test="edit-paths"
            spellCheck={false}
            placeholder="payload.sku=XYZ   (one on each line; this payload cannot be edited as a whole here)"
            className="field h-24 py-1.5 font-mono leading-5"
            onChange={({ target }) => onChange({ set: linesOf(target.value) })}
          />
        </Labelled>
      )}
      <Labelled label="Headers (-H)">
        <textarea
          spellCheck={false}
          placeholder="Authorization: Bearer …   (one on each line)"
          className="field h-12 py-1.5 font-mono"
          onChange={({ target }) => onChange({ headers: linesOf(target.value) })}
        />
      </Labelled>
    </div>
  );
}
