import { randomBytes, randomInt, randomUUID } from 'node:crypto';
import { unescape } from 'node:querystring';
import { plainJson } from './exact-json.ts';
import { mapLeaves } from './json-path.ts';

/** Where a request's parameters hold the protocol's own ids. Any other place is the sender's content. */
const ID_PLACES = {
  task: /^(?:(?:message|request)\.)?(?:task_?id|reference_?task_?ids\.\d+)$|^id$/i,
  context: /^(?:(?:message|request)\.)?(?:context|session)_?id$/i,
  message: /^(?:message|request)\.message_?id$/i,
};
const FRESHNESS_PLACE = /^(?:message\.)?(?:metadata\.)?(nonce|timestamp)$/;
const TASK_IN_PATH = /(?<=\/tasks?\/)[^/?]+?(?=(?:(?::|%3A)(?:cancel|subscribe))?(?:[/?]|$))/;
const FIRST_YEAR_IN_MILLISECONDS = 1e11;

type Kind = keyof typeof ID_PLACES;

/** The ids of an original, and what stands for each in its replay. */
export class IdMap {
  #ids = new Map<string, string>();

  copy(): IdMap {
    const copy = new IdMap();
    copy.#ids = new Map(this.#ids);
    return copy;
  }

  set(kind: Kind, old: string | undefined, id: string | undefined): void {
    if (old !== undefined && id !== undefined) this.#ids.set(`${kind} ${old}`, id);
  }

  get(kind: Kind, old: string | undefined): string | undefined {
    return this.#ids.get(`${kind} ${old}`);
  }

  /** Picks an id, unless the old one already has one: a retry stays a retry. */
  renew(kind: Kind, old: string | undefined): void {
    // The informal dialect has numbers too, which an agent may insist on.
    const id = /^\d+$/.test(old ?? '') ? String(randomInt(1e8, 2 ** 31)) : randomUUID();
    this.set(kind, old, this.get(kind, old) ?? id);
  }

  inParameters(parameters: unknown): unknown {
    return mapLeaves(parameters, (leaf, path) => {
      const place = path.join('.');
      const old = String(leaf);
      const task = place === 'name' ? this.get('task', old.replace(/^tasks\//, '')) : undefined;
      if (task !== undefined) return `tasks/${task}`;
      const kind = (Object.keys(ID_PLACES) as Kind[]).find((candidate) => ID_PLACES[candidate].test(place));
      const id = kind && this.get(kind, old);
      if (id === undefined) return leaf;
      return typeof leaf === 'number' && /^\d+$/.test(id) ? Number(id) : id;
    });
  }

  inPath(path: string): string {
    return path.replace(TASK_IN_PATH, (segment) => {
      const id = this.get('task', unescape(segment));
      return id === undefined ? segment : encodeURIComponent(id);
    });
  }
}

/** Renews the `nonce` and `timestamp` that early agents use against replays, in the form that each had. */
export function withFreshness(parameters: unknown, except: readonly unknown[]): unknown {
  return mapLeaves(parameters, (leaf, path) => {
    const name = FRESHNESS_PLACE.exec(path.join('.'))?.[1];
    if (name === undefined || except.includes(name)) return leaf;
    return name === 'nonce' ? nonceLike(plainJson(leaf)) : nowLike(plainJson(leaf));
  });
}

function nonceLike(old: unknown): unknown {
  if (typeof old !== 'string') return randomInt(2 ** 31);
  if (/^\w{8}-\w{4}-/.test(old)) return randomUUID();
  const length = Math.max(old.length, 16);
  return randomBytes(length).toString('hex').slice(0, length);
}

function nowLike(old: unknown): unknown {
  if (Number.isNaN(Number(old))) {
    const now = new Date().toISOString();
    // A parser that was fed a time without a zone may refuse one with it.
    return now.replace('Z', String(old).endsWith('Z') ? 'Z' : /[+-]\d\d:?\d\d$/.test(String(old)) ? '+00:00' : '');
  }
  const now = Number(old) >= FIRST_YEAR_IN_MILLISECONDS ? Date.now() : Math.floor(Date.now() / 1000);
  return typeof old === 'string' ? String(now) : now;
}
