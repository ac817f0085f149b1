import { type ReactNode, useMemo, useState } from 'react';
import { assemble } from '../../../collector/intents/assemble.ts';
import type { A2aMessage, Artifact } from '../../../collector/model/a2a.ts';
import type { IntentSummary } from '../../../collector/model/intent.ts';
import { asString } from '../../../collector/model/json.ts';
import type { TrafficRecord } from '../../../collector/model/record.ts';
import { isActive } from '../../../collector/model/states.ts';
import { formatCount, shortName } from '../../model/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';
import { Parts } from './parts.tsx';

const MESSAGES_PER_STEP = 100;

/** Other protocols have no messages of their own: what was asked and answered is the payloads. */
function payloadsAsMessages(records: TrafficRecord[]): A2aMessage[] {
  return records
    .filter(
      ({ type, payload, text }) => ['request', 'response', 'event'].includes(type) && (payload ?? text) !== undefined,
    )
    .map(({ type, payload, text }) => ({
      role: type === 'request' ? 'ROLE_USER' : 'ROLE_AGENT',
      parts: [payload === undefined ? { text } : { data: payload }],
    }));
}

export function Conversation({ intent, records }: { intent: IntentSummary; records: TrafficRecord[] }): ReactNode {
  const [shown, setShown] = useState(MESSAGES_PER_STEP);
  const { messages, artifacts } = useMemo(
    () => (intent.protocol === 'a2a' ? assemble(records) : { messages: payloadsAsMessages(records), artifacts: [] }),
    [intent.protocol, records],
  );
  if (messages.length + artifacts.length === 0) {
    return (
      <Notice title="Nothing readable was said">{records.find(({ unreadable }) => unreadable)?.unreadable}</Notice>
    );
  }
  return (
    <div className="space-y-3 p-4" data-test="conversation">
      {messages.slice(0, shown).map(({ role, parts = [] }, index) => {
        const fromAgent = role === 'ROLE_AGENT';
        return (
          <div key={index} className={`w-fit max-w-[88%] min-w-40 ${fromAgent ? 'ml-auto' : ''}`}>
            <p className={`mb-1 truncate px-1 text-2xs font-medium text-faint ${fromAgent ? 'text-right' : ''}`}>
              {shortName(fromAgent ? intent.to : intent.from)}
            </p>
            <div
              className={`rounded-xl px-3 py-2 ${fromAgent ? 'rounded-tr-sm bg-accent-wash' : 'rounded-tl-sm bg-hover'}`}
            >
              <Parts parts={parts} />
            </div>
          </div>
        );
      })}
      {messages.length > shown && (
        <button className="link text-xs" onClick={() => setShown(shown * 4)}>
          {formatCount(messages.length - shown, 'more message')}
        </button>
      )}
      {artifacts.map((artifact, index) => (
        <ArtifactCard key={index} artifact={artifact} growing={isActive(intent.state)} />
      ))}
    </div>
  );
}

function ArtifactCard({ artifact, growing }: { artifact: Artifact; growing: boolean }): ReactNode {
  const { name, artifactId, description, parts = [] } = artifact;
  return (
    <section className="rounded-lg border" data-test="artifact">
      <div className="flex h-8 items-center gap-2 rounded-t-lg border-b bg-raised px-3 text-xs whitespace-nowrap text-faint">
        <Icon name="file" />
        <h3 className="truncate font-medium text-ink">{asString(name) ?? asString(artifactId) ?? 'Artifact'}</h3>
        <span className="mr-auto truncate">{asString(description)}</span>
        {growing && <Badge tone="busy">may still grow</Badge>}
        artifact of {formatCount(parts.length, 'part')}
      </div>
      <div className="p-3">
        <Parts parts={parts} chunked />
      </div>
    </section>
  );
}
