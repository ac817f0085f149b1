import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHead, parseHeaders } from '../../collector/wire/head.ts';

test('a head reads the same whatever heads came before it', async () => {
  const header = fc.tuple(fc.constantFrom('a', 'aa', 'Content-Length'), fc.constantFrom('', '1', '11', 'a: 1'));
  const head = fc.tuple(fc.array(header, { maxLength: 4 }), fc.constantFrom('\r\n', '\n'), fc.nat(2));
  await fc.assert(
    fc.property(fc.array(head), (heads) => {
      for (const [headers, lineEnd, ends] of heads) {
        const lines = headers.map(([name, value]) => `${name}: ${value}`);
        const text = ['GET /a HTTP/1.1', ...lines].join(lineEnd) + lineEnd.repeat(ends);
        expect(parseHead(text)).toEqual({ version: '1.1', method: 'GET', target: '/a', status: 0, headers });
        expect(parseHeaders(lines.join(lineEnd) + lineEnd.repeat(ends))).toEqual(headers);
      }
    }),
    { seed: 7, numRuns: 500 },
  );
});

test('a folded line extends its header in that head only', () => {
  expect(parseHeaders('a: 1\r\n\tmore: 2\r\n')).toEqual([['a', '1 more: 2']]);
  expect(parseHeaders('a: 1\r\n')).toEqual([['a', '1']]);
});
