import { detach } from './memo.ts';

/** At most `length` code units, in whole characters. It is a copy, where a slice would keep a large text alive. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  const splitsPair = (text.codePointAt(length - 2) ?? 0) > 0xffff;
  return detach(`${text.slice(0, length - (splitsPair ? 2 : 1))}…`);
}
