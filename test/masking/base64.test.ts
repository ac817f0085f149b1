import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { base64Length } from '../../collector/protocols/base64.ts';

const file = randomBytes(30_000).toString('base64');

test('a file in either alphabet is base64 up to its padding', () => {
  const urlSafe = randomBytes(30_000).toString('base64url');
  expect([file, urlSafe, `${file}QQ==`, ''].map(base64Length)).toEqual([40_000, 40_000, 40_002, 0]);
});

test.each([0, 1, 16_381, 16_382, 16_383, 16_384, 20_000, 39_999])('any other character is found at %i', (at) => {
  // The low byte of U+0141 is an "A".
  const codes = [...Array(0x200).keys(), 0x4e41, 0xd841];
  const strays = codes.map((code) => String.fromCharCode(code)).filter((stray) => !/[A-Za-z0-9+/_-]/.test(stray));
  expect(strays.filter((stray) => base64Length(file.slice(0, at) + stray + file.slice(at + 1)) !== at)).toEqual([]);
});
