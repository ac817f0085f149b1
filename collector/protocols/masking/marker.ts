const MARKER = /\[masked-[0-9a-f]{8}\]/;
const ONLY_MARKER = new RegExp(`^${MARKER.source}$`);

export const FINGERPRINT_DIGITS = 8;

/** What stands in a credential's place. It needs no escaping in JSON, a header or a query. */
export function marker(fingerprint: string): string {
  return `[masked-${fingerprint}]`;
}

export function isMarker(text: string): boolean {
  return ONLY_MARKER.test(text);
}

/** Whether a string, or any key or string inside a JSON value, had a credential taken out. */
export function containsMask(value: unknown): boolean {
  if (typeof value === 'string') return MARKER.test(value);
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, member]) => MARKER.test(key) || containsMask(member));
}
