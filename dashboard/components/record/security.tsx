import type { ReactNode } from 'react';
import type { EnvelopeDetails, SignatureStatus, TrafficRecord } from '../../../collector/model/record.ts';
import { formatDuration } from '../../../collector/model/units.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { Facts } from '../ui/facts.tsx';
import { Icon } from '../ui/icon.tsx';

const SIGNATURES: Record<SignatureStatus, [label: string, tone: Tone]> = {
  valid: ['signature valid', 'good'],
  invalid: ['signature invalid', 'bad'],
  unchecked: ['signature unchecked: no key', 'plain'],
  absent: ['not signed', 'plain'],
};

type Layout = NonNullable<EnvelopeDetails['layout']>;

const NONCES: Record<Layout['nonce'], string> = {
  own: 'its own, in the metadata',
  announced: 'derived from the key, and given in the metadata',
  derived: 'derived from the key',
};

export function SignatureBadge({ status }: { status: SignatureStatus }): ReactNode {
  const [label, tone] = SIGNATURES[status];
  return (
    <Badge tone={tone}>
      <Icon name="lock" className="size-3!" />
      {label}
    </Badge>
  );
}

/** Measured against the moment the message passed, which is when a receiver judged it. */
function expiry(expiresAt: string | undefined, seenAt: string): ReactNode {
  if (expiresAt === undefined) return undefined;
  const leftMs = Date.parse(expiresAt) - Date.parse(seenAt);
  return (
    <>
      {expiresAt}{' '}
      <span className={leftMs < 0 ? 'font-medium text-bad' : 'text-faint'}>
        ({formatDuration(Math.abs(leftMs))} {leftMs < 0 ? 'before' : 'after'} it passed the tap)
      </span>
    </>
  );
}

export function Security({ record: { identity, envelope, signature, time } }: { record: TrafficRecord }): ReactNode {
  const layout = envelope?.layout;
  return (
    <>
      {identity && (
        <Facts
          title="Identity header"
          facts={[
            ['Agent', identity.agentId],
            ['Signature', <SignatureBadge status={identity.signature} />],
            ['Trust level', `${identity.trustLevel} of 100`],
            ['Capability hash', <code className="font-mono">{identity.capabilityHash}</code>],
            ['Issued', identity.issuedAt],
            ['Expires', expiry(identity.expiresAt, time)],
            ['Form', identity.form],
          ]}
        />
      )}
      <Facts
        title="Envelope"
        facts={[
          ['Payload', signature && <SignatureBadge status={signature} />],
          ['Expires', expiry(envelope?.expiresAt, time)],
          ['Nonce', layout && NONCES[layout.nonce]],
          ['Tag', layout && (layout.tag === 'both' ? 'appended and detached' : layout.tag)],
          ['Associated data', layout && (layout.bound ? 'intent id and target' : 'none')],
        ]}
      />
      <Facts code title="Envelope metadata" facts={Object.entries(envelope?.metadata ?? {})} />
    </>
  );
}
