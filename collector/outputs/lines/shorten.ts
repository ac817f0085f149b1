import { isObject } from '../../model/json.ts';
import { printable } from '../../model/printable.ts';
import type { TrafficRecord } from '../../model/record.ts';

const BULKY_FIELDS = ['payload', 'text', 'diff'];
const SHORTEST_CLIP = 32;

/** A record as one line of under `maxBytes`, line end included. `json` is the whole record. */
export function fitLine(record: TrafficRecord, json: string | Buffer, maxBytes: number): string {
  const whole = json.length < maxBytes ? printable(json.toString()) : undefined;
  if (whole !== undefined && fits(whole, maxBytes)) return whole;
  const short: Record<string, unknown> = { ...record, truncated: true };
  // The content gives way first. Only if that is not enough do headers, findings and ids.
  for (const fields of [BULKY_FIELDS, Object.keys(record)]) {
    for (let length = maxBytes >> 1; length >= SHORTEST_CLIP; length >>= 1) {
      for (const field of fields) short[field] = clip(short[field], length, { left: 2 * length });
      const line = printable(JSON.stringify(short));
      if (fits(line, maxBytes)) return line;
    }
  }
  return JSON.stringify({ type: record.type, id: record.id, time: record.time, findings: [], truncated: true });
}

function fits(line: string, maxBytes: number): boolean {
  return line.length * 3 + 1 < maxBytes || (line.length < maxBytes && Buffer.byteLength(line) + 1 < maxBytes);
}

/** Keeps the shape and the start of a value: strings up to `length`, and members until the allowance is spent. */
function clip(value: unknown, length: number, allowance: { left: number }): unknown {
  allowance.left -= 4;
  if (typeof value === 'string') {
    allowance.left -= Math.min(value.length, length);
    // Half of a surrogate pair would make the line invalid for strict readers.
    return value.length > length ? `${value.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : value;
  }
  if (!Array.isArray(value) && !isObject(value)) return value;
  const kept: [string, unknown][] = [];
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (allowance.left <= 0) break;
    kept.push([clip(String(key), length, allowance) as string, clip(member, length, allowance)]);
  }
  return Array.isArray(value) ? kept.map(([, member]) => member) : Object.fromEntries(kept);
}
