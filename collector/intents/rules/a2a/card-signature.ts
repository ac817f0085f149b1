import { constants, verify, type KeyObject } from 'node:crypto';
import { createRequire } from 'node:module';
import { asString, isObject, type JsonObject } from '../../../model/json.ts';
import { objectsIn } from '../../../protocols/a2a/parts.ts';
import type { CardKey } from '../card-keys.ts';
import { info, quote, type Verdict } from '../rule.ts';
import { readSegment } from './jose.ts';

const MAX_SIGNATURES = 8;
/** The fields that stay in the signed form even when they are empty or false: required ones, and optional flags. */
const KEPT_DEFAULTS = new Set(
  'name description version capabilities skills tags defaultInputModes defaultOutputModes streaming pushNotifications extendedAgentCard documentationUrl iconUrl'.split(
    ' ',
  ),
);

/** RFC 8785, whose numbers and strings are those of `JSON.stringify`. */
function canonical(value: unknown, keep: (key: string, value: unknown) => boolean): string {
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, keep)).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => keep(key, value[key]));
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonical(value[key], keep)}`)
    .join()}}`;
}

/** Signers disagree on what is signed: the specification's form, the card as it is, or the official SDK's form. */
function* signedForms(card: JsonObject): Iterable<string> {
  const unsigned = Object.fromEntries(Object.entries(card).filter(([key]) => key !== 'signatures'));
  const isDefault = (value: unknown): boolean => (Array.isArray(value) ? value.length === 0 : !value);
  yield canonical(unsigned, (key, value) => KEPT_DEFAULTS.has(key) || !isDefault(value));
  yield canonical(unsigned, () => true);
  const sdk = createRequire(import.meta.url)('@a2a-js/sdk') as { canonicalizeAgentCard(card: unknown): string };
  yield sdk.canonicalizeAgentCard(card);
}

function holds(alg: string, data: string, key: KeyObject, signature: string): boolean {
  const [, family, bits] = /^(RS|PS|ES)(256|384|512)K?$/.exec(alg) ?? [];
  if (family === undefined && !/^Ed(?:DSA|25519|448)$/.test(alg)) return false;
  const pss = family === 'PS' && { padding: constants.RSA_PKCS1_PSS_PADDING };
  try {
    const options = { key, dsaEncoding: 'ieee-p1363' as const, ...pss };
    return verify(bits ? `sha${bits}` : null, Buffer.from(data), options, Buffer.from(signature, 'base64url'));
  } catch {
    // The key is of another kind than the algorithm.
    return false;
  }
}

/** One signature that holds is enough, since a card may be signed with an old and a new key. */
export function checkCardSignatures(card: JsonObject, keys: readonly CardKey[]): Verdict | undefined {
  const signatures = objectsIn(card.signatures).slice(0, MAX_SIGNATURES);
  let verdict: Verdict | undefined;
  for (const entry of signatures) {
    const encoded = asString(entry.protected) ?? '';
    const { alg, kid } = readSegment(encoded);
    if (typeof alg !== 'string' || kid === undefined) {
      verdict = 'The protected header of a card signature lacks alg or kid.';
      continue;
    }
    const candidates = keys.filter((key) => key.kid === undefined || key.kid === kid);
    if (candidates.length === 0) {
      verdict ??= info(
        `The card is signed with the key ${quote(kid)}, which --card-keys does not have, so it is not verified.`,
        'Add that key to the file.',
      );
      continue;
    }
    for (const form of signedForms(card)) {
      const data = `${encoded}.${Buffer.from(form).toString('base64url')}`;
      if (candidates.some(({ key }) => holds(alg, data, key, asString(entry.signature) ?? ''))) return undefined;
    }
    verdict = `The card's ${quote(alg)} signature with the key ${quote(kid)} does not hold against --card-keys.`;
  }
  return verdict;
}
