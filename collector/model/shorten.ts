/** At most `length` code units, in whole characters. It is a copy, where a slice would keep a large text alive. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${Array.from(text.slice(0, length)).slice(0, -1).join('')}…`;
}
