import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

const ENGINE = new URL('../../collector/pipeline/engine.ts', import.meta.url);
const MB = 1_000_000;

/** Runs `steps` on an engine in a real V8, and then a hot function that keeps some of its garbage. */
function after(steps) {
  const script = `
    const { getHeapSpaceStatistics } = require('node:v8');
    const engine = new (require(${JSON.stringify(ENGINE.pathname)}).Engine)();
    ${steps};
    const youngBytes = () => getHeapSpaceStatistics().find((it) => it.space_name === 'new_space').space_size;
    gc({ type: 'minor' });
    const before = youngBytes();
    const kept = new Array(50_000);
    const work = (n) => { for (let i = 0; i < 50; i++) kept[(50 * n + i) % kept.length] = { n, i }; };
    %NeverOptimizeFunction(run);
    function run() { for (let n = 0; n < 100_000; n++) work(n); }
    run();
    console.log(JSON.stringify({ optimised: %ActiveTierIsTurbofan(work), grown: youngBytes() > 2 * before }));`;
  const flags = ['--allow-natives-syntax', '--expose-gc', '--no-concurrent-recompilation', '--input-type=commonjs'];
  const { stdout, stderr } = spawnSync(process.execPath, [...flags, '--eval', script], { encoding: 'utf8' });
  // V8 complains here of a flag that it no longer has.
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test.each([
  ['a light load', `for (let s = 0; s < 9; s++) engine.sent(${2 * MB}, ${MB}), engine.endSecond(${MB})`, false],
  ['a heavy second', `for (let n = 0; n < 5; n++) engine.sent(${MB}, 0); engine.endSecond(0)`, true],
  ['a backlog', `engine.sent(0, ${5 * MB})`, true],
  ['a burst that has passed', `engine.sent(${5 * MB}, 0); engine.endSecond(0); engine.endSecond(0)`, false],
])('V8 spends the core and memory on speed only under heavy load: %s', (_, steps, spends) => {
  expect(after(steps)).toEqual({ optimised: spends, grown: spends });
});
