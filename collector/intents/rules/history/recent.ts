import { LRUCache } from 'lru-cache';
import { hashText } from '../../../model/hash.ts';
import { isObject } from '../../../model/json.ts';

const USUAL_KEY_LENGTH = 64;
/** Spelling out a fraction costs more than hashing a sentence. */
const number = new Float64Array(1);
const numberHalves = new Int32Array(number.buffer);

/** The latest `count` or so entries. Keys come from traffic, so their length is bounded too. */
export function recent<Value extends object | string | number | boolean>(count: number): LRUCache<string, Value> {
  return new LRUCache({
    maxSize: count * USUAL_KEY_LENGTH,
    maxEntrySize: 16 * USUAL_KEY_LENGTH,
    sizeCalculation: (_, key) => Math.max(key.length, USUAL_KEY_LENGTH),
  });
}

/** A checksum of a JSON value that ignores the order of keys, which protobuf does not keep. */
export function fingerprint(value: unknown, seed?: number): number {
  if (typeof value === 'string') return hashText(value, seed);
  if (typeof value === 'number') {
    // Adding makes -0 into 0.
    number[0] = value + 0;
    return scatter(scatter(hashText('#', seed) ^ (numberHalves[0] as number)) ^ (numberHalves[1] as number));
  }
  if (Array.isArray(value)) {
    let sum = hashText('[', seed);
    for (const item of value) sum = fingerprint(item, hashText(',', sum));
    return hashText(']', sum);
  }
  if (!isObject(value)) return hashText(String(value), hashText('=', seed));
  let members = 0;
  for (const key in value) members = (members + scatter(fingerprint(value[key], hashText(':', hashText(key))))) | 0;
  return hashText('}', hashText('{', seed) ^ members);
}

/** Without this, two members that swap their values could add up to the same. */
function scatter(hash: number): number {
  const mixed = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return mixed ^ (mixed >>> 13);
}
