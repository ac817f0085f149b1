import { parseFilter, type Filter } from '../../filter/index.ts';
import { findingsWithKeys } from '../../intents/rules/envelope/with-keys.ts';
import type { Keyring } from '../../keys/keyring.ts';
import { createSummary, summarize, type IntentSummary } from '../../model/intent.ts';
import { awaitsKeys, decryptStored } from '../../protocols/envelope/stored.ts';
import { Masker } from '../../protocols/masking/masker.ts';
import { StoredRecord, StoreReader } from './reader.ts';

/** What a key can change. The index knows these only as they were stored. */
const REVEALED_FIELDS = new Set(['payload', 'text', 'signature', 'finding', 'severity', 'unreadable']);
const SEALED = parseFilter('has:unreadable OR signature:unchecked,absent');

/** Shows and filters envelopes that were stored without their keys as if the keys had been there. It stores nothing. */
export class DecryptingReader extends StoreReader {
  readonly #keys: () => Keyring;
  readonly #masker: Masker;

  constructor(file: string, keys: () => Keyring, redact: string[]) {
    super(file);
    this.#keys = keys;
    this.#masker = new Masker({ fingerprintKey: this.database.fingerprintKey(), redact });
  }

  protected override shown(stored: StoredRecord): StoredRecord {
    if (!stored.line.includes('"protocol":"envelope"') || !awaitsKeys(stored.record)) return stored;
    const { record, facts } = decryptStored(this.entry(stored), this.#keys(), this.#masker);
    return new StoredRecord(stored.id, JSON.stringify({ ...record, findings: findingsWithKeys(record, facts) }));
  }

  protected override summary(key: number): IntentSummary | undefined {
    const stored = super.summary(key);
    if (stored?.protocol !== 'envelope') return stored;
    const revealed = createSummary(stored.intentId, stored.time);
    for (const { record } of this.recordsOf(key)) summarize(revealed, record);
    return { ...stored, preview: revealed.preview, findings: revealed.findings };
  }

  protected override indexed(filter: Filter): Filter {
    if (filter.kind === 'text' || filter.kind === 'field') {
      const revealed = filter.kind === 'text' || REVEALED_FIELDS.has(filter.field.name);
      return revealed ? { kind: 'or', of: [filter, SEALED] } : filter;
    }
    // The index narrows no negation of these fields.
    return filter.kind === 'not' ? filter : { kind: filter.kind, of: filter.of.map((part) => this.indexed(part)) };
  }
}
