import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFilter } from '../../collector/filter/index.ts';
import { jsonStart } from '../../collector/model/json.ts';
import { shorten } from '../../collector/model/shorten.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { openCapture } from '../support/capture.ts';

/** Sends this JSON as a data part, and gives the stored line with a way to search for it. */
function stored(data) {
  const body = `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"data":${data}}]}}`;
  const harness = openCapture();
  harness.exchange({ path: '/message:send', headers: { 'A2A-Version': '1.0' }, body }, { body: { task: { id: 't' } } });
  harness.entries();
  harness.capture.close();
  const reader = new StoreReader(harness.db);
  const finds = (filter) => reader.records({ filter: parseFilter(filter) }).items.length === 1;
  return { line: reader.record(1).line, raw: reader.raw(1), finds };
}

test.each([
  ['{"n": 1e3, "small": 1e-05}', 'payload.**.n:1000 payload.**.small:0.00001 1000'],
  ['{\r\n\t"city": "Basel"\n}', 'basel'],
  ['{"city": "\\u0042asel"}', 'basel'],
  ['{"payload":0,"text":"$& \\"payload\\":0"}', 'payload.**.payload:0'],
])('the payload %j is one line with its value, and is found', (data, filter) => {
  const { line, finds } = stored(data);
  expect(line).not.toMatch(/[\r\n\t]/);
  expect(JSON.parse(line).payload.message.parts[0].data).toEqual(JSON.parse(data));
  expect(finds(filter)).toBe(true);
});

test.each([
  '{"password":"hunter2hunter2","password":null}',
  '{"password" : "hunter2hunter2", "password" : null}',
  '{"a":"Bearer hunter2hunter2","a":1,"b\\\\":2}',
  '{"a":{"headers":[["x-api-key","hunter2hunter2"]]},"a":1}',
])('a credential under a repeated key is in neither the line nor the raw bytes: %s', (data) => {
  const { line, raw } = stored(data);
  expect(`${line} ${raw}`).not.toContain('hunter2');
});

test('colons that only look like keys leave the raw bytes stored', () => {
  const data = '{"smile":":)", "quoted" : "{\\"a\\": 1, \\"a\\" : 2}", "path\\\\":"a : b"}';
  expect(stored(data).raw.toString()).toContain(data);
});

test('a preview is the start of the whole JSON, in whole characters', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'grapheme' }), fc.integer({ min: 2, max: 60 }), (value, length) => {
      const preview = shorten(jsonStart(value, length), length);
      expect(preview).toBe(shorten(JSON.stringify(value), length));
      expect([preview.length <= length, preview.isWellFormed()]).toEqual([true, true]);
    }),
    { seed: 7, numRuns: 2000 },
  );
});
