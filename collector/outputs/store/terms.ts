/** How texts, ids and facets are spelled in the search index, by the writer and by a search. */
import { FIELDS, type Field } from '../../filter/fields.ts';
import { fold, isAscii, isUnspaced, isUuid, spacedOut } from '../../filter/words.ts';
import { hashText } from '../../model/hash.ts';
import { BUCKET_SPAN } from './schema.ts';
import { mayHave } from './word-filter.ts';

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

/** The word filter splits and folds ASCII itself. Unspaced scripts are indexed as overlapping pairs of characters. */
export function textWords(texts: readonly string[]): string {
  const joined = texts.join(' ');
  if (isAscii(joined)) return joined;
  return Array.from(new Set(texts), (text) => (isAscii(text) ? text : spacedOut(text, pairsOf))).join(' ');
}

/** With spaces between them. The last character stands alone, so that each one starts a term. */
function pairsOf(run: string): string {
  // "abc" becomes "ab bc c" by writing each later character twice, around a space.
  return run.replace(/(?!^)./gu, '$& $&');
}

/** Conditions on a word filter, which that of every text with these words in a row satisfies. */
export function wordConditions(words: readonly string[], lastMayGoOn: boolean): string[] {
  return words.flatMap((word, index) => {
    if (!isUnspaced(word)) return mayHave(word, lastMayGoOn && index === words.length - 1);
    return pairsOf(word)
      .split(' ')
      .map((pair) => mayHave(pair, true));
  });
}

export function uuidPrefixQuery(start: string): string {
  return `"${start.slice(0, UUID_GROUP_LENGTH)}"*`;
}

export function exactly(term: string): string {
  return `"${term}"`;
}
