/** What a word is, for the filter and for the search index alike. */

const NON_ASCII = /[^\0-\x7f]/;
const UUID_SHAPE = '00000000-0000-0000-0000-000000000000';
/** What stands for each ASCII character in that shape. A pattern's branches on random digits are mispredicted. */
const SHAPE_CODES = Uint8Array.from({ length: 0x80 }, (_, code) =>
  /[\da-f]/i.test(String.fromCharCode(code)) ? UUID_SHAPE.charCodeAt(0) : code,
);
const SHORTEST_UUID_PREFIX = 4;

const LETTER = String.raw`\p{L}\p{N}\p{M}`;
/** Scripts that put no spaces between words, so that a word can start at any character. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー`;
const SPACED_LETTER = `(?:(?![${UNSPACED}])[${LETTER}])`;
// Looking a character up by its script is slow, so the common Chinese block is tried first.
const UNSPACED_RUN = `(?:[\\u4e00-\\u9fa5]|(?=[${LETTER}])[${UNSPACED}])+`;
const WORD = new RegExp(`${UNSPACED_RUN}|${SPACED_LETTER}+`, 'gu');
const UNSPACED_OR_GAP = new RegExp(`(${UNSPACED_RUN})|[^${LETTER}]`, 'gu');
const STARTS_UNSPACED = new RegExp(`^[${UNSPACED}]`, 'u');

/** Letters that Unicode does not decompose, but that people type without their stroke or as two. */
const PLAIN: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', ł: 'l', đ: 'd', ı: 'i', ς: 'σ' };

export function isAscii(text: string): boolean {
  return !NON_ASCII.test(text);
}

/** Takes away case, accents and width. */
export function fold(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, '')
    .replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter] ?? letter)
    .normalize('NFC');
}

export function wordsOf(text: string): string[] {
  return fold(text).match(WORD) ?? [];
}

/** The words of `wordsOf` with only ASCII between them. The unspaced ones go to `unspaced` instead. */
export function spacedWords(text: string, unspaced: string[]): string {
  const spaceOut = (_: string, run?: string): string => {
    if (run !== undefined) unspaced.push(run);
    return ' ';
  };
  return fold(text).replace(/[^\0-\x7f]+/g, (foreign) => foreign.replace(UNSPACED_OR_GAP, spaceOut));
}

export function isUnspaced(word: string): boolean {
  return STARTS_UNSPACED.test(word);
}

/** Matches folded text that has these words in a row. The last one may go on. */
export function phrasePattern(words: readonly string[]): RegExp {
  const parts = words.map((word, index) => {
    const previous = words[index - 1];
    if (previous === undefined) return isUnspaced(word) ? word : `(?<!${SPACED_LETTER})${word}`;
    return `[^${LETTER}]${isUnspaced(previous) || isUnspaced(word) ? '*' : '+'}${word}`;
  });
  return new RegExp(parts.join(''), 'u');
}

export function isUuid(text: string): boolean {
  if (text.length !== UUID_SHAPE.length) return false;
  for (let index = 0; index < UUID_SHAPE.length; index++) {
    if (SHAPE_CODES[Math.min(String.prototype.charCodeAt.call(text, index), 0x7f)] !== UUID_SHAPE.charCodeAt(index))
      return false;
  }
  return true;
}

/** Whether this could be how a UUID starts, as when someone copies a shortened id. */
export function isUuidPrefix(text: string): boolean {
  return text.length >= SHORTEST_UUID_PREFIX && isUuid(text + UUID_SHAPE.slice(text.length));
}
