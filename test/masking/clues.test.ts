import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ClueFinder } from '../../collector/protocols/masking/clues.ts';

test('finds just the groups that a plain search for each clue finds', async () => {
  const groups = [['sk-', 'sk_live_'], [], ['key>', 'key is ', 'Key>'], ['hooks\\', 'sk_']];
  const finder = new ClueFinder(groups);
  const piece = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 2 }),
    fc.tuple(fc.constantFrom(...groups.flat()), fc.nat(9)).map(([clue, length]) => clue.slice(0, length)),
  );
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
      const text = pieces.join('');
      const bits = groups.map((clues, index) => Number(clues.some((clue) => text.includes(clue))) << index);
      expect(finder.groupsIn(text)).toBe(bits.reduce((all, bit) => all | bit));
    }),
    { seed: 11, numRuns: 3000 },
  );
});
