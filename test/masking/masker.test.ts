import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { containsMask } from '../../collector/protocols/masking/marker.ts';
import { Masker } from '../../collector/protocols/masking/masker.ts';

const SECRET = 'Zq81xTn4Kd72Lm9w';
const createMasker = (redact = [], key = 1) => new Masker({ fingerprintKey: Uint8Array.of(key), redact });
const shared = createMasker(['ssn', 'X-Tenant']);
const blank = (text) => text.replace(/\[masked-[0-9a-f]{8}\]/g, '#');
const maskText = (text) => shared.forCall().text(text);
const maskHeader = (name, value, masker = shared) => masker.forCall().headers([[name, value]])[0][1];

function maskJson(source, call = shared.forCall()) {
  const holder = { value: JSON.parse(source) };
  const masked = call.json(holder, source);
  return { masked, text: JSON.stringify(holder.value) };
}

// Put together here, so that no scanner takes this file for a leak.
const JWT = ['{"alg":"ES256"}', '{"sub":"order"}', SECRET]
  .map((part) => Buffer.from(part).toString('base64url'))
  .join('.');
const SHAPED = [
  JWT,
  `sk-proj-${SECRET}${SECRET}`,
  `sk_live_${SECRET}`,
  `ghp_${SECRET}${SECRET}abcd`,
  `xoxb-1234-${SECRET}`,
  `AKIA${SECRET.toUpperCase()}`,
  `AIzaSy${SECRET}${SECRET}x`,
  `ya29.${SECRET}${SECRET}`,
];

describe('headers', () => {
  test.each([
    ['Authorization', `Bearer ${SECRET}`, 'Bearer #'],
    ['authorization', 'Basic YTpi', 'Basic #'],
    ['Authorization', `${SECRET} second`, '#'],
    ['Proxy-Authorization', `Digest username="a", response="${SECRET}"`, 'Digest #'],
    ['Cookie', `session=${SECRET}; theme=dark; YWJjZGVmZ2g=`, 'session=#; theme=#; #'],
    ['Set-Cookie', `id=${SECRET}; Path=/; HttpOnly; Max-Age=60`, 'id=#; Path=/; HttpOnly; Max-Age=60'],
    ['X-A2A-Notification-Token', 'x', '#'],
    ['X-A2A-Identity', 'CgVhZ2VudA==', '#'],
    ['x-goog-api-key', SECRET, '#'],
    ['Ocp-Apim-Subscription-Key', SECRET, '#'],
    ['X-Acme-Key', SECRET, '#'],
    ['x-tenant', 'acme', '#'],
    ['Location', `https://a.example/cb#access_token=${SECRET}&state=1`, 'https://a.example/cb#access_token=#&state=1'],
    ['Sec-WebSocket-Protocol', `chat, ${JWT}`, 'chat, #'],
  ])('%s: %s', (name, value, expected) => {
    const masked = maskHeader(name, value);
    expect(blank(masked)).toBe(expected);
    expect(maskHeader(name, masked)).toBe(masked);
  });

  test('a clean head comes back as the same array', () => {
    const headers = [
      ['Host', 'localhost:9000'],
      ['Idempotency-Key', '5f2a7c7d-9f8e-4d2a-8c1b-0a1b2c3d4e5f'],
      ['Sec-WebSocket-Key', 'dGhlIHNhbXBsZSBub25jZQ=='],
      ['Access-Control-Allow-Credentials', 'true'],
      ['Access-Control-Allow-Headers', 'Authorization, X-API-Key'],
      ['WWW-Authenticate', 'Bearer resource_metadata="https://a.example/x", error="invalid_token"'],
      ['Mcp-Session-Id', '5f2a7c7d-9f8e-4d2a-8c1b-0a1b2c3d4e5f'],
      ['X-RateLimit-Remaining-Tokens', '4000'],
    ];
    expect(shared.forCall().headers(headers)).toBe(headers);
  });

  test('with a list of public headers, all others are masked', () => {
    const headers = [
      ['content-type', 'application/grpc'],
      ['grpc-timeout', '5S'],
      ['intent_id', 'inv-1'],
      ['x-our-pass', 'abc'],
    ];
    const shown = shared.forCall().headers(headers, ['intent_id']);
    expect(shown.map(([, value]) => blank(value))).toEqual(['application/grpc', '5S', 'inv-1', '#']);
    expect(headers[3][1]).toBe('abc');
  });

  test('a fingerprint tells credentials apart, follows one from place to place, and depends on the key', () => {
    const marker = maskHeader('X-API-Key', SECRET);
    expect(maskText(`/a?token=${SECRET}`)).toBe(`/a?token=${marker}`);
    expect(maskHeader('X-API-Key', `${SECRET}2`)).not.toBe(marker);
    expect(maskHeader('X-API-Key', SECRET, createMasker([], 2))).not.toBe(marker);
  });
});

