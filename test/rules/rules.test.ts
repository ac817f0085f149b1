import { describe, expect, test } from 'vitest';
import { RULES } from '../../collector/intents/rules/index.ts';
import { StoreReader } from '../../collector/outputs/store/reader.ts';
import { openCapture } from '../support/capture.ts';
import { A2A_CALLS } from './scenarios/a2a-calls.ts';
import { A2A_CARDS } from './scenarios/a2a-cards.ts';
import { A2A_TASKS } from './scenarios/a2a-tasks.ts';
import { CONNECTIONS } from './scenarios/connections.ts';
import { ENVELOPES } from './scenarios/envelopes.ts';

/**
 * By code: a list of `[expected, play, settings]`. `expected` matches a finding of the rule, written as
 * "SEVERITY: MESSAGE", or is null for a near miss.
 */
const SCENARIOS = { ...ENVELOPES, ...A2A_CARDS, ...A2A_TASKS, ...A2A_CALLS, ...CONNECTIONS };

const kindOf = ({ code, severity }) => `${severity} ${code}`;

describe.each(RULES)('$code', ({ code }) => {
  test('has a scenario where it fires, and a near miss', () => {
    expect(new Set(SCENARIOS[code]?.map(([expected]) => expected === null))).toEqual(new Set([true, false]));
  });

  test.each(SCENARIOS[code] ?? [])('%#: %s', async (expected, play, settings = {}) => {
    const tap = openCapture(settings);
    await play(tap);
    const found = tap.findings().filter((finding) => finding.code === code);
    const said = found.map(({ severity, message }) => `${severity}: ${message}`);
    expect(tap.records().filter(({ event }) => event === 'decoder-failed')).toEqual([]);
    if (expected === null) expect(said).toEqual([]);
    else expect(said).toContainEqual(expect.stringMatching(expected));
  });

  test.each(SCENARIOS[code] ?? [])('%# ends alike when each event is stored at once', async (_, play, settings) => {
    const outcome = async (storeEachEvent) => {
      const tap = openCapture({ ...settings, storeEachEvent });
      await play(tap);
      const findings = tap.findings().map(kindOf);
      const reader = new StoreReader(tap.db);
      const intents = Array.from(reader.eachIntent({ order: 'oldest' }), ({ state, records, findings }) => [
        state,
        records,
        findings.map(kindOf),
      ]);
      reader.close();
      return { findings, intents };
    };
    expect(await outcome(true)).toEqual(await outcome(false));
  });
});
