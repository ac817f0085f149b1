import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { matchesIntent, matchesRecord, parseFilter } from '../../collector/filter/index.ts';
import { absorb } from '../../collector/model/intent.ts';
import { candidateBuckets } from '../../collector/outputs/store/candidates.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { StoreWriter } from '../../collector/outputs/store/writer.ts';
import { START } from '../support/capture.ts';
import { batchOf, entryOf, newFile, newIntent, UNLIMITED } from './support.ts';

const UUID = '4f9c1b2a-77aa-4c1d-9e55-0123456789ab';
const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';
const TEXTS = ['Zürich', 'ZURICH lake', 'Straße 5', '上海浦东', '在上海abc', '海', 'ＡＢＣ-123', 'ABC_123', 'abc\n123', 'がっこう',
  '서울특별시', 'ΟΔΟΣ', 'İzmir', '🚚', UUID, UUID.toUpperCase(), `task ${UUID} ended`, '12.5', 'x'.repeat(40_000)]; // prettier-ignore
const NEEDLES = ['zurich', 'zur', 'z', '"zurich la"', 'strasse', '上海', '海', '东', '海浦东', '"上 海"', '海abc', 'abc-123', 'abc',
  '12', '12.5', '*uric*', 'っこ', '특별', 'οδοσ', 'izmir', '🚚', UUID, '4f9c', '4f9c1b2a-7', '77aa', 'xxx', 'true', 'null', 't7', TRACE]; // prettier-ignore
const TERMS = [
  ...NEEDLES,
  ...NEEDLES.flatMap((needle) => [`text:${needle}`, `payload.v:${needle}`, `payload.**.raw:${needle}`]),
  ...[
    'state:failed',
    'state:working',
    'state:unknown',
    'state:*ed',
    'from:*order*',
    'from:zurich',
    'to:a',
    'method:GetTask',
  ],
  ...[
    'call:GetTask',
    'has:findings',
    'finding:odd',
    'severity:error',
    'has:error',
    'error:5',
    'status:5xx',
    'has:unreadable',
  ],
  ...[
    'duration:>2s',
    'duration:<1ms',
    'time:>2027-01-02T12:00:20',
    'time:2027-01-02T12:00:05',
    'until:2027-01-02T12:00:03',
  ],
  ...[
    'intent:t7',
    'intent:T7*',
    'intent:named7',
    `context:${UUID}`,
    'message:t7',
    `trace:${TRACE}`,
    'references:t7',
    'replay:t7',
  ],
  ...[
    'key:100..200',
    'id:>2500',
    'exchange:<300',
    'type:gap',
    'payload.v:>12',
    'has:payload.v',
    'header.x:zurich',
    'size:>1',
  ],
];

const rare = (...values) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 150 }, fc.constantFrom(...values));
const step = fc.record({
  reuse: fc.oneof(fc.constant(undefined), fc.nat(5), fc.nat(5), rare(300, 900)),
  join: rare('rename', 'merge'),
  text: rare(...TEXTS),
  value: fc.oneof(rare(...TEXTS), rare(12.5, true, null, [TEXTS[0]])),
  raw: rare(...TEXTS),
  fields: fc.record({
    type: fc.constantFrom('request', 'response'),
    protocol: fc.constantFrom('a2a', 'envelope'),
    state: rare('failed', 'working', 'completed'),
    from: rare('agent://acme/order', 'Zürich'),
    to: rare('a', 'b'),
    method: rare('GetTask', 'SendMessage'),
    status: rare(200, 503),
    durationMs: rare(0.5, 2500),
    contextId: rare(UUID, 't7'),
    messageId: rare('t7'),
    replayOf: rare('t7'),
    unreadable: rare('no key'),
    size: rare(9),
    error: rare({ code: 5, message: 'Zürich' }, { message: 'abc' }),
    findings: rare([{ code: 'odd', severity: 'error', message: '上海', hint: '' }]).map((findings) => findings ?? []),
    http: rare({ version: '1.1', headers: [['traceparent', `00-${TRACE}-00f067aa0ba902b7-01`], ['X', 'Zürich']] }), // prettier-ignore
  }),
});

const filterText = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(...TERMS),
    tie('filter').map((inner) => `-(${inner})`),
    fc.tuple(tie('filter'), fc.constantFrom(' ', ' OR ', ' OR '), tie('filter')).map((parts) => `(${parts.join('')})`),
  ),
})).filter;

const file = newFile();
const writers = [new StoreWriter(file, UNLIMITED), new StoreWriter(file, UNLIMITED)];
let reader;
let records;
let intents;