describe('names from a card', () => {
  test.each([
    ['0.3', (name, place) => ({ securitySchemes: { a: { type: 'apiKey', in: place, name } } })],
    ['1.0', (name, location) => ({ securitySchemes: { a: { apiKeySecurityScheme: { location, name } } } })],
    [
      'the SDK',
      (name, location) => ({ securitySchemes: { a: { scheme: { $case: 'x', value: { location, name } } } } }),
    ],
    ['0.1', (name, place) => ({ authentication: { credentials: JSON.stringify({ in: place, name }) } })],
  ])('as %s writes them', (_, card) => {
    const masker = createMasker();
    expect(maskHeader('X-Door', 'open', masker)).toBe('open');
    masker.learnCard(card('X-Door', 'header'));
    masker.learnCard(card('text', 'query'));
    expect(blank(maskHeader('x-door', 'open', masker))).toBe('#');
    expect(blank(masker.forCall().target('/a?text=open&b=1'))).toBe('/a?text=#&b=1');
    expect(maskJson('{"text":"hello"}', masker.forCall()).masked).toBe(false);
  });

  test('a flood of cards does not unmask the first', () => {
    const masker = createMasker();
    for (let n = 0; n < 5000; n++) masker.learnCard({ securitySchemes: { a: { in: 'header', name: `X-Door-${n}` } } });
    expect(blank(maskHeader('X-Door-0', 'open', masker))).toBe('#');
    expect(maskHeader('X-Door-4999', 'open', masker)).toBe('open');
  });
});

