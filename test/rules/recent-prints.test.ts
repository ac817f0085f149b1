import { expect, test } from 'vitest';
import { RecentPrints } from '../../collector/intents/rules/history/recent-prints.ts';
import { hashText } from '../../collector/model/hash.ts';

test('it always has the latest names, forgets old ones, and invents none', () => {
  const prints = new RecentPrints(100);
  for (let index = 0; index < 1000; index++) {
    expect(prints.get(`nonce-${index}`)).toBeUndefined();
    prints.set(`nonce-${index}`, -index);
    const oldest = Math.max(0, index - 99);
    expect(prints.get(`nonce-${oldest}`)).toBe(-oldest | 0);
  }
  expect(prints.get('nonce-799')).toBeUndefined();
});

test('a name that is filed again has its newer print, and is kept anew', () => {
  const prints = new RecentPrints(4);
  for (let index = 0; index < 50; index++) {
    prints.set('again', index);
    prints.set(`other-${index}`, 7);
    expect(prints.get('again')).toBe(index);
  }
});

test('names that collide in one hash are told apart', () => {
  const prints = new RecentPrints(10);
  expect(hashText('costarring')).toBe(hashText('liquid'));
  prints.set('costarring', 1);
  expect(prints.get('liquid')).toBeUndefined();
  prints.set('liquid', 2);
  expect([prints.get('costarring'), prints.get('liquid')]).toEqual([1, 2]);
});
