import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Lines } from '../../collector/model/lines.ts';
import { LineWriter } from '../../collector/outputs/store/line-writer.ts';

const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.constantFrom('\ud800', 'a\n', '"', '\\', '\x7f'));
const key = fc.oneof(fc.constantFrom('type', 'payload', 'http', '1'), text);
const number = fc.oneof(fc.double(), fc.integer(), fc.constantFrom(0, -0, 9, 10, 999, 1000, 2 ** 30 - 1, 2 ** 30));
const value = fc.oneof(text, number, fc.jsonValue(), fc.anything({ key, values: [text, fc.constant(undefined)] }));

test('lines are those of JSON.stringify, whatever they share with the line before', async () => {
  const lists = fc.array(value, { minLength: 1, maxLength: 5 }).chain((values) => {
    const shared = fc.constantFrom(...values);
    const member = fc.oneof(shared, fc.array(shared, { maxLength: 3 }), fc.dictionary(key, shared, { maxKeys: 2 }));
    const fields = { type: shared, 1: shared, payload: member, http: member, last: member };
    return fc.array(fc.tuple(fc.boolean(), fc.record(fields, { requiredKeys: [] })));
  });
  await fc.assert(
    fc.property(lists, (list) => {
      const lines = new Lines(0);
      const writers = [new LineWriter(lines), new LineWriter(lines)];
      for (const [second, object] of list) writers[Number(second)].add(object);
      expect(lines.bytes.toString()).toBe(list.map(([, object]) => `${JSON.stringify(object)}\n`).join(''));
    }),
    { seed: 7, numRuns: 2000 },
  );
});

test("a payload's own JSON stands only in its own line, and only for the record's payload", () => {
  const lines = new Lines(0);
  const writer = new LineWriter(lines);
  const record = { id: 1, payload: { a: 1 }, error: { payload: 2 } };
  writer.add(record, Buffer.from('{"a": 1.0}'));
  writer.add(record);
  expect(lines.texts()).toEqual(['{"id":1,"payload":{"a": 1.0},"error":{"payload":2}}', JSON.stringify(record)]);
});
