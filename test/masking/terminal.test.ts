import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { CLI, freePort, run, tempFolder } from '../support/cli.ts';
import { findProgram, missing } from '../support/programs.ts';
import { playScript, startScriptedAgent } from './plantings.ts';

const SCRIPT_PROGRAM = findProgram('script');
// A title change, a screen clear by the one-byte introducer, a backspace, and a direction override.
const HOSTILE = 'Esc\x1b]0;x\x07\x9b2J\b\u202e';
const CONTROLS = /[^\P{Cc}\r\n]|\u202e/u;

const rpc = (fields) => JSON.stringify({ jsonrpc: '2.0', id: HOSTILE, ...fields });
const message = {
  messageId: HOSTILE,
  contextId: HOSTILE,
  role: HOSTILE,
  parts: [{ kind: 'text', text: HOSTILE }],
  [HOSTILE]: 1,
};
const send = rpc({ method: 'message/send', params: { message } });
const task = (state) =>
  rpc({ result: { kind: 'task', id: HOSTILE, status: { state, message }, artifacts: [message] } });
const SCRIPT = [
  [{ method: 'GET', path: '/.well-known/agent-card.json' }, { body: JSON.stringify({ name: HOSTILE, url: HOSTILE }) }],
  [{ body: send, headers: { 'user-agent': 'Esc\x9b2J' } }, { body: task('failed') }],
  [{ body: send }, { body: task(HOSTILE) }],
  [
    { body: rpc({ method: HOSTILE }), headers: { 'a2a-version': '1.0' } },
    { body: rpc({ error: { code: 1, message: HOSTILE } }) },
  ],
  [{ body: send }, { status: 500, body: HOSTILE }],
  [
    { body: rpc({ method: 'tools/call', params: { name: HOSTILE } }) },
    { body: rpc({ result: { content: [{ text: HOSTILE }], isError: true } }) },
  ],
  [{ method: 'GET', path: '/Esc\x9b2J/last' }, {}],
];

/** Runs the CLI on a real terminal, without colours, so that any control character came from the capture. */
function onTerminal(args) {
  const command = [process.execPath, CLI, ...args].map((word) => `'${word}'`).join(' ');
  const child = spawn(SCRIPT_PROGRAM, ['-qec', `exec ${command}`, '/dev/null'], {
    env: { ...process.env, NO_COLOR: '1' },
  });
  const session = { child, output: '', closed: once(child, 'close') };
  child.stdout.setEncoding('utf8').on('data', (text) => (session.output += text));
  return session;
}

describe.skipIf(missing(process.platform === 'linux' && SCRIPT_PROGRAM, "util-linux's script"))(
  'captured escape sequences',
  () => {
    const db = join(tempFolder(), 'capture.db');
    let tapOutput;

    beforeAll(async () => {
      const [agent, port] = await Promise.all([startScriptedAgent(SCRIPT), freePort()]);
      const tap = onTerminal(['tap', `${port}=127.0.0.1:${agent.port}`, '--db', db, '--no-ui']);
      try {
        await vi.waitFor(() => expect(tap.output).toContain(`${port}`), { timeout: 30_000 });
        await playScript(SCRIPT, `http://127.0.0.1:${port}`);
        await vi.waitFor(() => expect(tap.output).toContain('/last'), { timeout: 30_000 });
        tapOutput = tap.output;
      } finally {
        tap.child.stdin.write('\x03');
        await tap.closed;
        agent.close();
      }
    });

    function expectHarmless(output) {
      expect(output).toContain('Esc');
      expect(output.split('\n').filter((line) => CONTROLS.test(line))).toEqual([]);
    }

    test("do not reach the tap's terminal", () => expectHarmless(tapOutput));

    test.each(['query', 'query --json', 'intents', 'check', 'export', 'export --format har'])(
      'nor that of %s',
      async (command) => {
        const session = onTerminal([...command.split(' '), '--db', db]);
        await session.closed;
        expectHarmless(session.output);
      },
    );

    test.each(['query', 'intents'])('nor one that the JSON lines of %s are piped to', async (command) => {
      expectHarmless((await run([command, '--db', db])).stdout);
    });
  },
);
