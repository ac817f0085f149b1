import { UsageError } from '../../model/errors.ts';
import { ARTIFACT_RULES } from './a2a/artifacts.ts';
import { AUTH_RULES } from './a2a/auth.ts';
import { CARD_RULES } from './a2a/cards.ts';
import { FAILURE_RULES } from './a2a/failures.ts';
import { ID_RULES } from './a2a/ids.ts';
import { PAYLOAD_RULES } from './a2a/payloads.ts';
import { STREAM_RULES } from './a2a/streams.ts';
import { TIME_RULES } from './a2a/time.ts';
import { VERSION_RULES } from './a2a/versions.ts';
import { WEBHOOK_RULES } from './a2a/webhooks.ts';
import { CONNECTION_RULES } from './connection.ts';
import { CONTROL_RULES } from './envelope/control.ts';
import { DELIVERY_RULES } from './envelope/delivery.ts';
import { IDENTITY_RULES } from './envelope/identity.ts';
import { SEALING_RULES } from './envelope/sealing.ts';
import type { Rule } from './rule.ts';
import type { ThresholdName } from './thresholds.ts';

/** Rules run in this order, so a general one can stand back when a specific one has spoken. */
export const RULE_GROUPS: Record<string, readonly Rule[]> = {
  'Envelope: identity': IDENTITY_RULES,
  'Envelope: encryption': SEALING_RULES,
  'Envelope: delivery': DELIVERY_RULES,
  'Envelope: control channel and directory': CONTROL_RULES,
  'A2A: cards': CARD_RULES,
  'A2A: versions': VERSION_RULES,
  'A2A: ids': ID_RULES,
  'A2A: streams': STREAM_RULES,
  'A2A: artifacts': ARTIFACT_RULES,
  'A2A: time': TIME_RULES,
  'A2A: payloads': PAYLOAD_RULES,
  'A2A: authentication': AUTH_RULES,
  'A2A: webhooks': WEBHOOK_RULES,
  'A2A: failures': FAILURE_RULES,
  Connections: CONNECTION_RULES,
};

export const RULES: readonly Rule[] = Object.values(RULE_GROUPS).flat();

export function thresholdsOf({ thresholds = [], timer }: Rule): ThresholdName[] {
  return timer ? [timer.after, ...thresholds] : [...thresholds];
}

export function ruleNamed(typed: string): Rule {
  const wanted = typed.trim().toLowerCase().replaceAll('_', '-');
  const rule = RULES.find(({ code }) => code === wanted);
  if (rule) return rule;
  const words = wanted.split('-').filter((word) => word.length > 3);
  const near = RULES.map(({ code }) => code).filter((code) => words.some((word) => code.includes(word.slice(0, 5))));
  const guess = near.length > 0 ? ` Did you mean ${near.slice(0, 5).join(', ')}?` : '';
  throw new UsageError(`"${typed}" is not the code of a finding.${guess} "a2a-debugger explain" lists them all.`);
}
