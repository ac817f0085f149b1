import { asString, type JsonObject } from '../../model/json.ts';
import type { TrafficRecord } from '../../model/record.ts';
import { headerValue } from '../../wire/head.ts';
import type { Call } from '../codec.ts';

const TYPED_PARAMETER = /^(?:history_?length|page_?size|include_?artifacts)$/i;

export function queryOf(target: string): URLSearchParams | undefined {
  const start = target.indexOf('?');
  return start === -1 ? undefined : new URLSearchParams(target.slice(start));
}

export function statedVersionOf({ request }: Call): string | undefined {
  return asString(headerValue(request.headers, 'a2a-version') ?? queryOf(request.target)?.get('A2A-Version'));
}

/** The masked query of a REST request, as the fields that it stands for. */
export function queryParams({ http }: TrafficRecord): JsonObject {
  const entries = [...(queryOf(http?.path ?? '') ?? [])].filter(([name]) => name !== 'A2A-Version');
  return Object.fromEntries(
    entries.map(([name, text]) => [
      name,
      TYPED_PARAMETER.test(name) && /^(?:0|[1-9]\d*|true|false)$/.test(text) ? JSON.parse(text) : text,
    ]),
  );
}
