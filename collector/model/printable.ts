// Control characters, and the direction overrides that can reorder a line.
const UNPRINTABLE = /[^ -~\u00a0-\u2027\u202f-\u2065\u206a-\uffff]/g;
/** How those start in UTF-8, the ones below the space aside. */
const FIRST_BYTES = [0x7f, 0xc2, 0xe2];

function escape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes captured text safe for one line of a terminal. Applied to a line of JSON, it keeps the value. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, escape);
}

/** Whether `printable` would leave these lines of JSON as they are. It spares decoding them to find out. */
export function isPrintableJson(utf8: Buffer): boolean {
  return FIRST_BYTES.every((first) => {
    for (let at = utf8.indexOf(first); at !== -1; at = utf8.indexOf(first, at + 1)) {
      const [second, third] = [(utf8[at + 1] ?? 0) & 0x3f, (utf8[at + 2] ?? 0) & 0x3f];
      const code = first === 0xe2 ? 0x2000 | (second << 6) | third : first === 0xc2 ? 0x80 | second : first;
      if (String.fromCharCode(code).search(UNPRINTABLE) === 0) return false;
    }
    return true;
  });
}