/** Two writers take turns, with long intents and joins, and the newest records are left unindexed. */
beforeAll(async () => {
  const open = [[], []];
  (await fc.sample(step, { numRuns: 3000, seed: 7 })).forEach(({ reuse, join, text, value, raw, fields }, index) => {
    const turn = Math.floor(index / 400) % 2;
    const time = START + index * 10;
    const mine = open[turn];
    if (reuse === undefined || !mine.at(-1 - reuse))
      mine.push({ intent: newIntent(`t${index % 900}`, time), exchange: { id: 0 } });
    const { intent, exchange } = mine.at(-1 - (reuse ?? 0)) ?? mine.at(-1);
    const joins = [];
    if (join === 'rename') joins.push({ from: Object.assign(intent, { intentId: 'named7' }), to: intent });
    if (join === 'merge' && mine[0].intent !== intent && intent.intentKey) {
      joins.push({ from: mine.shift().intent, to: intent });
      absorb(intent, joins[0].from);
    }
    const payload = { v: value, part: { raw }, message: index % 700 ? undefined : { referenceTaskIds: ['t7'] } };
    const entries = [entryOf(intent, { ...fields, time, text, payload }, { exchange })];
    if (index % 500 === 0) entries.push(entryOf(undefined, { type: 'gap', time, dropped: 1 }));
    expect(writers[turn].append({ entries, joins }).error).toBeUndefined();
  });
  reader = new StoreReader(file);
  records = Array.from(reader.eachRecord({ order: 'oldest' }), ({ record }) => record);
  const byKey = new Map();
  for (const record of records) byKey.set(record.intentKey, [...(byKey.get(record.intentKey) ?? []), record]);
  intents = Array.from(reader.eachIntent({ order: 'oldest' }), (intent) => ({
    intent,
    own: byKey.get(intent.intentKey),
  }));
});

afterAll(() => [reader, ...writers].forEach((opened) => opened.close()));

function inPages(list, query) {
  const cursor = query.order === 'oldest' ? 'after' : 'before';
  const items = [];
  let next;
  do {
    const page = reader[list]({ ...query, [cursor]: next });
    items.push(...page.items);
    next = page.next;
  } while (next !== undefined);
  return query.order === 'oldest' ? items : items.reverse();
}

function expectSameAsPredicate(text, order, limit) {
  const filter = parseFilter(text);
  const query = { filter, order, limit };
  const ids = records.filter((record) => matchesRecord(filter, record)).map(({ id }) => id);
  const keys = intents
    .filter(({ intent, own }) => matchesIntent(filter, intent, () => own))
    .map(({ intent }) => intent.intentKey);
  expect(
    inPages('records', query)
      .map(({ id }) => id)
      .join(),
    text,
  ).toBe(ids.join());
  expect(
    inPages('intents', query)
      .map(({ intentKey }) => intentKey)
      .join(),
    text,
  ).toBe(keys.join());
}

test('the sample has indexed and unindexed records, and the index does narrow', () => {
  const indexedId = reader.database.number('SELECT indexed_id FROM store');
  expect(indexedId).toBeGreaterThan(2000);
  expect(indexedId).toBeLessThan(reader.lastId());
  const buckets = reader.database.number('SELECT count(*) FROM buckets');
  for (const text of ['zurich', '上海', '海', UUID, 'from:*order*', 'intent:t7', 'duration:>2s']) {
    const { size } = candidateBuckets(reader.database, 'records', parseFilter(text));
    expect(size, text).toBeGreaterThan(0);
    expect(size, text).toBeLessThan(buckets * 0.75);
  }
});

test('each kind of term finds exactly what the predicate accepts', () => {
  for (const term of TERMS) expectSameAsPredicate(term, 'newest', 1000);
});

test('so does any combination, in pages of any size and either order', async () => {
  await fc.assert(
    fc.property(filterText, fc.constantFrom('newest', 'oldest'), fc.constantFrom(37, 900), expectSameAsPredicate),
    { numRuns: 40 },
  );
});

test('a scan that runs out of time goes on where it stopped', () => {
  const filter = parseFilter('state:failed');
  expect(reader.records({ filter, budgetMs: 0 })).toMatchObject({ next: expect.any(Number) });
  expect(inPages('records', { filter, budgetMs: 0 })).toHaveLength(
    records.filter(({ state }) => state === 'failed').length,
  );
});

test('each exchange with a matching record is listed once, whole', () => {
  const listed = inPages('exchanges', { filter: parseFilter('type:response'), order: 'newest', limit: 50 });
  const expected = new Set(records.filter(({ type }) => type === 'response').map(({ exchange }) => exchange));
  expect(listed.map(({ first }) => first.id)).toEqual([...expected]);
  expect(listed.reduce((sum, exchange) => sum + exchange.records, 0)).toBe(
    records.filter(({ exchange }) => expected.has(exchange)).length,
  );
});

test('an intent is found by its id however many later ones name it', () => {
  const writer = new StoreWriter(newFile(), UNLIMITED);
  const cause = newIntent('cause');
  const caused = Array.from({ length: 5000 }, (_, index) => entryOf(newIntent(`t${index}`), { during: 'cause' }));
  writer.append(batchOf(entryOf(cause), ...caused));
  expect(writer.findIntent('a2a', undefined, 'cause')).toEqual(cause);
  expect(writer.append(batchOf(entryOf(cause))).error).toBeUndefined();
  writer.close();
});

test('what a killed writer left unindexed is indexed by the next', () => {
  const lost = newFile();
  const killed = new StoreWriter(lost, UNLIMITED);
  const intent = newIntent('t1');
  killed.append(batchOf(entryOf(intent, { text: 'Zürich', upstream: 'http://a' })));
  const next = new StoreWriter(lost, UNLIMITED);
  expect(next.findIntent('a2a', 'http://a', 't1')).toEqual(intent);
  expect(next.findIntent('a2a', 'http://b', 't1')).toBeUndefined();
  next.close();
  const { database } = new StoreReader(lost);
  expect(candidateBuckets(database, 'records', parseFilter('zurich'))).toEqual(new Set([0]));
  [database, killed].forEach((opened) => opened.close());
});
