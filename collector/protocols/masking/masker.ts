import { createHmac } from 'node:crypto';
import type { Header } from '../../model/record.ts';
import { ASSIGNMENT_CLUE, hideAfterScheme, maskAssignments, type Hide } from './assignments.ts';
import { JsonWalk } from './json.ts';
import { FINGERPRINT_DIGITS, isMarker, marker } from './marker.ts';
import { detach, Memo } from './memo.ts';
import { holdsCredential, looksRandom, SecretNames } from './names.ts';
import { maskShapes, SHAPE_CLUE } from './shapes.ts';

const CLUE = new RegExp(`${ASSIGNMENT_CLUE}|${SHAPE_CLUE}`);
const GRPC_HEADER = /^(?:grpc-.*|content-type|te|host|user-agent|accept-encoding|traceparent|tracestate)$/;
/** Most of a usual head, and never a credential. */
const PROTOCOL_HEADER =
  /^(?:host|date|connection|keep-alive|te|accept(?:-.*)?|content-(?:type|length|encoding)|transfer-encoding|a2a-version|traceparent)$/i;
const COOKIE_ATTRIBUTE = /^\s*(?:path|domain|expires|max-age|samesite|priority)=$/i;

/** A shorter credential would be found in innocent text. */
const SHORTEST_ECHO = 8;
const LONGEST_ECHO = 8192;
const MAX_ECHOES = 16;

export interface MaskerOptions {
  /** Keeps a fingerprint from being checked against guesses. */
  fingerprintKey: Uint8Array;
  /** Further header, query parameter and JSON field names to mask. */
  redact: string[];
}

interface Shared {
  names: SecretNames;
  markers: Memo<string>;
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
      markers: new Memo((secret) => (secret === '' || isMarker(secret) ? secret : marker(fingerprint(secret)))),
      protocolHeaders: new Memo((name) => PROTOCOL_HEADER.test(name)),
    };
  }

  learnCard(card: unknown): void {
    this.#shared.names.learnCard(card);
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

  /** Masks an object or array in place, and says whether it held a credential. */
  json(value: unknown, sourceText?: string): boolean {
    void sourceText;
    const walk = new JsonWalk(this.#shared.names, this);
    walk.visit(value, 'plain', false);
    return walk.masked;
  }

  text(text: string): string {
    let masked = this.scan(text);
    for (const secret of this.#echoes) {
      if (masked.length >= secret.length && masked.includes(secret)) {
        masked = masked.replaceAll(secret, this.#shared.markers.get(secret));
      }
    }
    return masked;
  }

  scan(text: string): string {
    if (text.length < 5 || !CLUE.test(text)) return text;
    return maskAssignments(maskShapes(text, this.hide), this.#shared.names, this.hide);
  }

  readonly hide: Hide = (secret) => {
    const hidden = this.#shared.markers.get(secret);
    if (hidden !== secret && secret.length >= SHORTEST_ECHO && secret.length <= LONGEST_ECHO) {
      this.#remember(secret);
      // As a query or `grpc-message` would carry it.
      if (/[+/=]/.test(secret)) this.#remember(secret.replace(/[+/=]/g, encodeURIComponent));
    }
    return hidden;
  };

  #remember(secret: string): void {
    if (this.#echoes.length < MAX_ECHOES && !this.#echoes.includes(secret)) this.#echoes.push(detach(secret));
  }

  /** For a value that may be no credential at all, whose echo must not be masked if it is a common word or a URI. */
  readonly #hideUnsure: Hide = (value) => (looksRandom(value) ? this.hide(value) : this.#shared.markers.get(value));

  #header(name: string, value: string, publicHeaders: readonly string[] | undefined): string {
    const kind = this.#shared.names.kind(name, 'header');
    if (holdsCredential(kind, value)) {
      return /^(?:set-)?cookie$/i.test(name) ? this.#cookies(name, value) : hideAfterScheme(value, this.hide);
    }
    if (publicHeaders && !publicHeaders.includes(name.toLowerCase()) && !GRPC_HEADER.test(name.toLowerCase())) {
      return hideAfterScheme(value, this.#hideUnsure);
    }
    if (this.#shared.protocolHeaders.get(name)) return value;
    if (!name.endsWith('-bin')) return this.text(value);
    // Binary gRPC metadata, such as the status details that repeat an error's text.
    const decoded = Buffer.from(value, 'base64').toString('latin1');
    return this.text(decoded) === decoded ? value : this.#shared.markers.get(value);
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
