import { isObject, type JsonObject } from '../../model/json.ts';
import { hideAfterScheme, type Hide } from './assignments.ts';
import { embeddedScheme, holdsCredential, type NameKind, type SecretNames } from './names.ts';

/** Under these, `apiKey` or `password` names a scheme or a parameter, and its object describes it. */
const DESCRIPTIONS = new Set([
  'securitySchemes',
  'security_schemes',
  'securityRequirements',
  'inputSchema',
  'outputSchema',
  'requestedSchema',
]);

/** Some clients reuse a task's id as its webhook token. Masking that echo would tear the intent apart. */
const IDS = new Set(['id', 'taskId', 'contextId', 'messageId', 'sessionId', 'intentId']);

export interface StringMasker {
  hide: Hide;
  text(text: string): string;
  number(value: number): number | string;
  webhookUrl(url: string): string;
  /** Like `text`, but leaves echoes of the call's own credentials. */
  scan(text: string): string;
}

/** One pass over a JSON value, which is masked in place. */
export class JsonWalk {
  masked = false;
  keys = 0;
  /** The key of the object or array that is being visited. */
  #parentKey = '';
  readonly #names: SecretNames;
  readonly #strings: StringMasker;

  constructor(names: SecretNames, strings: StringMasker) {
    this.#names = names;
    this.#strings = strings;
  }

  /** Returns what should stand in the value's place. `kind` is that of the nearest secret name above it. */
  visit(value: unknown, kind: NameKind, describing: boolean): unknown {
    if (typeof value === 'string') {
      if (!holdsCredential(kind, value)) return this.#strings.text(value);
      return hideAfterScheme(value, this.#strings.hide);
    }
    if (typeof value === 'number')
      return kind === 'secret' || kind === 'redacted' ? this.#strings.hide(`${value}`) : this.#strings.number(value);
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) this.#array(value, kind, describing);
    else if (!ArrayBuffer.isView(value))
      this.#object(value as JsonObject, kind === 'token' ? 'plain' : kind, describing);
    return value;
  }

  #array(array: unknown[], kind: NameKind, describing: boolean): void {
    const [name] = array;
    const isHeader = kind === 'plain' && this.#parentKey === 'headers' && typeof name === 'string';
    for (let index = 0; index < array.length; index++) {
      const item = array[index];
      const replacement = this.visit(
        item,
        isHeader && index === 1 ? this.#names.kind(name, 'header') : kind,
        describing,
      );
      if (Object.is(replacement, item)) continue;
      array[index] = replacement;
      this.masked = true;
    }
  }

  #object(object: JsonObject, inherited: NameKind, describing: boolean): void {
    const parentKey = this.#parentKey;
    for (const key in object) {
      this.keys += 1;
      const member = object[key];
      if (typeof member === 'object') this.#parentKey = key;
      const replacement = this.#member(object, key, member, inherited, describing);
      this.#parentKey = parentKey;
      if (!Object.is(replacement, member)) {
        object[key] = replacement;
        this.masked = true;
      }
      // A map can be keyed by tokens or by URLs.
      if (key.length >= 20) this.#rename(object, key, this.#strings.text(key));
    }
  }

  #member(object: JsonObject, key: string, member: unknown, inherited: NameKind, describing: boolean): unknown {
    const kind = inherited === 'plain' ? this.#kindOf(object, key) : inherited;
    if (typeof member === 'string') {
      if (kind === 'plain') {
        if (key === 'url' && (this.#parentKey.includes('ushNotification') || isWebhook(object)))
          return this.#strings.webhookUrl(member);
        const masked = this.#strings.text(member);
        return masked !== member && IDS.has(key) ? this.#strings.scan(member) : masked;
      }
      if (key === 'credentials' && embeddedScheme(member)) return this.#strings.text(member);
    } else if (typeof member === 'object' && kind !== 'redacted') {
      if (describing) return key === 'scopes' ? this.#scopes(member) : this.visit(member, 'plain', true);
      // A payment's `authorization`, like a coin's `token`, can be an ordinary object.
      if (key === 'authorization' && inherited === 'plain') return this.visit(member, 'token', false);
      if (inherited === 'plain' && isDescription(object, key)) return this.visit(member, 'plain', true);
    }
    return this.visit(member, kind, describing);
  }

  #kindOf(object: JsonObject, key: string): NameKind {
    // Lists of headers and of environment variables are written `{name, value}`.
    const label = key === 'value' ? (object.name ?? object.key) : undefined;
    let kind = this.#names.kind(key, 'field');
    if (kind === 'plain' && typeof label === 'string') kind = this.#names.kind(label, 'field');
    return kind === 'token' && 'url' in object ? 'secret' : kind;
  }

  /** OAuth scopes map any name, `secret` included, to a description. */
  #scopes(scopes: unknown): unknown {
    if (!isObject(scopes) || !Object.values(scopes).every((about) => typeof about === 'string'))
      return this.visit(scopes, 'plain', true);
    this.keys += Object.keys(scopes).length;
    return scopes;
  }

  #rename(object: JsonObject, key: string, replacement: string): void {
    if (replacement === key) return;
    object[replacement] = object[key];
    Reflect.deleteProperty(object, key);
    this.masked = true;
  }
}

function isWebhook(object: JsonObject): boolean {
  return 'token' in object || 'authentication' in object || 'taskId' in object;
}

function isDescription(parent: JsonObject, key: string): boolean {
  if (key === 'properties') return parent.type === 'object';
  return key === 'security' ? Array.isArray(parent.security) : DESCRIPTIONS.has(key);
}
