import { isObject, type JsonObject } from '../../../model/json.ts';

/** The header or the claims of a JWS or JWT; empty when they cannot be read. */
export function readSegment(encoded = ''): JsonObject {
  try {
    const value: unknown = JSON.parse(Buffer.from(encoded, 'base64url').toString());
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}
