/**
 * `text.charCodeAt(index)`, for loops over traffic. V8 has many kinds of string, and a loop that has met five of them looks
 * that method up for each character, at a quarter of the speed. Read `length` once, for the same reason.
 */
export function codeAt(text: string, index: number): number {
  return String.prototype.charCodeAt.call(text, index);
}
