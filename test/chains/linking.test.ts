import { expect, test } from 'vitest';
import { buildChain } from '../../collector/intents/chains/build.ts';
import { createSummary } from '../../collector/model/intent.ts';

const T0 = Date.parse('2027-01-02T12:00:00Z');
const traceId = '4bf92f3577b34da6a3ce929d0e0e4736';
let lastKey = 0;

/** An intent that the sidecar of `source` saw arrive. */
function arrived(source, intentId, startMs, durationMs, fields = {}) {
  return {
    ...createSummary(intentId, new Date(T0 + startMs).toISOString()),
    ...{ intentKey: ++lastKey, protocol: 'a2a', messageId: `m-${intentId}`, state: 'completed', durationMs },
    ...{ source, direction: 'inbound', upstream: 'http://localhost:9000', ...fields },
  };
}

const left = (source, intentId, startMs, durationMs, fields = {}) =>
  arrived(source, intentId, startMs, durationMs, { direction: 'outbound', upstream: `http://${intentId}`, ...fields });

const chain = (focus, ...others) => buildChain(focus, [focus, ...others], false);

/** One line a node: its depth, its id and its evidence, with "?" after a guess. */
const outline = ({ nodes }) =>
  nodes.map(({ depth, intent, evidence }) =>
    ['>'.repeat(depth) + intent.intentId, ...evidence.map(({ kind, guess }) => kind + (guess ? '?' : ''))].join(' '),
  );

test('a trace proves the parent where one sidecar saw both the arrival and the call', () => {
  const intents = [
    arrived('A', 'a', 0, 100, { traceId }),
    left('A', 'b', 10, 80, { traceId, during: 'm-a' }),
    arrived('B', 'b', 11, 78, { traceId }),
    left('A', 'c', 12, 20, { traceId }),
    left('B', 'd', 20, 50, { traceId }),
  ];
  for (const focus of intents) {
    const built = buildChain(focus, intents.toReversed(), false);
    expect(outline(built)).toEqual(['a', '>b traceparent timing?', '>>d traceparent', '>c traceparent']);
    expect(built.nodes.some(({ guess }) => guess)).toBe(false);
    expect(built.nodes.find(({ intent }) => intent.intentKey === built.focusKey).intent.intentId).toBe(focus.intentId);
  }
});

test("a call that two sidecars saw appears once, as the callee's", () => {
  const { nodes } = chain(left('A', 'b', 10, 80), arrived('B', 'b', 11, 78));
  expect(nodes).toMatchObject([{ intent: { source: 'B' }, alsoSeen: [{ source: 'A' }], durationMs: 80 }]);
});

test('so does one whose caller gave up before the task was named', () => {
  const gaveUp = left('A', 'm-b', 10, 30, { messageId: 'm-b', state: 'failed' });
  const built = chain(gaveUp, arrived('B', 'b', 11, 500));
  expect(outline(built)).toEqual(['b']);
  expect(built.firstFailureKey).toBe(built.focusKey);
  expect(built.nodes).toMatchObject([{ intent: { state: 'completed' }, failedForCaller: true }]);
});

test('an id that a client uses again later is another call', () => {
  expect(chain(left('A', 't1', 0, 5), arrived('B', 't1', 120_000, 5)).nodes[0].alsoSeen).toEqual([]);
});

test('with arrivals alone, nesting within a trace is a guess', () => {
  const built = chain(arrived('A', 'a', 0, 100, { traceId }), arrived('B', 'b', 10, 50, { traceId }));
  expect(outline(built)).toEqual(['a', '>b traceparent?']);
  expect(built.nodes[1].guess).toBe(true);
});

test('two open intents of one trace at one agent make its call a guess', () => {
  const [first, second] = [arrived('A', 'a1', 0, 100, { traceId }), arrived('A', 'a2', 5, 100, { traceId })];
  expect(outline(chain(first, second, left('A', 'b', 10, 5, { traceId })))).toEqual([
    'a1',
    'a2 traceparent',
    '>b traceparent?',
  ]);
});

test('calls of one trace whose caller was not captured stand side by side', () => {
  const built = chain(left('A', 'b', 0, 100, { traceId }), left('A', 'c', 10, 20, { traceId }));
  expect(outline(built)).toEqual(['b', 'c traceparent']);
});

test('a reference is proof, and outranks a guess', () => {
  const referring = left('A', 'c', 50, 10, { references: ['earlier'], during: 'a' });
  const built = chain(referring, arrived('X', 'earlier', 0, 5), arrived('A', 'a', 40, 100));
  expect(outline(built)).toEqual(['earlier', '>c reference']);
});

test('a context links a call to an open intent at another agent, but not the turns of a conversation', () => {
  const contextId = 'c1';
  const turns = [arrived('A', 'turn1', 0, 50, { contextId }), arrived('A', 'turn2', 40, 50, { contextId })];
  const built = chain(
    turns[0],
    turns[1],
    arrived('B', 'b', 10, 5, { contextId }),
    arrived('B', 'late', 500, 5, { contextId }),
  );
  expect(outline(built)).toEqual(['turn1', '>b context?']);
});

test('timing links only on the sidecar that noted it', () => {
  const call = left('A', 'b', 10, 5, { during: 't1' });
  expect(outline(chain(call, arrived('A', 't1', 0, 50)))).toEqual(['t1', '>b timing?']);
  expect(outline(chain(call, arrived('Z', 't1', 0, 50)))).toEqual(['b']);
});

test("a replay stays out of its original's chain", () => {
  const original = arrived('A', 'a', 0, 100, { traceId });
  expect(outline(chain(original, arrived('B', 'again', 10, 5, { traceId, replayOf: 'a' })))).toEqual(['a']);
});

test("a callee's wrong clock moves nothing, and the slow hop and the first failure are named", () => {
  const failed = { traceId, state: 'failed' };
  const skew = -20_000;
  const deepest = left('B', 'c', skew + 21, 900, failed);
  const built = chain(
    arrived('A', 'a', 0, 1000, failed),
    left('A', 'b', 10, 950, failed),
    arrived('B', 'b', skew + 11, 948, failed),
    deepest,
  );
  expect(built.nodes.map(({ offsetMs, ownMs }) => [offsetMs, ownMs])).toEqual([
    [0, 50],
    [10, 50],
    [20, 900],
  ]);
  expect(built).toMatchObject({ durationMs: 1000, slowestKey: deepest.intentKey, firstFailureKey: deepest.intentKey });
});

test('references that point at each other make no loop', () => {
  const views = [
    left('A', 'x', 30, 5, { references: ['y'] }),
    arrived('B', 'x', 0, 5, { references: ['y'] }),
    left('B', 'y', 20, 5, { references: ['x'] }),
    arrived('A', 'y', 10, 5, { references: ['x'] }),
  ];
  expect(chain(...views).nodes).toHaveLength(2);
});
