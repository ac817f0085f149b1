import type { Finding, TrafficRecord } from '../../../model/record.ts';
import type { EnvelopeFacts } from '../../../protocols/envelope/facts.ts';
import { History } from '../history/history.ts';
import { ruleNamed } from '../index.ts';
import { findingOf, type Seen } from '../rule.ts';

/** These judge one message by what a key shows of it. They read nothing of its call, which is not stored. */
const PAYLOAD_RULES = ['decrypt-failed', 'signature-invalid', 'payload-not-json'].map(ruleNamed);
const IDENTITY_RULES = ['identity-signature-invalid', 'capability-mismatch'].map(ruleNamed);
const ANSWERED_BY_KEYS = new Set(['no-key', 'decrypt-failed']);
const NO_HISTORY = new History();

/** The findings of a stored record that was read again with further keys. */
export function findingsWithKeys(record: TrafficRecord, facts: EnvelopeFacts): Finding[] {
  const { seal } = facts;
  // A keyring without this pair takes nothing back of what the capture's own keys showed.
  const tried = seal !== undefined && seal.failure?.cause !== 'no-key';
  const findings = record.findings.filter(({ code }) => !(tried && ANSWERED_BY_KEYS.has(code)));
  const seen = { record: { ...record, findings }, facts, history: NO_HISTORY } as Seen;
  for (const rule of [...(record.identity ? IDENTITY_RULES : []), ...(tried ? PAYLOAD_RULES : [])]) {
    const verdict = findings.some(({ code }) => code === rule.code) ? undefined : rule.check?.(seen);
    if (verdict !== undefined) findings.push(findingOf(rule, verdict));
  }
  return findings;
}
