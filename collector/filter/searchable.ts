import type { TrafficRecord } from '../model/record.ts';

/** A2A fields that hold no words: the bytes of a file, and a time. */
export const UNSEARCHED_KEYS: readonly string[] = ['raw', 'timestamp'];

/** Shows `visit` each text of a record that free text is matched against. */
export function visitTexts(record: TrafficRecord, visit: (text: string) => void): void {
  if (record.payload !== undefined) visitValues(record.payload, record.protocol === 'a2a', visit);
  if (record.text !== undefined) visit(record.text);
  if (record.method !== undefined) visit(record.method);
  if (record.from !== undefined) visit(record.from);
  if (record.to !== undefined) visit(record.to);
  if (record.message !== undefined) visit(record.message);
  if (record.unreadable !== undefined) visit(record.unreadable);
  if (record.error !== undefined) visitValues(record.error, false, visit);
  for (const finding of record.findings) {
    visit(finding.code);
    visit(finding.message);
  }
}

function visitValues(value: unknown, a2a: boolean, visit: (text: string) => void): void {
  if (typeof value === 'string') visit(value);
  else if (typeof value === 'number' || typeof value === 'boolean' || value === null) visit(String(value));
  else if (Array.isArray(value)) for (const item of value) visitValues(item, a2a, visit);
  else if (typeof value === 'object') {
    for (const key in value) {
      const child = (value as Record<string, unknown>)[key];
      if (!(a2a && typeof child === 'string' && UNSEARCHED_KEYS.includes(key))) visitValues(child, a2a, visit);
    }
  }
}
