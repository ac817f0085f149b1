// Control characters, and the direction overrides that can reorder a line.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes captured text safe for one line of a terminal. Applied to a line of JSON, it keeps the value. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escape);
}
