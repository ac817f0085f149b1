import { isUtf8 } from 'node:buffer';
import { statSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFilter } from '../../collector/filter/index.ts';
import { jsonStart } from '../../collector/model/json.ts';
import { printable } from '../../collector/model/printable.ts';
import { shorten } from '../../collector/model/shorten.ts';
import { LineFormatter } from '../../collector/outputs/lines/formatter.ts';
import { numberBatch } from '../../collector/outputs/store/numbering.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { mayHaveRoundedNumber } from '../../collector/protocols/json-text.ts';
import { openCapture } from '../support/capture.ts';
import { batchOf, entryOf } from './support.ts';

/** Sends this JSON as a data part. */
function stored(data, headers) {
  const body = `{"message":{"messageId":"m","role":"ROLE_USER","parts":[{"data":${data}}]}}`;
  return storedCall({ path: '/message:send', headers, body });
}

/** Gives the stored line of a request, with a way to search for it. */
function storedCall({ path, headers, body }) {
  const harness = openCapture();
  harness.exchange({ path, headers: { 'A2A-Version': '1.0', ...headers }, body }, { body: { task: { id: 't' } } });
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
  ['{"id":12345678901234567890}', 'payload.**.id:12345678901234567000'],
  ['{"payload":0,"text":"$& \\"payload\\":0"}', 'payload.**.payload:0'],
])('the payload %j is one line with its value, and is found', (data, filter) => {
  const { line, finds } = stored(data);
  expect(line).not.toMatch(/[\r\n\t]/);
  expect(JSON.parse(line).payload.message.parts[0].data).toEqual(JSON.parse(data));
  expect([finds(filter), line.includes('890}')]).toEqual([true, false]);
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

test.each([
  '{"smile":":)", "quoted" : "{\\"a\\": 1, \\"a\\" : 2}", "path\\\\":"a : b"}',
  '{"inputSchema":{"properties":{"scopes":{"type":"array","items":{"type":"string"}}}}}',
  '{"inputSchema":{"scopes":[{"name":"read"}]}}',
])('without a repeated key, the raw bytes are stored: %s', (data) => {
  expect(stored(data).raw.toString()).toContain(data);
});

test.each([
  '{"jsonrpc":"2.0","method":"SendMessage","params":PARAMS,"id":1}',
  ' { "params": PARAMS , "id": "a", "method": "SendMessage", "jsonrpc": "2.0" } ',
  '{"id":"{","jsonrpc":"2.0","method":"SendMessage","params":PARAMS}',
  '{"jsonrpc":"2.0","method":"SendMessage","params":PARAMS,"id":"}"}',
  '{"jsonrpc":"2.0","method":"SendMessage","params":PARAMS,"id":1,"}":1}',
  '{"extra":{},"jsonrpc":"2.0","method":"SendMessage","params":PARAMS,"id":1,"more":[{}]}',
])('the payload of %s is its params and no more', (frame) => {
  const params = { message: { messageId: 'm', role: 'ROLE_USER', parts: [{ text: '}{ "payload":' }] } };
  const { line } = storedCall({ path: '/', body: frame.replace('PARAMS', JSON.stringify(params)) });
  expect(JSON.parse(line).payload).toEqual(params);
});

const framed = (text, space = '') =>
  `{"jsonrpc":"2.0","id":"é","params":${space}{"message":${space}{"messageId":"m","role":"ROLE_USER","parts":[{"text":"${text}"}]}},"method":"SendMessage","ü":1}\n`;

test.each([
  ['plain', Buffer.from(framed('hello').replace(/[éü]/g, 'a'))],
  ['spaced', Buffer.from(framed('hello', ' '))],
  ['Chinese', Buffer.from(framed('上海 \\",\\"payload\\": 😀'))],
  ['byte-order marked', Buffer.from(`\ufeff${framed('hello')}`)],
  ['Latin-1', Buffer.from(framed('café'), 'latin1')],
])('a %s body comes back byte for byte, also once a later answer has named its task', (_, body) => {
  const harness = openCapture();
  const call = harness.begin({ path: '/', headers: { 'A2A-Version': '1.0' }, body });
  harness.entries();
  const reader = new StoreReader(harness.db);
  expect([reader.raw(1), reader.record(1).record.intentId]).toEqual([body, 'm']);
  call.respond({ body: { jsonrpc: '2.0', id: 'é', result: { task: { id: 'task-"é}', contextId: 'c' } } } });
  call.end();
  harness.entries();
  expect(reader.raw(1)).toEqual(body);
  expect(reader.record(1).record).toMatchObject({
    intentId: 'task-"é}',
    contextId: 'c',
    payload: JSON.parse(new TextDecoder().decode(body)).params,
  });
  expect(isUtf8(reader.database.column('SELECT CAST(line AS BLOB) FROM records')[0])).toBe(true);
  harness.capture.close();
});

test('a file takes up its size once, not as payload and as raw bytes', () => {
  const file = 'QUJD'.repeat(250_000);
  const harness = openCapture();
  const body = { message: { messageId: 'm', role: 'ROLE_USER', parts: [{ raw: file }] } };
  harness.exchange({ path: '/message:send', headers: { 'A2A-Version': '1.0' }, body }, { body: { task: { id: 't' } } });
  harness.entries();
  harness.capture.close();
  expect(statSync(harness.db).size).toBeLessThan(1.5 * file.length);
  expect(new StoreReader(harness.db).raw(1).toString()).toBe(JSON.stringify(body));
});

test('a credential that comes back as a number is masked', () => {
  const { line, raw } = stored('{"caller":98765432109876543210}', { 'X-API-Key': '98765432109876543210' });
  expect([line.includes('987654321'), raw]).toEqual([false, undefined]);
});

test('printed lines hold on to little more memory than they fill', () => {
  const entries = [entryOf(undefined, {}, { raw: Buffer.alloc(400_000) })];
  const formatter = new LineFormatter({ maxLineBytes: 16_384, payloads: true });
  const { bytes } = formatter.formatBatch(entries, numberBatch(batchOf(...entries), 0));
  expect(JSON.parse(bytes).id).toBe(1);
  expect(bytes.buffer.byteLength).toBeLessThanOrEqual(2 * bytes.length);
});

test('every character is printed as it is where that is safe, and escaped where it is not', () => {
  const codes = [...Array(0x3100).keys(), 0xd800, 0xfeff, 0xffff, 0x1f600];
  const entries = codes.map((code) => entryOf(undefined, { text: `“${String.fromCodePoint(code)}` }));
  const formatter = new LineFormatter({ maxLineBytes: 16_384, payloads: true });
  const stored = numberBatch(batchOf(...entries), 0);
  expect(formatter.formatBatch(entries, stored).texts()).toEqual(stored.texts().map(printable));
});

test('a preview is the start of the whole JSON, in whole characters', async () => {
  await fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'grapheme' }), fc.integer({ min: 2, max: 60 }), (value, length) => {
      const preview = shorten(jsonStart(value, length), length);
      expect(preview).toBe(shorten(JSON.stringify(value), length));
      expect([preview.length <= length, preview.isWellFormed()]).toEqual([true, true]);
    }),
    { seed: 7, numRuns: 2000 },
  );
});

test('a run of 16 digits is seen wherever it stands, and a shorter one never', async () => {
  const run = fc.tuple(fc.nat(17), fc.constantFrom('', ',', '/:', 'Ĺ')).map(([count, gap]) => '7'.repeat(count) + gap);
  await fc.assert(
    fc.property(fc.array(run, { maxLength: 4 }), (runs) => {
      expect(mayHaveRoundedNumber(runs.join(''))).toBe(/\d{16}/.test(runs.join('')));
    }),
    { seed: 7, numRuns: 1000 },
  );
});
