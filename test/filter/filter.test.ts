import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { FIELDS, FilterError, matchesIntent, matchesRecord, parseFilter, quote } from '../../collector/filter/index.ts';
import { createSummary, summarize } from '../../collector/model/intent.ts';

const NOW = new Date('2027-01-02T12:10:00Z');
const CONTEXT = '4f9c1b2a-77aa-4c1d-9e55-0123456789ab';

const answer = {
  type: 'response',
  id: 42,
  exchange: 41,
  time: '2027-01-02T12:00:00.123Z',
  protocol: 'a2a',
  method: 'SendMessage',
  intentId: 'inv-req-9a8b',
  intentKey: 41,
  contextId: CONTEXT,
  from: 'agent://acme.example/inventory/v1',
  to: 'agent://acme.example/order/v2',
  state: 'failed',
  status: 503,
  durationMs: 2500,
  size: 2048,
  payload: { sku: 'ABC-123', qty: 7, rush: true, lines: [{ city: 'Zürich' }, { city: '上海浦东' }], note: 'a*b, c' },
  text: 'Out of stock:\nthe Straße café → 🚚',
  error: { code: -32001, reason: 'TASK_NOT_FOUND', message: 'No such task' },
  http: { version: '1.1', headers: [['Retry-After', '30']] },
  findings: [{ code: 'slow-answer', severity: 'warning', message: 'It took long.', hint: '' }],
};

const matches = (text) => matchesRecord(parseFilter(text, NOW), answer);

describe('a record', () => {
  test.each([
    '',
    'state:failed to:*order* duration:>2s payload.sku:ABC-123 -method:GetTask has:findings "out of stock"',
    'STATE:Failed',
    'state:completed,failed',
    'state:(completed OR failed)',
    'state:completed or status:5xx',
    'state:failed AND NOT (status:200 OR protocol:mcp)',
    'state:completed status:200 OR id:42',
    'from:agent://acme.example/inventory/v1',
    'agent://acme.example/inventory',
    'duration:2s..3s duration:<=2500ms size:>1KiB',
    'time:2027-01-02 time:2027-01-02T12:00 time:>=2027-01-02T13:00+01:00 time:<2027-01-03',
    'since:15m until:5m since:2027-01-01',
    'payload.qty:7 payload.qty:>6 payload.rush:true payload.sku:abc*',
    'payload.lines.city:zurich payload.lines[1].city:上海* payload.**.city:Zürich payload.*.0.city:zurich',
    'payload.note:"a*b, c"',
    'has:payload.qty has:error -has:replay',
    'header.retry-after:>=30',
    'error:TASK_NOT_FOUND error:-32001 finding:slow-* severity:warning',
    'intent:inv-req-9a8b task:inv-* key:41 exchange:41',
    'inv-req-9a8b',
    CONTEXT.toUpperCase(),
    '4f9c1b2a',
    'ZURICH strasse cafe cafe\u0301',
    '上海 海 浦东 海浦',
    '“out of sto” "stock the" \'no such\'',
    '*tock* 🚚',
    'text:"out of stock"',
  ])('matches %s', (text) => expect(matches(text)).toBe(true));

  test.each([
    'state:completed',
    'state:completed status:200 OR id:43',
    'from:*order*',
    'from:inventory',
    'duration:>2500ms',
    'time:>2027-01-02',
    'time:<2027-01-02T12:00',
    'since:5m',
    'payload.sku:ABC',
    'payload.sku:"abc*"',
    'payload.city:zurich',
    'payload.qty:>7',
    'has:payload.constructor',
    'intent:inv-req',
    '77aa',
    'tock',
    '"stock out"',
    '海上',
    'sku',
    'text:zurich',
  ])('does not match %s', (text) => expect(matches(text)).toBe(false));
});

