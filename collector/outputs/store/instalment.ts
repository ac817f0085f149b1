import { ID_FIELDS, type Field, type Subject } from '../../filter/fields.ts';
import type { Entry } from '../../model/batch.ts';
import type { IntentSummary } from '../../model/intent.ts';
import { parseTime } from '../../model/record.ts';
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

/** What one bucket has gained since the index was last written. */
export class Instalment {
  firstId = Infinity;
  lastId = 0;
  minTime = Infinity;
  maxTime = -Infinity;
  maxDurationMs = 0;
  bytes = 0;
  readonly ids = new Set<string>();
  readonly intents = new Set<IntentSummary>();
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
    for (const uuid of searchable.uuids) this.ids.add(uuid);
  }

  /** The rows for the index. Intents are read now, as they finally stand. */
  finish(onFacet: (facet: string, value: string) => void): { terms: string; words: Buffer } {
    const states = new Set<string>();
    for (const intent of this.intents) {
      this.#addFields(intent, parseTime(intent.time));
      states.add(intent.state);
    }
    const terms: string[] = [];
    const addFacet = (facet: string, value: string): void => {
      terms.push(facetTerm(facet, value));
      onFacet(facet, value);
    };
    for (const state of states) addFacet(INTENT_STATE, state);
    for (const { field, values } of this.#facets) for (const value of values) addFacet(field.name, String(value));
    for (const id of this.ids) terms.push(idTerm(id));
    return { terms: terms.join(' '), words: this.#words.build() };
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
      if (typeof value === 'string') this.ids.add(value);
      else if (Array.isArray(value)) for (const item of value) this.ids.add(String(item));
    }
  }
}
