import { expect, test } from 'vitest';
import { differences, withoutNoise } from '../../collector/replay/diff.ts';
import { applyEdits, parseSet, parseUnset } from '../../collector/replay/edits.ts';
import { parseExactly, stringifyExactly } from '../../collector/replay/exact-json.ts';
import { parsePath } from '../../collector/replay/json-path.ts';
import { runPaced } from '../../collector/replay/pacing.ts';

const PAYLOAD = '{"sku":"A","count":1,"id":12345678901234567891,"items":[{"n":1.0}]}';
const edit = (...edits) => stringifyExactly(applyEdits(parseExactly(PAYLOAD), edits, () => {}));

test.each([
  ['payload.sku=007', '"sku":"A"', '"sku":"007"'],
  ['payload.sku=123', '"sku":"A"', '"sku":"123"'],
  ['payload.sku=a=b', '"sku":"A"', '"sku":"a=b"'],
  ['payload.count=2', '"count":1', '"count":2'],
  ['payload.count="2"', '"count":1', '"count":"2"'],
  ['payload.id=98765432109876543219', '12345678901234567891', '98765432109876543219'],
  ['payload.items.0.n={"a":null}', '1.0', '{"a":null}'],
  ['payload.items[1]=true', '}]', '},true]'],
  ['payload["a.b"]=x', ']}', '],"a.b":"x"}'],
  ['payload.__proto__.x=1', ']}', '],"__proto__":{"x":1}}'],
])('--set %s', (text, before, after) => {
  expect(edit(parseSet(text))).toBe(PAYLOAD.replace(before, after));
});

test.each([
  [() => parseSet('sku=X'), 'payload.sku'],
  [() => parseSet('payload.sku'), 'PATH=VALUE'],
  [() => parseSet('payload..sku=1'), 'character 8'],
  [() => edit(parseSet('payload.items[5]=1')), 'a list of 1'],
  [() => edit(parseSet('payload.sku.x=1')), 'payload.sku is not an object'],
  [() => edit(parseSet('payload.id.x=1')), 'payload.id is not an object'],
  [() => edit(parseUnset('payload.nothing')), 'no payload.nothing'],
])('a bad edit names its fault (%#)', (attempt, message) => {
  expect(attempt).toThrow(message);
});

test.each([
  [{ requestId: 1 }, { requestId: 2 }, true],
  [{ order_id: 'ord-9a8b7c6d' }, { order_id: 'ord-1b2c3d4e' }, true],
  [{ created_at: 1798896784 }, { created_at: 1798896999.5 }, true],
  [{ nonce: 'a' }, { nonce: 'b' }, true],
  [{ note: 'at 2027-01-02T12:00:00Z' }, { note: 'at 2027-01-03 01:02:03.456+01:00' }, true],
  [{ product_id: 7 }, { product_id: 8 }, false],
  [{ id: 'ABC-123' }, { id: 'XYZ-123' }, false],
  [{ paid: 1798896784 }, { paid: 1798896999 }, false],
  [{ delivery: '2027-01-02' }, { delivery: '2027-01-09' }, false],
  [{ stock: 42 }, { stock: '42' }, false],
  [{ nonce: 'a' }, {}, false],
])('%j against %j is the same: %s', (original, replayed, same) => {
  expect(differences(withoutNoise(original, []), withoutNoise(replayed, [])).length === 0).toBe(same);
});

test.each([
  ['a', ['c']],
  ['a[*].x', ['a[0].y', 'c']],
  ['**.y', ['a[0].x', 'c']],
  ['a.0.x.deeper', ['a[0].x', 'a[0].y', 'c']],
])('--ignore %s', (pattern, paths) => {
  const value = (n) => ({ a: [{ x: n, y: n }], c: n });
  expect(differences(value(1), value(2), [parsePath(pattern)]).map(({ path }) => path)).toEqual(paths);
});

test('--rate holds back starts, however many may run at once', async () => {
  const began = performance.now();
  const starts = [];
  await runPaced([0, 1, 2, 3], { concurrency: 4, rate: 50 }, new AbortController().signal, async () => {
    starts.push(performance.now() - began);
  });
  // A timer may fire a millisecond early.
  starts.forEach((start, index) => expect(start).toBeGreaterThan(index * 20 - 2));
  expect(starts).toHaveLength(4);
});