describe('an intent', () => {
  const request = { ...answer, type: 'request', state: 'submitted', from: answer.to, to: answer.from, findings: [] };
  const records = [
    { ...request, payload: { sku: 'FIRST' } },
    { ...answer, method: 'GetTask' },
  ];
  const intent = createSummary(answer.intentId, answer.time);
  for (const record of records) summarize(intent, record);

  test.each([
    ['state:failed from:*order* payload.sku:FIRST payload.sku:ABC-123', true],
    ['state:submitted', false],
    ['from:*inventory*', false],
    ['-method:GetTask call:GetTask', true],
    ['-payload.sku:FIRST', false],
  ])('%s is %s', (text, expected) => expect(matchesIntent(parseFilter(text), intent, () => records)).toBe(expected));

  test('is decided by its summary where that is enough', () => {
    const unread = () => expect.unreachable();
    expect(matchesIntent(parseFilter('state:failed has:findings inv-req-9a8b'), intent, unread)).toBe(true);
  });
});

test.each(['urn:uuid:4bf92f35-77b3', 'f3a9-1c:7', 'order_12:retry'])('the bare id %s finds its record', (intentId) => {
  const filter = parseFilter(intentId);
  expect([answer, { ...answer, intentId }].map((record) => matchesRecord(filter, record))).toEqual([false, true]);
});

describe('a bad filter', () => {
  test.each([
    ['stat:failed', 'stat:', 'Did you mean state?'],
    ['status:200 state:cancelled', 'cancelled', 'Did you mean canceled?'],
    ['state:done', 'done', 'Use one of: submitted, working'],
    ['duration:>2', '>2', 'Write it like 250ms'],
    ['time:yesterday', 'yesterday', 'since:15m'],
    ['time:2027-02-30', '2027-02-30', 'not a time'],
    ['duration>2s', 'duration>2s', 'write duration:>2s'],
    ['state!=failed', 'state!=failed', 'write -state:failed'],
    ['state: failed', 'state:', 'right after the colon'],
    ['has:fnidings', 'fnidings', 'Did you mean findings?'],
    ['payload:x', 'payload:', 'payload.sku'],
    ['colour:red', 'colour:', 'put it in quotes'],
    ['a (b OR c', '(', 'never closed'],
    ['a) b', ')', 'never opened'],
    ['a "b c', '"', 'never closed'],
    ['a OR OR b', 'OR', 'A term is missing'],
  ])('%s points at %s', (text, place, hint) => {
    let error;
    try {
      parseFilter(text);
    } catch (thrown) {
      error = thrown;
    }
    expect(text.slice(error.start, error.end)).toBe(place);
    expect(error.reason).toContain(hint);
    expect(error.message.split('\n').at(-1)).toBe(`  ${' '.repeat(error.start)}${'^'.repeat(place.length)}`);
  });

  test('is refused when it is too long or too deep', () => {
    expect(() => parseFilter('a '.repeat(5000))).toThrow(/longer than/);
    expect(() => parseFilter('('.repeat(4000))).toThrow(/deeper than/);
  });

  test('fails in no other way, whatever is typed', async () => {
    const piece = fc.constantFrom(
      ...'()"\'\\-:*.,<> '.split(''),
      'OR',
      'state',
      'has',
      'payload',
      'constructor',
      'time',
      '1',
      '海',
    );
    await fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        try {
          matches(pieces.join(''));
        } catch (error) {
          expect(error).toBeInstanceOf(FilterError);
        }
      }),
      { numRuns: 2000 },
    );
  });
});

test('quote makes any id a literal', async () => {
  await fc.assert(
    fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.constantFrom('or', '*')), (intentId) => {
      const filter = parseFilter(`intent:${quote(intentId)}`);
      expect(matchesRecord(filter, { ...answer, intentId })).toBe(true);
      expect(matchesRecord(filter, { ...answer, intentId: `${intentId}x` })).toBe(false);
    }),
  );
});

test('the manual lists every field as the table has it, with an example that parses', () => {
  const manual = readFileSync(new URL('../../docs/filters.md', import.meta.url), 'utf8').replace(/ +/g, ' ');
  for (const { example, help, perRecord } of FIELDS) {
    parseFilter(example);
    expect(manual).toContain(`| \`${example}\` | ${help} | ${perRecord ? 'any record' : 'itself'} |`);
  }
});
