import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRecord } from '../../collector/model/record.ts';
import { completionsOf, wordAt } from '../../dashboard/model/filters.ts';
import { formatShare, sourceParts } from '../../dashboard/model/format.ts';
import { layOut } from '../../dashboard/model/graph-layout.ts';
import { LIVE_ROWS, RowWindow } from '../../dashboard/model/row-window.ts';
import { foldRuns, sequenceOf } from '../../dashboard/model/sequence.ts';
import { sideBySide, splitAtChange } from '../../dashboard/model/side-by-side.ts';

test('whatever happens to a list, it ends up as the newest stretch of the truth, with no hole', async () => {
  const step = fc.tuple(fc.constantFrom('arrive', 'change', 'vanish', 'hold', 'follow', 'ask', 'answer'), fc.nat(2500));
  const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
    const truth = new Map(Array.from({ length: 500 }, (_, index) => [index + 1, { key: index + 1, version: 0 }]));
    const newestFirst = () => [...truth.values()].reverse();
    const window = new RowWindow(({ key }) => key);
    let newest = truth.size;
    let deliver;
    const put = (rows) =>
      window.update(
        rows.map((row) => (truth.set(row.key, row), row)),
        [],
      );
    function ask() {
      const before = window.next;
      const older = newestFirst().filter(({ key }) => key < (before ?? Infinity));
      window.expectPage();
      deliver = () => window.addPage(before, older.slice(0, 100), older[100] && older[99].key);
    }
    const near = (distance) => (window.next ?? newest) + 20 - (distance % 120);
    const actions = {
      arrive: (count) => put(Array.from({ length: count }, () => ({ key: ++newest, version: 0 }))),
      change: (distance) => truth.has(near(distance)) && put([{ key: near(distance), version: distance + 1 }]),
      vanish: (distance) => truth.delete(near(distance)) && window.update([], [near(distance)]),
      hold: () => window.setFollowing(false),
      follow: () => window.setFollowing(true),
      ask: () => !deliver && window.next !== undefined && ask(),
      answer: () => (deliver = void deliver?.()),
    };
    ask();
    for (const [name, amount] of [['answer'], ...steps, ['answer'], ['follow'], ['arrive', 1]]) actions[name](amount);
    window.arrange();
    expect(JSON.stringify(window.rows)).toBe(
      JSON.stringify(newestFirst().filter(({ key }) => key >= (window.next ?? 0))),
    );
    expect(window.rows.length).toBeLessThanOrEqual(2 * LIVE_ROWS);
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
});

test.for([
  ['sta', ['state:', 'status:']],
  ['a (-pay', ['payload.']],
  ['state:failed,re', ['input-required', 'auth-required', 'rejected']],
  ['to:inv', ['"agent://acme/inventory"']],
  ['has:fin', ['finding']],
  ['"in quotes sta', []],
  ['state:failed ', []],
])('%s is completed', ([text, expected]) => {
  const word = wordAt(text, text.length);
  const completions = word ? completionsOf(word, ['agent://acme/inventory', 'order']) : [];
  expect(completions.map((completion) => completion.text)).toEqual(expected);
});

test('a diff marks only the members that differ, and in them only the words', () => {
  const lines = sideBySide(
    { same: [1], text: 'ships on Monday', gone: 1 },
    { same: [1], text: 'ships on Friday', added: [] },
  );
  expect(lines.filter(({ changed }) => changed).map(({ left, right }) => [left, right])).toEqual([
    ['text: "ships on Monday"', 'text: "ships on Friday"'],
    ['gone: 1', undefined],
    [undefined, 'added: []'],
  ]);
  expect(splitAtChange('on Monday.', 'on Friday.')).toEqual(['on ', 'Monday', '.']);
});

test('a long run of stream events is folded, but not the one with a finding', () => {
  const event = (id) => ({ ...createRecord('event', id), id, findings: id === 50 ? [{ code: 'odd' }] : [] });
  const { steps } = sequenceOf(
    Array.from({ length: 100 }, (_, id) => event(id)),
    [],
  );
  expect(foldRuns(steps).map(({ record, label }) => record?.id ?? label)).toEqual([
    0,
    1,
    '46 more events',
    48,
    49,
    50,
    51,
    52,
    '45 more events',
    98,
    99,
  ]);
});

test('any graph, cycles included, gives each agent a place of its own', async () => {
  const name = fc.constantFrom(...'abcdefg');
  const property = fc.property(fc.array(fc.record({ from: name, to: name })), (edges) => {
    const places = new Set([...layOut(edges).places.values()].map(({ x, y }) => `${x} ${y}`));
    expect(places.size).toBe(new Set(edges.flatMap(({ from, to }) => [from, to])).size);
  });
  await fc.assert(property, { seed: 3 });
});

test("a source keeps its workload and its replica's suffix, and a share is 100% only when it is all", () => {
  const shown = ['warehouse-6b4d9c8f7c-t3w8n', 'order-inventory-0', 'laptop'].map((source) => sourceParts(source));
  expect(shown).toEqual([['warehouse', '-t3w8n'], ['order-inventory', '-0'], ['laptop']]);
  expect([formatShare(999, 1000), formatShare(3, 3), formatShare(1, 3)]).toEqual(['>99%', '100%', '33%']);
});
