import Database from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { wordsOf } from '../../collector/filter/words.ts';
import { searchableOf, wordConditions } from '../../collector/outputs/store/terms.ts';
import { WaitingText } from '../../collector/outputs/store/waiting-text.ts';
import { FilterDraft } from '../../collector/outputs/store/word-filter.ts';

const sqlite = new Database(':memory:');

function filterOf(texts) {
  const draft = new FilterDraft(new WaitingText());
  draft.add(searchableOf({ payload: texts, findings: [] }));
  return draft.build();
}

function passes(bits, words, lastMayGoOn) {
  const condition = wordConditions(words, lastMayGoOn).join(' AND ');
  return sqlite.prepare(`SELECT ${condition} FROM (SELECT ? AS bits)`).pluck().get(bits) === 1;
}

const character = fc.oneof(
  fc.constantFrom(...'abcXYZ019 -_.\n\0éßİＡ上海东っ서🚚𠀀'),
  fc.string({ unit: 'grapheme', minLength: 1, maxLength: 1 }),
);

test('every word of its texts passes, and so does every start of one', async () => {
  await fc.assert(
    fc.property(fc.array(fc.string({ unit: character, maxLength: 40 }), { maxLength: 30 }), (texts) => {
      const bits = filterOf(texts);
      for (const word of texts.flatMap(wordsOf)) {
        expect(passes(bits, [word], false), word).toBe(true);
        const start = [...word].slice(0, Math.ceil([...word].length / 2)).join('');
        expect(passes(bits, [start], true), start).toBe(true);
      }
    }),
    { seed: 7, numRuns: 150 },
  );
});

test.each(['a', 'é', 'ж'])('no word is lost anywhere in a long text that starts with %s', (first) => {
  const words = Array.from({ length: 2500 }, (_, index) => `w${index}`.padEnd(29, 'x'));
  const bits = filterOf([`${first} ${words.join(' ')}`]);
  expect(words.filter((word) => !passes(bits, [word], false))).toEqual([]);
});

test('in unspaced scripts every piece of a run passes, and other orders of its characters seldom do', () => {
  const run = [...'上海的天气𠀀很好っ서울'];
  const bits = filterOf([`x${run.join('')}y`]);
  const pieces = run.flatMap((_, start) => [1, 2, 3].map((length) => run.slice(start, start + length).join('')));
  expect(pieces.filter((piece) => !passes(bits, wordsOf(piece), false))).toEqual([]);
  const reversed = run.slice(1).map((character, index) => character + run[index]);
  expect(reversed.filter((piece) => passes(bits, wordsOf(piece), false)).length).toBeLessThan(3);
});

test.each([10, 1000, 3000, 100_000])('with %i ids, their near neighbours seldom pass', (count) => {
  const id = (index) => `sku${index}`;
  const bits = filterOf(Array.from({ length: count }, (_, index) => id(1_000_000 + 2 * index)));
  const neighbours = Array.from({ length: 1000 }, (_, index) => id(1_000_001 + 2 * index));
  expect(passes(bits, [id(1_000_000 + 2 * (count - 1))], false)).toBe(true);
  expect(neighbours.filter((word) => passes(bits, [word], true)).length).toBeLessThan(30);
});

test('its size follows the different words, not the length of the text', () => {
  expect(filterOf(['the same few words '.repeat(2000)]).length).toBeLessThan(1024);
});

test('filters that are drafted in turn keep their own words, also when the waiting text grows or was used before', () => {
  const waiting = new WaitingText();
  for (const round of ['first', 'second', 'third']) {
    const drafts = [new FilterDraft(waiting), new FilterDraft(waiting)];
    const padding = round === 'second' ? 'pad '.repeat(100_000) : '';
    const words = Array.from({ length: 20 }, (_, index) => [`${round}${index}`, String.fromCharCode(0x4e00 + index)]);
    words.forEach((own, index) => drafts[index % 2].add(searchableOf({ text: padding + own.join(' '), findings: [] })));
    drafts.forEach((draft, side) => {
      const bits = draft.build();
      const found = words.filter((own) => own.every((word) => passes(bits, [word], false)));
      expect(found).toEqual(words.filter((_, index) => index % 2 === side));
    });
    waiting.clear();
  }
});

test("a record's text counts when no part of its payload has it whole", () => {
  const record = { payload: { parts: ['ware', 'house'] }, text: 'warehouse', findings: [] };
  expect(searchableOf(record).words).toBe('ware house warehouse');
  expect(searchableOf({ ...record, payload: { parts: ['warehouse'] } }).words).toBe('warehouse');
});
