import { unescape as percentDecode } from 'node:querystring';
import { isMarker } from './marker.ts';
import { holdsCredential, type NameKind, type SecretNames } from './names.ts';
import { maskShapes } from './shapes.ts';

/** Gives the marker for a credential. A marker comes back as it is. */
export type Hide = (secret: string) => string;

// Looks back from each separator, and never past the previous one, which keeps the scan linear.
const NAME = /[:=](?<=([?&;#]?)([\w.%\\\u00c0-\uffff-]{0,200}[\w\u00c0-\uffff])(?:(\\{0,15}["'])\]?)?(\s{0,16})[:=])/g;
const VALUE_START = /[>=]?(\s{0,64})(?:b?(\\{0,15}["']))?/y;
const PARAMETER_END = /[\s"'&#<>\\]|[),;.](?:\s|$)/g;
const WORD_END = /[\s"'`&,;<>\\(){}]/g;
const LINE_END = /[\r\n"'\\]/g;
const SCHEME = /^(?:Bearer|Basic|Digest|DPoP|Negotiate|NTLM|Token|Api-?Key|Key|OAuth|AWS4-HMAC-SHA256) +(?=\S)/i;
const SCHEMA = /^\{[\s\\nrt]*["'](?:type|description|title|anyOf|\$ref)\\*["']/;
/** How much of a value decides whether it is masked. Reading all of each refused value would be quadratic. */
const GLANCE = 64;
const NEARBY = 256;

interface Span {
  start: number;
  end: number;
  /** Put around the marker, where JSON needs a string in place of a number or a container. */
  quote?: string;
}

/** Keeps the scheme of `Bearer abc`. */
export function hideAfterScheme(value: string, hide: Hide): string {
  const scheme = SCHEME.exec(value)?.[0] ?? '';
  return scheme + hide(value.slice(scheme.length));
}

/**
 * Masks the values of secret names in any text: queries and forms, JSON that is cut or inside a string, header lines,
 * Python reprs and environment files. The rest of the text stays as it is.
 */
export function maskAssignments(text: string, names: SecretNames, hide: Hide, nested = false): string {
  let masked = '';
  let copied = 0;
  for (let from = 0; ;) {
    NAME.lastIndex = from;
    const match = NAME.exec(text);
    if (!match) return copied === 0 ? text : masked + text.slice(copied);
    from = match.index + 1;
    const [separator, lead, spelling = '', nameQuote, gap] = match;
    const name = readName(spelling);
    const tight = separator === '=' && nameQuote === undefined && gap === '';
    const opensForm = match.index === spelling.length;
    const inQuery = tight && (lead !== '' || opensForm || spelling.includes('\\u0026'));
    const kind = names.kind(name, inQuery ? 'query' : 'field');
    let span: Span | undefined;
    if (inQuery && !/["'\\]/.test(text.charAt(from))) span = parameter(text, from, kind, nested ? undefined : names);
    else if (kind !== 'plain') span = field(text, from, { name, kind, tight, nameQuote });
    if (!span) continue;
    const quote = span.quote ?? '';
    masked += text.slice(copied, span.start) + quote + hideAfterScheme(text.slice(span.start, span.end), hide) + quote;
    from = copied = span.end;
  }
}

function readName(spelling: string): string {
  if (!/[\\%]/.test(spelling)) return spelling;
  const decoded = percentDecode(spelling)
    .replace(/\\+u([0-9a-f]{4})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    .replace(/\\+[nrt]?/g, '&');
  return decoded.slice(Math.max(decoded.lastIndexOf('&'), decoded.lastIndexOf('?')) + 1);
}

function find(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? text.length;
}

const ENCODED_URL = /[\w.~+%-]*/y;

function parameter(text: string, start: number, kind: NameKind, names: SecretNames | undefined): Span | undefined {
  if (kind === 'plain') {
    // A redirect or callback parameter can hold a whole URL, percent-encoded.
    ENCODED_URL.lastIndex = start;
    const value = ENCODED_URL.exec(text)?.[0] ?? '';
    if (!names || !value.includes('%')) return undefined;
    const decoded = percentDecode(value);
    const blank: Hide = (secret) => (isMarker(secret) ? secret : '');
    const clean = maskShapes(maskAssignments(decoded, names, blank, true), blank) === decoded;
    return clean ? undefined : { start, end: start + value.length };
  }
  const glance = text.slice(start, start + GLANCE);
  if (!holdsCredential(kind, glance.slice(0, find(PARAMETER_END, glance, 0)))) return undefined;
  return { start, end: find(PARAMETER_END, text, start + (SCHEME.exec(glance)?.[0].length ?? 0)) };
}

interface Field {
  name: string;
  kind: NameKind;
  /** Written `name=value`. */
  tight: boolean;
  nameQuote: string | undefined;
}

function field(text: string, from: number, { name, kind, tight, nameQuote }: Field): Span | undefined {
  VALUE_START.lastIndex = from;
  const [opening = '', gap = '', quote] = VALUE_START.exec(text) ?? [];
  const start = from + opening.length;
  const glance = text.slice(start, start + GLANCE);
  if (quote !== undefined) {
    // In `input("Password: ")` the quote closes a string.
    if (nameQuote === undefined && /^[\s),;}\]]/.test(glance)) return undefined;
    const end = closingQuote(text, start, quote);
    // A value that is cut short may be the start of a long one, and a webhook's token can be of any length.
    const isWebhook = (): boolean => /\burl\\*["']/.test(text.slice(Math.max(0, start - NEARBY), end + NEARBY));
    const judged = kind === 'token' && (end === text.length || isWebhook()) ? 'secret' : kind;
    return holdsCredential(judged, text.slice(start, end)) ? { start, end } : undefined;
  }
  if (nameQuote !== undefined && /^[[{]/.test(glance) && !glance.startsWith('[masked-')) {
    if (kind !== 'redacted' && (kind === 'token' || SCHEMA.test(glance) || /^.\s*[\]}]/.test(glance))) return undefined;
    return { start, end: closingBracket(text, start, nameQuote), quote: nameQuote };
  }
  const scheme = SCHEME.exec(glance)?.[0] ?? '';
  const word = glance.slice(scheme.length, find(WORD_END, glance, scheme.length));
  if (!holdsCredential(kind, word) || /^(?:null|none|true|false|undefined)\]?$/i.test(word)) return undefined;
  if (/cookie$/i.test(name) && word.includes('=')) return { start, end: find(LINE_END, text, start) };
  if (kind !== 'redacted' && nameQuote === undefined) {
    const isCode = word === name || /^[$*]|^\.+$|^[\w.]+\[$|^(?:self|this|os|process|config|settings)\./.test(word);
    const isCall = glance.charAt(scheme.length + word.length) === '(';
    // After "password: " comes prose or a type as often as a password.
    const isProse = !(tight && gap === '') && scheme === '' && /^[A-Za-z][a-z]*(?:[A-Z_][a-z]+)?[.!?:]*$/.test(word);
    if (isCode || isCall || isProse) return undefined;
  }
  return { start, end: find(WORD_END, text, start + scheme.length), quote: isMarker(word) ? undefined : nameQuote };
}

/** `quote` has the backslashes of its depth: none in JSON, one in JSON inside a string, three inside that. */
function closingQuote(text: string, start: number, quote: string): number {
  const depth = quote.length - 1;
  const mark = quote.charAt(depth);
  for (let at = text.indexOf(mark, start); at !== -1; at = text.indexOf(mark, at + 1)) {
    let slashes = 0;
    while (at - slashes > start && text[at - slashes - 1] === '\\') slashes++;
    if (slashes < depth) return at - slashes;
    if (slashes % (2 * depth + 2) === depth) return at - depth;
  }
  return text.length;
}

function closingBracket(text: string, start: number, quote: string): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (text.startsWith(quote, at)) at = closingQuote(text, at + quote.length, quote) + quote.length - 1;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return text.length;
}
