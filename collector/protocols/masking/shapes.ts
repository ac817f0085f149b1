import type { Hide } from './assignments.ts';
import { ClueFinder } from './clues.ts';

// Lengths are written `x{8}x*`: for `x{8,}` V8 keeps a backtracking stack, which a long run overflows.

/** Credentials that can be told by sight, as a prefix and what follows it. */
const TOKENS: [prefixes: string[], rest: string][] = [
  [['eyJ'], String.raw`[\w-]{8}[\w-]*\.[\w-]*\.[\w.-]{8}[\w.-]*`], // JWT and JWE
  [['sk-'], String.raw`\w(?=[\w-]{0,40}[\dA-Z])[\w-]{19}[\w-]*`], // OpenAI, Anthropic and others
  [['sk_live_', 'sk_test_', 'rk_live_', 'rk_test_'], String.raw`\w{16}\w*`], // Stripe
  [['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_', 'github_pat_'], String.raw`\w{30}\w*`],
  [['glpat-'], String.raw`[\w-]{20}[\w-]*`],
  [['xoxa-', 'xoxb-', 'xoxe-', 'xoxp-', 'xoxr-', 'xoxs-'], String.raw`[\w-]{10}[\w-]*`], // Slack
  [['AKIA', 'ASIA'], String.raw`[A-Z0-9]{16}(?![\w+/])`], // AWS
  [['AIzaSy'], String.raw`[\w-]{33}`], // Google API key
  [['ya29.'], String.raw`[\w.-]{20}[\w.-]*`], // Google OAuth
  [['hf_', 'npm_', 'gsk_'], String.raw`\w[A-Za-z0-9]{29}[A-Za-z0-9]*`], // Hugging Face, npm, Groq
];

/** A token starts a word, or follows an escape such as `\n` or `%20`. */
const BEFORE_WORD = String.raw`(?:^|[^\w-]|\\[nrt]|%[0-9A-F]{2})`;
const SLASH = String.raw`\\{0,3}/`;
const SECRET_WORD = '(?:password|token|secret|api[ _-]?key)';

interface Shape {
  /** One of them is part of every match. A shape that is only found in a URL has a pattern instead. */
  clues: string[] | RegExp;
  /** Its first group stays and its second is masked. */
  pattern: RegExp;
  accepts?: (secret: string, kept: string) => boolean;
}

const SHAPES: Shape[] = [
  {
    clues: ['PRIVATE KEY'],
    pattern: /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?!\[masked-)[^]+?)(?=-----END|"|$)/g,
  },
  {
    clues: /@/,
    pattern: new RegExp(String.raw`((?:https?|wss?)?:${SLASH}${SLASH})([^\s/?#"<>\\]+)(?=@)`, 'gi'),
    // Without a password, `ssh://git@host` names a user, while `https://abc@host` is how a token is passed.
    accepts: (userinfo, scheme) => userinfo.includes(':') || !scheme.startsWith(':'),
  },
  {
    // JSON that is cut inside a URL, before the "@".
    clues: /^[{[]/,
    pattern: /(:\/\/)([^\s/"@:[]{1,200}:(?!\d{0,5}$)[^\s/"@]{1,200})$/g,
  },
  {
    clues: ['hooks.', 'hooks/', 'hooks\\'],
    pattern: new RegExp(
      String.raw`(hooks\.slack\.com${SLASH}\w{1,12}${SLASH}|discord(?:app)?\.com${SLASH}api${SLASH}webhooks${SLASH})(\w[\w/\\-]{15}[\w/\\-]*\w)`,
      'g',
    ),
  },
  {
    clues: [
      ...['ord', 'ken', 'ret', 'Key', 'key'].flatMap((ending) => [`${ending} is `, `${ending}>`]),
      ...['password', 'token', 'secret', 'apikey', 'key'].map((option) => `-${option} `),
    ],
    pattern: new RegExp(
      String.raw`(${SECRET_WORD} is |--(?:[a-z]{1,12}-)?${SECRET_WORD} |<(?:\w{1,12}:?)?${SECRET_WORD}>)([^\s"'<>\\,;]{5}[^\s"'<>\\,;]*[^\s"'<>\\,;.)])`,
      'gi',
    ),
    // In a sentence or a command line, the next word is as often "required" or a variable.
    accepts: (word, lead) => lead.endsWith('>') || (/[a-z]/i.test(word) && /\d/.test(word) && !/^[$-]/.test(word)),
  },
  {
    clues: ['earer', 'EARER'],
    pattern: /(bearer(?: {1,4}|%20))([\w.~+/-]{8}[\w.~+/-]*=*)/gi,
    // Not "Bearer authentication", nor a challenge's `Bearer resource_metadata=`.
    accepts: (word) => !/^[A-Za-z][a-z]{0,19}(?:[_-][a-z]{1,13})?[.=]?$/.test(word),
  },
  {
    clues: ['Basic '],
    pattern: /(Basic )([A-Za-z0-9+/]{8}[A-Za-z0-9+/]*=*)/g,
    accepts: (word) => /^[ -9;-~]*:[ -~]*$/.test(Buffer.from(word, 'base64').toString('latin1')),
  },
  {
    clues: TOKENS.flatMap(([prefixes]) => prefixes),
    pattern: new RegExp(`()(${TOKENS.map(tokenPattern).join('|')})`, 'g'),
  },
];

const clueFinder = new ClueFinder(SHAPES.map(({ clues }) => (Array.isArray(clues) ? clues : [])));

function tokenPattern([prefixes, rest]: (typeof TOKENS)[number]): string {
  const prefix = `(?:${prefixes.join('|').replaceAll('.', '\\.')})`;
  // Looking behind only after a prefix lets V8 skip ahead.
  return `${prefix}(?<=${BEFORE_WORD}${prefix})${rest}`;
}

/** Whether a text with no ":" in it may hold a shape. */
export function hasShapeClue(text: string): boolean {
  return clueFinder.groupsIn(text) !== 0;
}

/** Masks private keys, URL userinfo, webhook URLs and tokens of well-known shapes. */
export function maskShapes(text: string, hide: Hide): string {
  // Masking only takes clues away.
  const clued = clueFinder.groupsIn(text);
  return SHAPES.reduce((masked, { clues, pattern, accepts }, index) => {
    if (!(Array.isArray(clues) ? clued & (1 << index) : clues.test(masked))) return masked;
    return masked.replace(pattern, (match, kept: string, secret: string) =>
      (accepts?.(secret, kept) ?? true) ? kept + hide(secret) : match,
    );
  }, text);
}