const HIDDEN_IN_TEXT = [
  ['/a?x=1&api_key=$&y=2', '/a?x=1&api_key=#&y=2'],
  ['/a?api%5Fkey=$', '/a?api%5Fkey=#'],
  ['/a?key=$&code=$', '/a?key=#&code=#'],
  [
    'see https://b.s3.amazonaws.com/o?X-Amz-Expires=60&X-Amz-Signature=$.',
    'see https://b.s3.amazonaws.com/o?X-Amz-Expires=60&X-Amz-Signature=#.',
  ],
  ['https://a.blob.core.windows.net/c?sv=1&amp;sig=$%3D', 'https://a.blob.core.windows.net/c?sv=1&amp;sig=#'],
  ['/login?next=https%3A%2F%2Fa.example%2F%3Ftoken%3D$&a=1', '/login?next=#&a=1'],
  ['/login?next=https://a.example/?token=$', '/login?next=https://a.example/?token=#'],
  ['postgres://app:p@$@db:5432/x', 'postgres://#@db:5432/x'],
  ['https://$@github.com/a', 'https://#@github.com/a'],
  ['"https:\\/\\/a:$@h\\/x?a=1\\u0026sig=$"', '"https:\\/\\/#@h\\/x?a=1\\u0026sig=#"'],
  ['https://hooks.slack.com/services/T0/B0/$', 'https://hooks.slack.com/services/#'],
  ['client_secret=$&grant_type=client_credentials', 'client_secret=#&grant_type=client_credentials'],
  ['curl -H "Authorization: Bearer $" x', 'curl -H "Authorization: Bearer #" x'],
  ['GET /\r\nCookie: a=$; b=$\r\nHost: x', 'GET /\r\nCookie: #\r\nHost: x'],
  ["{'X-Api-Key': '$', 'a': 1}", "{'X-Api-Key': '#', 'a': 1}"],
  ['export DB_PASSWORD=correcthorse\nA=1', 'export DB_PASSWORD=#\nA=1'],
  ['password: $', 'password: #'],
  ['password:\n  "$"', 'password:\n  "#"'],
  ['my password is $, thanks', 'my password is #, thanks'],
  ['mysql --password $ -h db', 'mysql --password # -h db'],
  ['<auth><password>$</password></auth>', '<auth><password>#</password></auth>'],
  ['{"a":1,"password":"with \\" $","b":2', '{"a":1,"password":"#","b":2'],
  ['{"a":1,"token":"Zq8', '{"a":1,"token":"#'],
  ['{"url":"https://a.example","token":"t1"', '{"url":"https://a.example","token":"#"'],
  ['{"\\u0074oken" : "$"', '{"\\u0074oken" : "#"'],
  ['{"ssn":123456789,"credentials":{"a":["}","$"]},"b":1', '{"ssn":"#","credentials":"#","b":1'],
  ['{"text":"{\\"secret\\":\\"a\\\\\\"$\\",\\"b\\":1}', '{"text":"{\\"secret\\":\\"#\\",\\"b\\":1}'],
  [
    '-----BEGIN PRIVATE KEY-----\n$\n-----END PRIVATE KEY-----',
    '-----BEGIN PRIVATE KEY-----#-----END PRIVATE KEY-----',
  ],
  ['sent Basic dXNlcjpwYXNzd29yZA== twice', 'sent Basic # twice'],
  ...SHAPED.map((token) => [`use ${token} now`, 'use # now']),
].map(([text, expected]) => [text.replaceAll('$', SECRET), expected]);

const LAWFUL_TEXT = [
  '/tasks?pageToken=Zq81xTn4Kd72Lm9w&contextId=c1&A2A-Version=1.0',
  '/search?key=name&code=US&q=a%20b%3Dc',
  'Enter your password: it must have 8 letters. The password is required.',
  'Use Bearer authentication, or a Bearer token. Basic understanding helps.',
  'ssh://git@github.com/a/b and mail@example.com at 12:30:05',
  'https://medium.com/@writer/post',
  'token = get_token()\npassword: string\nf(api_key=api_key, secret=os.environ["X"])\ninput("Password: ")',
  'task-1234567890-1234567890-ask-1234567890123456789012',
  '{"type":"object","properties":{"password":{"type":"string"}},"max_tokens":5,"token":null}',
  'Invalid token: expired',
  "const token = req.headers['x-token']; secretKey: ...",
];

describe('text', () => {
  test.each(HIDDEN_IN_TEXT)('masks %j', (text, expected) => {
    const masked = maskText(text);
    expect(blank(masked)).toBe(expected);
    expect(maskText(masked)).toBe(masked);
    expect(blank(maskJson(JSON.stringify({ text })).text)).toBe(JSON.stringify({ text: expected }));
  });

  test.each(LAWFUL_TEXT)('leaves %j', (text) => expect(maskText(text)).toBe(text));

  test('no prefix of a body shows the start of its credential', () => {
    const config = { url: `https://u:${SECRET}@a.example/?sig=${SECRET}`, token: SECRET };
    const body = JSON.stringify({ config, text: JSON.stringify({ credentials: SECRET }) });
    for (let length = 0; length <= body.length; length++) {
      expect(maskText(body.slice(0, length))).not.toContain(SECRET.slice(0, 6));
    }
  });
});

