import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { isObject } from '../../../model/json.ts';

const USUAL_KEY_LENGTH = 64;

/** The latest `count` or so entries. Keys come from traffic, so their length is bounded too. */
export function recent<Value extends object | string | number | boolean>(count: number): LRUCache<string, Value> {
  return new LRUCache({
    maxSize: count * USUAL_KEY_LENGTH,
    maxEntrySize: 16 * USUAL_KEY_LENGTH,
    sizeCalculation: (_, key) => Math.max(key.length, USUAL_KEY_LENGTH),
  });
}

/** A checksum of a JSON value that ignores the order of keys, which protobuf does not keep. */
export function fingerprint(value: unknown, seed = 0): number {
  if (typeof value === 'string') return crc32(value, seed);
  if (Array.isArray(value)) return value.reduce<number>((sum, item) => fingerprint(item, crc32(',', sum)), seed);
  if (!isObject(value)) return crc32(`=${String(value)}`, seed);
  return Object.keys(value)
    .sort()
    .reduce((sum, key) => fingerprint(value[key], crc32(`{${key}:`, sum)), seed);
}
