import type { Hide } from './assignments.ts';

/** Credentials that can be told by sight, as a prefix and what follows it. None backtracks over more than its match. */
const TOKENS: [prefix: string, rest: string][] = [
  ['eyJ', String.raw`[\w-]{8,}\.[\w-]*\.[\w.-]{8,}`], // JWT and JWE
  ['sk-', String.raw`(?=[\w-]{0,40}[\dA-Z])[\w-]{20,}`], // OpenAI, Anthropic and others
  ['[sr]k_(?:live|test)_', String.raw`\w{16,}`], // Stripe
  ['gh[pousr]_', String.raw`\w{30,}`],
  ['github_pat_', String.raw`\w{30,}`],
  ['glpat-', String.raw`[\w-]{20,}`],
  ['xox[abeprs]-', String.raw`[\w-]{10,}`], // Slack
  ['A[KS]IA', String.raw`[A-Z0-9]{16}(?![\w+/])`], // AWS
  ['AIzaSy', String.raw`[\w-]{33}`], // Google API key
  [String.raw`ya29\.`, String.raw`[\w.-]{20,}`], // Google OAuth
  ['(?:hf|npm|gsk)_', '[A-Za-z0-9]{30,}'], // Hugging Face, npm, Groq
];

/** A token starts a word, or follows an escape such as `\n` or `%20`. */
const WORD_START = String.raw`(?<=^|[^\w-]|\\[nrt]|%[0-9A-F]{2})`;
const SLASH = String.raw`\\{0,3}/`;

interface Shape {
  /** Cheap to search for, and part of every match. */
  clue: string;
  /** Its first group stays and its second is masked. */
  pattern: RegExp;
  accepts?: (secret: string, kept: string) => boolean;
}

const SHAPES: Shape[] = [
  {
    clue: 'PRIVATE KEY',
    pattern: /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?!\[masked-)[^]+?)(?=-----END|"|$)/g,
  },
  {
    clue: '@',
    pattern: new RegExp(String.raw`((?:https?|wss?)?:${SLASH}${SLASH})([^\s/?#"<>\\]+)(?=@)`, 'gi'),
    // Without a password, `ssh://git@host` names a user, while `https://abc@host` is how a token is passed.
    accepts: (userinfo, scheme) => userinfo.includes(':') || !scheme.startsWith(':'),
  },
  {
    clue: 'hooks',
    pattern: new RegExp(
      String.raw`(hooks\.slack\.com${SLASH}\w{1,12}${SLASH}|discord(?:app)?\.com${SLASH}api${SLASH}webhooks${SLASH})(\w[\w/\\-]{15,}\w)`,
      'g',
    ),
  },
  {
    clue: 'earer|EARER',
    pattern: /(bearer(?: {1,4}|%20))([\w.~+/-]{8,}=*)/gi,
    // Not "Bearer authentication", nor a challenge's `Bearer resource_metadata=`.
    accepts: (word) => !/^[A-Za-z][a-z]{0,19}(?:[_-][a-z]{1,13})?[.=]?$/.test(word),
  },
  {
    clue: 'Basic ',
    pattern: /(Basic )([A-Za-z0-9+/]{8,}=*)/g,
    accepts: (word) => /^[ -9;-~]*:[ -~]*$/.test(Buffer.from(word, 'base64').toString('latin1')),
  },
  {
    clue: TOKENS.map(([prefix]) => prefix).join('|'),
    pattern: new RegExp(
      `()(${TOKENS.map(([prefix, rest]) => `(?=${prefix})${WORD_START}${prefix}${rest}`).join('|')})`,
      'g',
    ),
  },
];

const CLUES = SHAPES.map(({ clue }) => new RegExp(clue));

export const SHAPE_CLUE = SHAPES.map(({ clue }) => clue).join('|');

/** Masks private keys, URL userinfo, webhook URLs and tokens of well-known shapes. */
export function maskShapes(text: string, hide: Hide): string {
  return SHAPES.reduce((masked, { pattern, accepts }, index) => {
    if (!CLUES[index]?.test(masked)) return masked;
    return masked.replace(pattern, (match, kept: string, secret: string) =>
      (accepts?.(secret, kept) ?? true) ? kept + hide(secret) : match,
    );
  }, text);
}
