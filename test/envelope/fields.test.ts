import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { wholeFields } from '../../collector/protocols/envelope/fields.ts';

function outcome(read) {
  try {
    return read().map(({ number, wireType, value }) => [number, wireType, value]);
  } catch (error) {
    return error.message;
  }
}

test('a message inside another reads as it does alone, whatever follows it', async () => {
  const bytes = fc.array(fc.constantFrom(0, 1, 2, 8, 9, 10, 11, 12, 13, 0x80), { maxLength: 8 });
  await fc.assert(
    fc.property(bytes, (inner) => {
      const [field] = wholeFields(Buffer.from([10, inner.length, ...inner, ...Array(12).fill(8), 0x2a, 1, 0xff]));
      expect(outcome(() => field.fields())).toEqual(outcome(() => wholeFields(Buffer.from(inner))));
    }),
    { seed: 7, numRuns: 5000 },
  );
});
