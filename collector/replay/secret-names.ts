import { queryOf } from '../protocols/a2a/request-line.ts';
import { containsMask, isMarker } from '../protocols/masking/marker.ts';
import type { Masker } from '../protocols/masking/masker.ts';
import { mapLeaves } from './json-path.ts';
import type { Original } from './original.ts';
import type { ReplayOptions } from './plan.ts';

const NEVER_SECRET_HEADER =
  /^(host|intent_id|accept.*|content-type|user-agent|(x-)?a2a-(version|extensions)|trace(parent|state))$/i;
/** These were masked for what they held or where they stood, which the masker will see again by itself. */
const CONTENT_FIELD = /^(text|raw|url|data|name|message|token|value|\d+)$/;

/**
 * The tap knew which names hold credentials from an agent's card or its own `--redact`. A replay has seen neither, so
 * it learns them from what was masked in the original. A header or parameter that the user adds counts as one too.
 */
export function learnSecretNames(masker: Masker, { entries }: Original, { headers, query, to }: ReplayOptions): void {
  const records = entries.map(({ record }) => record);
  // On a control stream, every header is masked on suspicion.
  const requests = records.filter(({ type, method }) => type === 'request' && method !== 'StreamControl');
  const learn = (place: 'header' | 'query', captured: [string, string][], given: [string, string][]): void => {
    const inClear = new Set(captured.flatMap(([name, value]) => (containsMask(value) ? [] : name.toLowerCase())));
    for (const [name] of given) {
      if (!inClear.has(name.toLowerCase()) && !NEVER_SECRET_HEADER.test(name)) masker.learnName(name, place);
    }
  };
  learn(
    'header',
    requests.flatMap(({ http }) => http?.headers ?? []),
    headers,
  );
  learn(
    'query',
    requests.flatMap(({ http }) => [...(queryOf(http?.path ?? '') ?? [])]),
    [...query, ...(to?.searchParams ?? [])],
  );
  for (const { payload } of records.filter(({ masked }) => masked)) {
    mapLeaves(payload, (leaf, path) => {
      const name = String(path.at(-1) ?? 0);
      if (typeof leaf === 'string' && isMarker(leaf) && !CONTENT_FIELD.test(name)) masker.learnName(name, 'field');
    });
  }
}
