import type { Hide } from './assignments.ts';

// Lengths are written `x{8}x*`: for `x{8,}` V8 keeps a backtracking stack, which a long run overflows.

/** Credentials that can be told by sight, as a prefix and what follows it. */
const TOKENS: [prefix: string, rest: string][] = [
  ['eyJ[\\w-]', String.raw`[\w-]{7}[\w-]*\.[\w-]*\.[\w.-]{8}[\w.-]*`], // JWT and JWE
  ['sk-\\w', String.raw`(?=[\w-]{0,40}[\dA-Z])[\w-]{19}[\w-]*`], // OpenAI, Anthropic and others
  ['[sr]k_(?:live|test)_', String.raw`\w{16}\w*`], // Stripe
  ['gh[pousr]_', String.raw`\w{30}\w*`],
  ['github_pat_', String.raw`\w{30}\w*`],
  ['glpat-', String.raw`[\w-]{20}[\w-]*`],
  ['xox[abeprs]-', String.raw`[\w-]{10}[\w-]*`], // Slack
  ['A[KS]IA', String.raw`[A-Z0-9]{16}(?![\w+/])`], // AWS
  ['AIzaSy', String.raw`[\w-]{33}`], // Google API key
  [String.raw`ya29\.`, String.raw`[\w.-]{20}[\w.-]*`], // Google OAuth
  ['(?:hf|npm|gsk)_\\w', '[A-Za-z0-9]{29}[A-Za-z0-9]*'], // Hugging Face, npm, Groq
];

/** A token starts a word, or follows an escape such as `\n` or `%20`. */
const BEFORE_WORD = String.raw`(?:^|[^\w-]|\\[nrt]|%[0-9A-F]{2})`;
const SLASH = String.raw`\\{0,3}/`;
const SECRET_WORD = '(?:password|token|secret|api[ _-]?key)';

interface Shape {
  /** Cheap to search for, and part of every match. */
  clue: string;
  inUrl?: true;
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
    inUrl: true,
    pattern: new RegExp(String.raw`((?:https?|wss?)?:${SLASH}${SLASH})([^\s/?#"<>\\]+)(?=@)`, 'gi'),
    // Without a password, `ssh://git@host` names a user, while `https://abc@host` is how a token is passed.
    accepts: (userinfo, scheme) => userinfo.includes(':') || !scheme.startsWith(':'),
  },
  {
    // JSON that is cut inside a URL, before the "@".
    clue: '^[{[]',
    inUrl: true,
    pattern: /(:\/\/)([^\s/"@:[]{1,200}:(?!\d{0,5}$)[^\s/"@]{1,200})$/g,
  },
  {
    clue: 'hooks[./\\\\]',
    pattern: new RegExp(
      String.raw`(hooks\.slack\.com${SLASH}\w{1,12}${SLASH}|discord(?:app)?\.com${SLASH}api${SLASH}webhooks${SLASH})(\w[\w/\\-]{15}[\w/\\-]*\w)`,
      'g',
    ),
  },
  {
    clue: '(?:ord|ken|ret|[Kk]ey)(?: is |>)|-(?:password|token|secret|(?:api)?key) ',
    pattern: new RegExp(
      String.raw`(${SECRET_WORD} is |--(?:[a-z]{1,12}-)?${SECRET_WORD} |<(?:\w{1,12}:?)?${SECRET_WORD}>)([^\s"'<>\\,;]{5}[^\s"'<>\\,;]*[^\s"'<>\\,;.)])`,
      'gi',
    ),
    // In a sentence or a command line, the next word is as often "required" or a variable.
    accepts: (word, lead) => lead.endsWith('>') || (/[a-z]/i.test(word) && /\d/.test(word) && !/^[$-]/.test(word)),
  },
  {
    clue: 'earer|EARER',
    pattern: /(bearer(?: {1,4}|%20))([\w.~+/-]{8}[\w.~+/-]*=*)/gi,
    // Not "Bearer authentication", nor a challenge's `Bearer resource_metadata=`.
    accepts: (word) => !/^[A-Za-z][a-z]{0,19}(?:[_-][a-z]{1,13})?[.=]?$/.test(word),
  },
  {
    clue: 'Basic ',
    pattern: /(Basic )([A-Za-z0-9+/]{8}[A-Za-z0-9+/]*=*)/g,
    accepts: (word) => /^[ -9;-~]*:[ -~]*$/.test(Buffer.from(word, 'base64').toString('latin1')),
  },
  {
    clue: TOKENS.map(([prefix]) => prefix).join('|'),
    // Looking behind only after a prefix lets V8 skip ahead.
    pattern: new RegExp(
      `()(${TOKENS.map(([prefix, rest]) => `${prefix}(?<=${BEFORE_WORD}${prefix})${rest}`).join('|')})`,
      'g',
    ),
  },
];

const CLUES = SHAPES.map(({ clue }) => new RegExp(clue));

/** The clues of shapes that have no ":" in them. V8 skips through a text faster when no alternative is short. */
export const SHAPE_CLUE = new RegExp(SHAPES.flatMap(({ clue, inUrl }) => (inUrl ? [] : clue)).join('|'));

/** Masks private keys, URL userinfo, webhook URLs and tokens of well-known shapes. */
export function maskShapes(text: string, hide: Hide): string {
  return SHAPES.reduce((masked, { pattern, accepts }, index) => {
    if (!CLUES[index]?.test(masked)) return masked;
    return masked.replace(pattern, (match, kept: string, secret: string) =>
      (accepts?.(secret, kept) ?? true) ? kept + hide(secret) : match,
    );
  }, text);
}
