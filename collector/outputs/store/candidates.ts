import type { Condition } from '../../filter/conditions.ts';
import type { FieldTerm, Filter, TextTerm } from '../../filter/parse.ts';
import { UNSEARCHED_KEYS } from '../../filter/searchable.ts';
import { isUuidPrefix, wordsOf } from '../../filter/words.ts';
import type { Database } from './database.ts';
import { BUCKET_SIZE, BUCKET_SPAN } from './schema.ts';
import * as terms from './terms.ts';

/** A facet with more values than this, or a pattern that matches more, is left to the scan. */
const MAX_FACET_VALUES = 10_000;
const MAX_EXPANSION = 200;
/** Further words narrow little. */
const MAX_WORDS = 8;

/** `undefined` stands for every bucket. */
export type Buckets = Set<number> | undefined;
export type Table = 'records' | 'intents';

/** The indexed buckets that may hold a match. Only the filter decides, so too many is merely slow. */
export function candidateBuckets(database: Database, table: Table, filter: Filter): Buckets {
  return new Narrower(database, table).narrow(filter);
}

class Narrower {
  readonly #database: Database;
  readonly #table: Table;

  constructor(database: Database, table: Table) {
    this.#database = database;
    this.#table = table;
  }

  narrow(filter: Filter): Buckets {
    switch (filter.kind) {
      case 'and':
        return intersection(filter.of, (part) => this.narrow(part));
      case 'or':
        return union(filter.of.map((part) => this.narrow(part)));
      case 'not': {
        const term = filter.of;
        // Every intent has exactly one state, so the opposite of some states is the others.
        if (term.kind !== 'field' || this.#facetOf(term) !== terms.INTENT_STATE) return undefined;
        return this.#facet(terms.INTENT_STATE, (value) => !term.condition.test(value));
      }
      case 'text':
        return this.#freeText(filter);
      case 'field':
        return this.#field(filter);
    }
  }

  #facetOf({ field }: FieldTerm): string {
    return this.#table === 'intents' && field.name === 'state' ? terms.INTENT_STATE : terms.facetName(field);
  }

  #field(term: FieldTerm): Buckets {
    const { field, path, condition } = term;
    if (field.facet) return this.#facet(this.#facetOf(term), condition.test);
    if (condition.kind === 'phrase') return this.#phrase(condition);
    if (condition.kind === 'range') return this.#range(field.name, condition.min, condition.max);
    if (condition.kind !== 'equals') return undefined;
    if (field.kind === 'id') return this.#id(condition.text);
    if (field.name !== 'payload' || [...UNSEARCHED_KEYS, '*', '**'].includes(path.at(-1) ?? '')) return undefined;
    return union([this.#id(condition.text), this.#words(wordsOf(condition.text), false)]);
  }

  #freeText({ inText, asId }: TextTerm): Buckets {
    if (inText.kind !== 'phrase' || asId.kind !== 'equals') return undefined;
    return union([this.#id(asId.text), this.#phrase(inText)]);
  }

  #phrase({ text, words }: Extract<Condition, { kind: 'phrase' }>): Buckets {
    const inWords = this.#words(words, true);
    return isUuidPrefix(text) ? union([inWords, this.#search(terms.uuidPrefixQuery(text))]) : inWords;
  }

  #words(words: string[], lastMayGoOn: boolean): Buckets {
    const conditions = terms.wordConditions(words, lastMayGoOn).slice(0, MAX_WORDS);
    if (conditions.length === 0) return undefined;
    const sql = `SELECT id / ${BUCKET_SPAN} FROM words WHERE ${conditions.join(' AND ')}`;
    return new Set(this.#database.sqlite.prepare<[], number>(sql).pluck().all());
  }

  #id(id: string): Buckets {
    return this.#search(terms.exactly(terms.idTerm(id)));
  }

  #facet(facet: string, test: Condition['test']): Buckets {
    const values = this.#database.column<string>(
      `SELECT value FROM facets WHERE field = ? LIMIT ${MAX_FACET_VALUES}`,
      facet,
    );
    const matching = values.filter(test);
    if (values.length === MAX_FACET_VALUES || matching.length > MAX_EXPANSION) return undefined;
    if (matching.length === 0) return new Set();
    return this.#search(matching.map((value) => terms.exactly(terms.facetTerm(facet, value))).join(' OR '));
  }

  #range(name: string, min: number, max: number): Buckets {
    const where = (condition: string, ...bounds: number[]): Buckets =>
      new Set(this.#database.column<number>(`SELECT bucket FROM buckets WHERE ${condition}`, ...bounds));
    if (['time', 'since', 'until'].includes(name)) return where('max_time >= ? AND min_time <= ?', min, max);
    if (name === 'duration') return min > 0 ? where('max_duration_ms >= ?', min) : undefined;
    if (name === 'key') return where('bucket BETWEEN ? AND ?', Math.floor(min / BUCKET_SIZE), max / BUCKET_SIZE);
    if (name === 'id') return where('last_id >= ? AND first_id <= ?', min, max);
    if (name !== 'exchange') return undefined;
    return where(
      `bucket BETWEEN ? AND ? OR bucket IN
         (SELECT owner / ${BUCKET_SIZE} FROM records WHERE exchange BETWEEN ? AND ? AND exchange <> owner)`,
      ...[Math.floor(min / BUCKET_SIZE), max / BUCKET_SIZE, min, max],
    );
  }

  #search(query: string): Set<number> {
    return new Set(this.#database.column<number>(terms.BUCKETS_WITH_TERMS, query));
  }
}

function union(sets: Buckets[]): Buckets {
  const all = new Set<number>();
  for (const set of sets) {
    if (!set) return undefined;
    for (const bucket of set) all.add(bucket);
  }
  return all;
}

/** Stops asking once so few buckets are left that reading them is quicker. */
function intersection<Part>(parts: Part[], narrow: (part: Part) => Buckets): Buckets {
  let common: Buckets;
  for (const part of parts) {
    if (common && common.size <= 2) break;
    const set = narrow(part);
    if (set) common = common ? new Set([...common].filter((bucket) => set.has(bucket))) : set;
  }
  return common;
}
