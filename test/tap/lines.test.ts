import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRecord } from '../../collector/model/record.ts';
import { LineFormatter } from '../../collector/outputs/lines/formatter.ts';
import { start, startTap, tempFolder } from '../support/cli.ts';
import { call, rpcResult, sendBody, startAgent } from '../support/servers.ts';

const record = (fields) => ({
  ...createRecord('request', 0),
  id: 7,
  intentId: 'task-1',
  method: 'SendMessage',
  ...fields,
});
const jsonLine = (fields, maxLineBytes = 16_384) =>
  new LineFormatter({ maxLineBytes, payloads: true }).format(record(fields));
const port = await startAgent();

test('any record fits its line, keeps its other fields and says when it was shortened', async () => {
  const repeated = fc
    .tuple(fc.jsonValue({ stringUnit: 'binary' }), fc.nat(400))
    .map(([value, times]) => Array(times).fill(value));
  const text = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(2000)).map(([piece, times]) => piece.repeat(times));
  await fc.assert(
    fc.property(repeated, text, fc.constantFrom(1024, 16_384), (payload, text, maxBytes) => {
      const line = jsonLine({ payload, text }, maxBytes);
      const read = JSON.parse(line);
      expect(Buffer.byteLength(line) + 1).toBeLessThan(maxBytes);
      expect(read).toMatchObject({ id: 7, intentId: 'task-1', method: 'SendMessage' });
      expect(read.text.isWellFormed()).toBe(true);
      expect(read.truncated === true).toBe(
        read.text !== text || JSON.stringify(read.payload) !== JSON.stringify(payload),
      );
    }),
    { seed: 20270102, numRuns: 80 },
  );
});

test('a huge header is shortened, and the payload keeps its shape', () => {
  const http = { version: '1.1', headers: [['x-large', 'x'.repeat(60_000)]] };
  expect(JSON.parse(jsonLine({ http, payload: { sku: 'A' } }))).toMatchObject({
    truncated: true,
    payload: { sku: 'A' },
    http: { version: '1.1' },
  });
});

test('captured escape sequences reach neither a terminal nor a JSON line', () => {
  const hostile = 'a\x1b]0;title\x07\x9b2J\u202eb\r\n';
  const fields = {
    text: hostile,
    from: hostile,
    to: hostile,
    method: hostile,
    findings: [{ code: 'x', severity: 'error', message: hostile, hint: hostile }],
  };
  const coloured = new LineFormatter({ terminal: { columns: 200, colour: true }, payloads: true }).format(
    record(fields),
  );
  expect(coloured).not.toBe(stripVTControlCharacters(coloured));
  expect(coloured).toContain(String.raw`a\u001b]0;title\u0007\u009b2J\u202eb`);
  for (const character of ['\x1b]', '\x07', '\x9b', '\u202e', '\r'])
    expect(coloured + jsonLine(fields)).not.toContain(character);
  expect(JSON.parse(jsonLine(fields)).text).toBe(hostile);
});

test('--filter and --no-payloads change what is printed', async () => {
  const tap = await startTap([port], ['--filter', 'type:request wanted', '--no-payloads']);
  for (const text of ['other', 'wanted']) await call(tap.url, { body: sendBody(text, `${text}-id`) });
  await tap.stop();
  const [, printed, ...rest] = tap.lines;
  expect([printed.messageId, printed.payload, printed.text, rest]).toEqual(['wanted-id', undefined, undefined, []]);
});

test('--no-payloads also keeps a body that an error or a finding quotes off stdout', async () => {
  const refusing = await startAgent((request, response) => request.pipe(response.writeHead(422)));
  const failing = await startAgent((_request, response) => {
    const status = {
      state: 'TASK_STATE_FAILED',
      message: { messageId: 'm', role: 'ROLE_AGENT', parts: [{ text: 'diagnosis' }] },
    };
    response.end(rpcResult({ task: { id: 't', contextId: 'c', status } }));
  });
  const tap = await startTap([refusing, failing], ['--no-payloads']);
  for (const url of tap.urls) await call(url, { body: sendBody('diagnosis') });
  await tap.stop();
  expect(tap.lines.filter(({ state }) => state === 'failed')).toHaveLength(2);
  expect(JSON.stringify(tap.lines)).not.toContain('diagnosis');
});

test('variables stand for options, lines carry the pod, and a runtime warning is JSON too', async () => {
  const env = {
    POD_NAME: 'inventory-7d9f',
    A2A_DEBUGGER_ROUTES: `0=${port} 0=127.0.0.1:${port}`,
    A2A_DEBUGGER_DB: join(tempFolder(), 'db'),
    A2A_DEBUGGER_NO_UI: 'true',
    A2A_DEBUGGER_NO_PAYLOADS: 'false',
    A2A_DEBUGGER_KEYS: '',
  };
  const nodeArgs = [
    '--import',
    'data:text/javascript,process.on("SIGUSR2", () => process.emitWarning("mind the gap"))',
  ];
  const tap = await start(['tap'], { env, nodeArgs });
  await call(tap.ready.routes[1].listener);
  tap.child.kill('SIGUSR2');
  await tap.waitFor(({ message }) => message?.includes('mind the gap'));
  await tap.waitFor(({ text }) => text === 'done');
  expect([tap.ready.ui, ...new Set(tap.lines.map(({ source }) => source))]).toEqual([undefined, 'inventory-7d9f']);
});
