import { ID_FIELDS, type Field, type Subject } from '../../filter/fields.ts';
import type { Entry } from '../../model/batch.ts';
import { hashText } from '../../model/hash.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { parseTime } from '../../model/record.ts';
import { isTerminal } from '../../model/states.ts';
import { FACETS, facetTerm, idTerm, INTENT_STATE, searchableOf } from './terms.ts';
import type { WaitingText } from './waiting-text.ts';
import { FilterDraft } from './word-filter.ts';

const NO_PATH: readonly string[] = [];

interface FacetValues {
  field: Field;
  values: Set<unknown>;
  /** Neighbours mostly agree, and comparing is quicker than adding to the set. */
  latest: unknown;
}

/**
 * What one bucket has gained since the index was last written. It holds on to few objects past their batch, as they would
 * outlive the young garbage collector.
 */
export class Instalment {
  firstId = Infinity;
  lastId = 0;
  minTime = Infinity;
  maxTime = -Infinity;
  maxDurationMs = 0;
  bytes = 0;
  /** Those of the present batch. */
  #ids = new Set<string>();
  /** Those of earlier batches, as one text for each. */
  readonly #idTerms: string[] = [];
  /** They are read last, so that a state that they pass through is not indexed. */
  readonly #unfinished = new Set<IntentSummary>();
  readonly #states = new Set<string>();
  /** The hash of each intent's ids, and at the same index its key. */
  readonly #names: number[] = [];
  readonly #keys: number[] = [];
  readonly #words: FilterDraft;
  readonly #facets: FacetValues[] = FACETS.map((field) => ({ field, values: new Set(), latest: undefined }));

  constructor(text: WaitingText) {
    this.#words = new FilterDraft(text);
  }

  addRecord({ record, searchable = searchableOf(record) }: Entry, time: number, bytes: number): void {
    this.firstId = Math.min(this.firstId, record.id);
    this.lastId = Math.max(this.lastId, record.id);
    this.bytes += bytes;
    this.#addFields(record, time);
    this.#words.add(searchable);
    for (const uuid of searchable.uuids) this.#ids.add(uuid);
  }

  addIntent(intent: IntentSummary): void {
    for (const id of [intent.intentId, intent.messageId]) {
      if (id === undefined) continue;
      this.#names.push(hashText(id));
      this.#keys.push(intent.intentKey);
    }
    if (isTerminal(intent.state)) {
      this.#unfinished.delete(intent);
      this.#read(intent);
    } else this.#unfinished.add(intent);
  }

  /** The keys of the intents whose `intentId` or `messageId` has this hash. */
  keysNamed(hash: number): number[] {
    return this.#names.includes(hash) ? this.#keys.filter((_, index) => this.#names[index] === hash) : [];
  }

  endBatch(): void {
    if (this.#ids.size === 0) return;
    const terms: string[] = [];
    for (const id of this.#ids) terms.push(idTerm(id));
    this.#idTerms.push(terms.join(' '));
    // A cleared Set's old table would still point at the ids.
    this.#ids = new Set();
  }

  /** The rows for the index. */
  finish(onFacet: (facet: string, value: string) => void): { terms: string; words: Buffer } {
    for (const intent of this.#unfinished) this.#read(intent);
    this.endBatch();
    const terms = [...this.#idTerms];
    const addFacet = (facet: string, value: string): void => {
      terms.push(facetTerm(facet, value));
      onFacet(facet, value);
    };
    for (const state of this.#states) addFacet(INTENT_STATE, state);
    for (const { field, values } of this.#facets) for (const value of values) addFacet(field.name, String(value));
    return { terms: terms.join(' '), words: this.#words.build() };
  }

  #read(intent: IntentSummary): void {
    this.#addFields(intent, parseTime(intent.time));
    this.#states.add(intent.state);
  }

  #addFields(subject: Subject, time: number): void {
    this.minTime = Math.min(this.minTime, time);
    this.maxTime = Math.max(this.maxTime, time);
    this.maxDurationMs = Math.max(this.maxDurationMs, subject.durationMs ?? 0);
    for (const facet of this.#facets) {
      const value = facet.field.read(subject, NO_PATH);
      if (value === undefined || value === facet.latest) continue;
      facet.latest = value;
      if (Array.isArray(value)) for (const item of value) facet.values.add(item);
      else facet.values.add(value);
    }
    for (const field of ID_FIELDS) {
      const value = field.read(subject, NO_PATH);
      if (typeof value === 'string') this.#ids.add(value);
      else if (Array.isArray(value)) for (const item of value) this.#ids.add(String(item));
    }
  }
}