describe('JSON', () => {
  test.each([
    '{"pushNotification":{"url":"https://a.example","token":"$","authentication":{"schemes":["Bearer"],"credentials":"$"}}}',
    '{"taskPushNotificationConfig":{"url":"https://a.example/hook?t=$"}}',
    '{"pushNotificationConfig":{"url":"https://a.example/hook?t=$"}}',
    '{"access_token":"$","refresh_token":"$","id_token":"$","client_secret":"$","token_type":"Bearer"}',
    '{"directory_token":"$","directoryToken":"$"}',
    '{"p\\u0061ssword":"$"}',
    '{"data":{"credentials":{"user":"a","pass":["$"]}}}',
    '{"SSN":{"parts":["$"]}}',
    '{"env":[{"name":"API_KEY","value":"$"}]}',
    '{"headers":[["X-Api-Key","$"]]}',
    '{"https://a.example/?token=$":true}',
    '{"__proto__":"https://a.example/?token=$"}',
    '{"securitySchemes":{"a":{"clientSecret":"$"}}}',
    '"token=$"',
  ])('masks %s', (source) => {
    const { masked, text } = maskJson(source.replaceAll('$', SECRET));
    expect(masked).toBe(true);
    expect(text).not.toContain(SECRET);
    expect(containsMask(JSON.parse(text))).toBe(true);
    expect(maskJson(text)).toEqual({ masked: false, text });
  });

  test('a credential under a repeated key is gone from the value, but the source is not clean', () => {
    expect(maskJson(`{"password":"${SECRET}","password":null}`).masked).toBe(true);
    expect(maskJson(`{"a":{"password":"${SECRET}"},"a":1}`).masked).toBe(true);
  });

  test.each([
    { nextPageToken: SECRET, pageToken: SECRET, _meta: { progressToken: SECRET }, max_tokens: 5, totalTokens: 9 },
    { token: 'ETH', toToken: 'USDC', key: SECRET, signature: SECRET, code: SECRET, secret: false, password: '' },
    { token: { symbol: 'ETH', name: 'Ether and more' }, authorization: { status: 'approved', amount: 12 } },
    { inputSchema: { type: 'object', properties: { password: { type: 'string' } }, required: ['password', 'user'] } },
    { authentication: { schemes: ['ApiKey'], credentials: '{"in":"header","name":"X-API-Key"}' } },
    {
      securitySchemes: {
        apiKey: { type: 'apiKey', in: 'header', name: 'X-API-Key', description: 'Your API key' },
        bearer: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' },
        oauth: { flows: { clientCredentials: { tokenUrl: 'https://a.example/token', scopes: { secret: 'Read' } } } },
      },
      security: [{ apiKey: ['read'] }],
      securityRequirements: [{ schemes: { bearer: { list: ['read'] } } }],
      signatures: [{ protected: JWT.split('.')[0], signature: SECRET }],
    },
  ])('leaves %j', (value) => {
    const text = JSON.stringify(value);
    expect(maskJson(text)).toEqual({ masked: false, text });
    expect(containsMask(value)).toBe(false);
  });
});

test.each([
  [`https://a.example/hooks/${SECRET}?t=${SECRET}`, 'https://a.example/hooks/#?t=#'],
  ['/hook/5f2a7c7d-9f8e-4d2a-8c1b-0a1b2c3d4e5f', '/hook/#'],
  [`https://orders-2027-eu-001.internal/a2a-push-notifications?taskId=${SECRET}&v=2024-10-01-preview`, undefined],
])('the webhook URL %s', (url, expected = url) => expect(blank(shared.forCall().webhookUrl(url))).toBe(expected));

