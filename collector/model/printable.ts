// Control characters, and the direction overrides that can reorder a line.
const UNPRINTABLE = /[^ -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/g;

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes captured text safe for one line of a terminal. Applied to a line of JSON, it keeps the value. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escape);
}
