import { isObject, type JsonObject } from '../../../model/json.ts';
import type { Card } from '../../../protocols/a2a/card.ts';
import { objectsIn } from '../../../protocols/a2a/parts.ts';
import type { Call } from '../../../protocols/codec.ts';
import { containsMask } from '../../../protocols/masking/marker.ts';
import { headerValue } from '../../../wire/head.ts';
import { readSegment } from './jose.ts';

/** Where the request has a credential. The masker has already found them all, the card's own names included. */
export function credentialPlaces({ opening }: Call): string[] {
  const { headers = [], path } = opening?.http ?? {};
  const places = headers.filter(([, value]) => containsMask(value)).map(([name]) => name);
  return containsMask(path) ? [...places, 'the query'] : places;
}

/** The claims of the request's bearer token, if that is a JWT. Only its times and scopes are ever shown. */
export function claimsOf({ request }: Call): JsonObject {
  const encoded = /^Bearer\s+[\w-]+\.([\w-]+)\./i.exec(headerValue(request.headers, 'authorization') ?? '')?.[1];
  return readSegment(encoded);
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return value.split(' ').filter(Boolean);
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

export function scopesOf(claims: JsonObject): string[] | undefined {
  const scopes = claims.scope ?? claims.scp ?? claims.scopes;
  return scopes === undefined ? undefined : stringsIn(scopes);
}

export interface Requirement {
  schemes: string[];
  scopes: string[];
}

/** The alternatives that a card gives. One with no schemes lets anyone in. */
export function requirementsOf(card: Card | undefined): Requirement[] {
  return objectsIn(card?.securityRequirements).map(({ schemes }) => {
    const entries = Object.entries(isObject(schemes) ? schemes : {});
    const scopes = entries.flatMap(([, held]) => stringsIn(isObject(held) ? held.list : held));
    return { schemes: entries.map(([name]) => name), scopes };
  });
}

/** Whether a call can meet the card's demands with nothing to show in HTTP, as by a client certificate. */
export function admitsBareCalls(card: Card): boolean {
  const schemes = isObject(card.securitySchemes) ? card.securitySchemes : {};
  const isMutualTls = (name: string): boolean => isObject(schemes[name]) && 'mtlsSecurityScheme' in schemes[name];
  const requirements = requirementsOf(card);
  return requirements.length === 0 || requirements.some((requirement) => requirement.schemes.every(isMutualTls));
}