describe('echoes', () => {
  const key = 'abc+def/ghi=';
  const afterRequest = () => {
    const call = shared.forCall();
    call.headers([
      ['Authorization', `Bearer ${key}`],
      ['Cookie', 'city=Copenhagen'],
    ]);
    return call;
  };

  test("a call's own credential is masked wherever the answer repeats it", () => {
    const call = afterRequest();
    expect(blank(maskJson(`{"message":"${key} is not valid in Copenhagen"}`, call).text)).toBe(
      '{"message":"# is not valid in Copenhagen"}',
    );
    expect(maskJson(String.raw`{"message":"abc\u002bdef\/ghi="}`, call).masked).toBe(true);
    expect(blank(call.text(String.raw`{"message":"no abc+def\/ghi=`))).toBe('{"message":"no #');
    const trailers = call.headers([
      ['grpc-message', `bad%20${encodeURIComponent(key)}`],
      ['grpc-status-details-bin', Buffer.from(`\b\x10\x12bad ${key}`).toString('base64')],
    ]);
    expect(trailers.map(([, value]) => blank(value))).toEqual(['bad%20#', '#']);
    expect(maskText(key)).toBe(key);
  });

  test('so is the password inside Basic credentials', () => {
    const call = shared.forCall();
    call.headers([['Authorization', `Basic ${btoa(`order:${SECRET}`)}`]]);
    expect(blank(call.text(`order may not use ${SECRET}`))).toBe('order may not use #');
  });

  test('so is one that stands before its name in the same body', () => {
    expect(maskJson(`{"text":"try ${SECRET}","apiKey":"${SECRET}"}`).text).not.toContain(SECRET);
  });

  test('a plain word is not looked for', () => {
    expect(maskJson('{"credentials":{"check":"completed"},"state":"completed"}').text).toContain('"state":"completed"');
  });

  test('an id that is also used as a token still joins its intent', () => {
    const { text } = maskJson(`{"config":{"url":"https://a.example","token":"${SECRET}"},"taskId":"${SECRET}"}`);
    expect(blank(text)).toBe(`{"config":{"url":"https://a.example","token":"#"},"taskId":"${SECRET}"}`);
  });
});

describe('hostile input', () => {
  const PIECES = [
    'token',
    'password',
    'Bearer ',
    'Cookie',
    '=',
    ':',
    ' ',
    '"',
    "'",
    '\\',
    '&',
    '?',
    '{',
    '}',
    '[',
    ']',
    '://',
    '@',
    '%3D',
    '\n',
    SECRET,
    JWT,
    'x',
    ',',
    '.',
  ];

  test('masking twice changes nothing more', async () => {
    const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((pieces) => pieces.join(''));
    const idempotent = fc.property(texts, (text) => {
      const once = maskText(text);
      expect(maskText(once)).toBe(once);
    });
    await fc.assert(idempotent, { seed: 7, numRuns: 5000 });
  });

  // At this size a quadratic scan would take hours, and a deep backtracking stack would overflow.
  test.each([
    'a',
    'a=',
    'token=(',
    'token: ',
    '"token":"',
    '\\',
    '://',
    'eyJa-',
    'eyJaaaaaaaaa.',
    '?a=%3F',
    'sk-',
    '-----BEGIN PRIVATE KEY-----',
    'Bearer ',
    '<password>',
    '"secret":{',
  ])('a megabyte of %j ends', (piece) => {
    const text = `${piece.repeat(2 ** 20 / piece.length)} ?token=${SECRET}`;
    expect(maskText(text)).not.toContain(SECRET);
  });

  test.each(['eyJ', 'sk-1', 'Bearer ', 'Basic ', 'password is ', '?key=', '?a=%', 'a://', '"token":"'])(
    'one word of 8 MiB after %j overflows no stack',
    (lead) => expect(maskText(`${lead}${'a'.repeat(2 ** 23)} a@b ?token=${SECRET}`)).not.toContain(SECRET),
  );
});

test('a base64 file is not damaged by a chance resemblance, but a credential beside one is masked', () => {
  const file = `${'QUJD'.repeat(300)}/AIzaSy${'b'.repeat(40)}==`;
  expect(maskText(file)).toBe(file);
  expect(blank(maskText(`${file} Bearer ${SECRET}`))).toMatch(/ Bearer #$/);
});
