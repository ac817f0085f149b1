import { createHmac } from 'node:crypto';
import type { Header } from '../../model/record.ts';
import { base64Length } from '../base64.ts';
import { hasMoreKeysThan } from '../json-text.ts';
import { hideAfterScheme, maskAssignments, type Hide } from './assignments.ts';
import { JsonWalk } from './json.ts';
import { FINGERPRINT_DIGITS, isMarker, marker } from './marker.ts';
import { detach, Memo } from '../../model/memo.ts';
import { holdsCredential, looksRandom, type Place, SecretNames } from './names.ts';
import { hasShapeClue, maskShapes } from './shapes.ts';

const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.+Z-]{8,24}$/;
const GRPC_HEADER = /^(?:grpc-.*|content-type|te|host|user-agent|accept-encoding|traceparent|tracestate)$/;
/** Most of a usual head, and never a credential. */
const PROTOCOL_HEADER =
  /^(?:host|date|connection|keep-alive|te|accept(?:-.*)?|content-(?:type|length|encoding)|transfer-encoding|a2a-version|traceparent)$/i;
const WEBHOOK_PART = /(?<=(?<![:/])\/|(?<![Ii]d)=)[^/?&#=]+=*/g;
const COOKIE_ATTRIBUTE = /^\s*(?:path|domain|expires|max-age|samesite|priority)=$/i;

const LONGEST_ECHO = 8192;
const SMALLEST_ECHO = 10_000_000;
const MAX_ECHOES = 32;
const MAX_PASSES = 4;
const SHORTEST_FILE = 1024;

export interface MaskerOptions {
  /** Keeps a fingerprint from being checked against guesses. */
  fingerprintKey: Uint8Array;
  /** Further header, query parameter and JSON field names to mask. */
  redact: string[];
}

interface Hidden {
  shown: string;
  /** The spellings in which it is masked when a call repeats it. */
  echoes: readonly string[];
}

interface Shared {
  names: SecretNames;
  secrets: Memo<Hidden>;
  protocolHeaders: Memo<boolean>;
}

/** Replaces credentials with markers. `docs/secrets.md` lists what counts as one. */
export class Masker {
  readonly #shared: Shared;

  constructor({ fingerprintKey, redact }: MaskerOptions) {
    const fingerprint = (secret: string): string =>
      createHmac('sha256', fingerprintKey).update(secret).digest('hex').slice(0, FINGERPRINT_DIGITS);
    this.#shared = {
      names: new SecretNames(redact),
      secrets: new Memo((secret) =>
        secret === '' || isMarker(secret)
          ? { shown: secret, echoes: [] }
          : { shown: marker(fingerprint(secret)), echoes: echoesOf(secret) },
      ),
      protocolHeaders: new Memo((name) => PROTOCOL_HEADER.test(name)),
    };
  }

  learnCard(card: unknown): void {
    this.#shared.names.learnCard(card);
  }

  learnName(name: string, place: Place): void {
    this.#shared.names.learn(name, place);
  }

  forCall(): CallMasker {
    return new CallMasker(this.#shared);
  }
}

/** Masks the messages of one exchange. It remembers what it has masked, and masks that wherever it is echoed later. */
export class CallMasker {
  readonly #shared: Shared;
  readonly #echoes: string[] = [];

  constructor(shared: Shared) {
    this.#shared = shared;
  }

  /** With `publicHeaders` (in lower case), every header but those and gRPC's own is masked. */
  headers(headers: Header[], publicHeaders?: readonly string[]): Header[] {
    let masked = headers;
    headers.forEach(([name, value], index) => {
      const shown = this.#header(name, value, publicHeaders);
      if (shown === value) return;
      if (masked === headers) masked = headers.slice();
      masked[index] = [name, shown];
    });
    return masked;
  }

  target(target: string): string {
    return this.text(target);
  }

  /** A webhook's secret can be a path segment or any parameter. It is not remembered, as it may be a task's id. */
  webhookUrl(url: string): string {
    return this.text(url).replace(WEBHOOK_PART, (part) => (looksRandom(part) ? this.#markerOf(part) : part));
  }

  /**
   * Masks an object or array in place, and says whether it held a credential, or may have.
   * `sourceText` is what the value's only member was parsed from.
   */
  json(value: unknown, sourceText?: string): boolean {
    const known = this.#echoes.length;
    const walk = new JsonWalk(this.#shared.names, this);
    walk.visit(value, 'plain', false);
    // An echo can stand before the field that names it.
    if (this.#echoes.length > known) walk.visit(value, 'plain', false);
    if (walk.masked || sourceText === undefined) return walk.masked;
    // Parsing keeps only the last of a repeated key, so the source can hold what was never checked.
    return hasMoreKeysThan(sourceText, walk.keys - 1);
  }

  text(text: string): string {
    let masked = this.scan(text);
    for (const secret of this.#echoes) {
      if (masked.length >= secret.length && masked.includes(secret)) {
        masked = masked.replaceAll(secret, this.#markerOf(secret));
      }
    }
    return masked;
  }

  /** A credential of digits can come back as a number. */
  number(value: number): number | string {
    const echoed = value < SMALLEST_ECHO ? undefined : this.#echoes.find((secret) => Number(secret) === value);
    return echoed === undefined ? value : this.#markerOf(echoed);
  }

  scan(text: string): string {
    if (!hasClue(text)) return text;
    // One replacement can complete another pattern, and masking must leave nothing for a second masking to change.
    for (let pass = 0, before = ''; pass < MAX_PASSES && text !== before; pass++) {
      before = text;
      text = maskAssignments(maskShapes(text, this.hide), this.#shared.names, this.hide);
    }
    return text;
  }

  readonly hide: Hide = (secret) => {
    const { shown, echoes } = this.#shared.secrets.get(secret);
    for (const echo of echoes) {
      if (this.#echoes.length < MAX_ECHOES && !this.#echoes.includes(echo)) this.#echoes.push(echo);
    }
    return shown;
  };

  #markerOf(secret: string): string {
    return this.#shared.secrets.get(secret).shown;
  }

  /** For a value that may be no credential at all, whose echo must not be masked if it is a common word or a URI. */
  readonly #hideUnsure: Hide = (value) => (looksRandom(value) ? this.hide(value) : this.#markerOf(value));

  #header(name: string, value: string, publicHeaders: readonly string[] | undefined): string {
    const kind = this.#shared.names.kind(name, 'header');
    if (holdsCredential(kind, value)) {
      if (value.startsWith('Basic ')) this.#hideUnsure(basicPassword(value));
      return /^(?:set-)?cookie$/i.test(name) ? this.#cookies(name, value) : hideAfterScheme(value, this.hide);
    }
    if (publicHeaders && !publicHeaders.includes(name.toLowerCase()) && !GRPC_HEADER.test(name.toLowerCase())) {
      return hideAfterScheme(value, this.#hideUnsure);
    }
    if (this.#shared.protocolHeaders.get(name)) return value;
    if (!name.endsWith('-bin')) return this.text(value);
    // Binary gRPC metadata, such as the status details that repeat an error's text.
    const decoded = Buffer.from(value, 'base64').toString('latin1');
    return this.text(decoded) === decoded ? value : this.#markerOf(value);
  }

  #cookies(name: string, value: string): string {
    const hasAttributes = name.length > 'cookie'.length;
    const pairs = value.split(';').map((pair, index) => {
      // A base64 value without a name ends in "=".
      const label = /^\s*(?:[^=]+=(?=[^=]))?/.exec(pair)?.[0] ?? '';
      const isAttribute = hasAttributes && index > 0 && (!pair.includes('=') || COOKIE_ATTRIBUTE.test(label));
      return isAttribute ? pair : label + this.#hideUnsure(pair.slice(label.length));
    });
    return pairs.join(';');
  }
}

function echoesOf(secret: string): string[] {
  if (!isTelling(secret)) return [];
  // As a query or `grpc-message` would carry it, and as some JSON writers do.
  return [...new Set([detach(secret), secret.replace(/[+/=]/g, encodeURIComponent), secret.replaceAll('/', '\\/')])];
}

/** A short credential, or a word such as "completed", would be found in innocent text. */
function isTelling(secret: string): boolean {
  return secret.length >= 8 && secret.length <= LONGEST_ECHO && !/^[a-z]{8,11}$/.test(secret);
}

function hasClue(text: string): boolean {
  if (text.length < 5 || isEncodedFile(text)) return false;
  return text.includes(':') ? !TIMESTAMP.test(text) : text.includes('=') || hasShapeClue(text);
}

/** A long run of base64 has clues by chance, but none of the punctuation that sets a credential apart. */
function isEncodedFile(text: string): boolean {
  if (text.length < SHORTEST_FILE || text.includes('_') || text.includes('-')) return false;
  return /^={0,2}$/.test(text.slice(base64Length(text)));
}

function basicPassword(header: string): string {
  const pair = Buffer.from(header.slice('Basic '.length), 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1);
}
