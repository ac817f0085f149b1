import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Memo } from '../../collector/model/memo.ts';

test('in any order of keys, a memo gives what its function has given since it was last cleared', async () => {
  const steps = fc.array(fc.constantFrom('', 'a', 'b', 'a name too long to copy', 'x'.repeat(3000), null), {
    minLength: 30,
    maxLength: 60,
  });
  await fc.assert(
    fc.property(steps, (keys) => {
      let clears = 0;
      const memo = new Memo((key) => `${clears} ${key}`);
      for (const key of keys) {
        if (key !== null) expect(memo.get(key)).toBe(`${clears} ${key}`);
        else {
          clears += 1;
          memo.clear();
        }
      }
    }),
    { seed: 7 },
  );
});

test('keys that never repeat are forgotten', () => {
  const computed = [];
  const memo = new Memo((key) => computed.push(key));
  for (const key of ['first', 'first', ...Array.from({ length: 3000 }, (_, index) => `${index}`), 'first'])
    memo.get(key);
  expect(computed.filter((key) => key === 'first')).toHaveLength(2);
});
