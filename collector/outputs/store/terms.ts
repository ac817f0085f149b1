/** How texts, ids and facets are spelled in the search index, by the writer and by a search. */
import { FIELDS, type Field } from '../../filter/fields.ts';
import { visitTexts } from '../../filter/searchable.ts';
import { fold, isAscii, isUnspaced, isUuid, spacedWords } from '../../filter/words.ts';
import type { Searchable } from '../../model/batch.ts';
import { hashText } from '../../model/hash.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { BUCKET_SPAN } from './schema.ts';
import { mayHave, mayHaveRun } from './word-filter.ts';

/** No UUID starts with it, and the tokenizer takes it for a letter. */
const MARK = '§';
const UUID_GROUP_LENGTH = 8;

/** `call` has the values of `method`. */
export const FACETS = FIELDS.filter(({ facet, name }) => facet && name !== 'call');
/** An intent's state has its own facet: nearly every intent was once `working`, and few still are. */
export const INTENT_STATE = 'intent-state';

export const BUCKETS_WITH_TERMS = `SELECT DISTINCT rowid / ${BUCKET_SPAN} FROM search WHERE search MATCH ?`;

export function facetName({ name }: Field): string {
  return name === 'call' ? 'method' : name;
}

/** Cut to a small integer. A collision only adds a candidate. */
function hash(text: string): string {
  const state = hashText(text);
  return ((state ^ (state >>> 30)) & 0x3fffffff).toString(32);
}

/** One term for a whole id. That of a UUID starts as the UUID does, so that a shortened one is found as a prefix. */
export function idTerm(id: string): string {
  const folded = fold(id);
  return (isUuid(folded) ? folded.slice(0, UUID_GROUP_LENGTH) : MARK) + hash(folded);
}

export function facetTerm(facet: string, value: string): string {
  return MARK + hash(`${facet}:${value}`);
}

export function searchableOf(record: TrafficRecord): Searchable {
  const { intentId, contextId, messageId } = record;
  const texts: string[] = [];
  const uuids: string[] = [];
  let copiesOfText = 0;
  visitTexts(record, (text) => {
    // A record's `text` usually repeats a part of its payload.
    if (text === record.text && ++copiesOfText > 1) return;
    if (!isUuid(text)) texts.push(text);
    else if (text !== intentId && text !== contextId && text !== messageId) uuids.push(text);
  });
  const joined = texts.join(' ');
  // The word filter splits and folds ASCII itself. Node counts bytes far quicker than `isAscii` looks.
  if (Buffer.byteLength(joined) === joined.length) return { words: joined, unspaced: '', uuids };
  const runs: string[] = [];
  const words = Array.from(new Set(texts), (text) => (isAscii(text) ? text : spacedWords(text, runs)));
  return { words: words.join(' '), unspaced: runs.join(' '), uuids };
}

/** Conditions on a word filter, which that of every text with these words in a row satisfies. */
export function wordConditions(words: readonly string[], lastMayGoOn: boolean): string[] {
  return words.flatMap((word, index) =>
    isUnspaced(word) ? mayHaveRun(word) : mayHave(word, lastMayGoOn && index === words.length - 1),
  );
}

export function uuidPrefixQuery(start: string): string {
  return `"${start.slice(0, UUID_GROUP_LENGTH)}"*`;
}

export function exactly(term: string): string {
  return `"${term}"`;
}
