import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { contentOf, intentsIn, newFile, reading, recordsIn } from '../store/support.ts';
import { jsonLines, run, spawnCli, startTap, tempFolder } from '../support/cli.ts';
import { INVENTORY, peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { runSession } from '../support/sdk-session.ts';
import { BINDINGS, connect, FAILURE, startAgent } from '../support/sdk.ts';

const TOKEN = 'planted-export-token-7733';
const fixture = (name) => fileURLToPath(new URL(`../fixtures/export/${name}`, import.meta.url));

async function importText(input, db = newFile(), ...args) {
  const result = await run(['import', '-', '--db', db, ...args], { input });
  return { db, result };
}

const outcomes = async (db) =>
  (await run(['intents', '--db', db])).lines.map(({ intentId, state, text, transport, records, findings }) => {
    return { intentId, state, text, transport, records, findings };
  });

describe("the official SDK's traffic on three bindings", () => {
  let tap, session, exported, original;

  beforeAll(async () => {
    const agent = await startAgent();
    tap = await startTap([agent.port, agent.grpcPort]);
    for (const binding of BINDINGS) {
      session = await runSession(await connect(tap.url, { binding, headers: { authorization: `Bearer ${TOKEN}` } }));
    }
    await tap.stop();
    await agent.close();
    exported = (await run(['export', '--db', tap.db])).stdout;
    original = contentOf(tap.db);
  });

  test('export then import gives the same records, raw bytes and intents, however often', async () => {
    expect(original.intents).toHaveLength(18);
    expect(exported).not.toContain(TOKEN);
    const { db, result } = await importText(exported);
    expect(result).toMatchObject({ code: 0, stderr: '', lines: [{ records: original.records.length, intents: 18 }] });
    expect(contentOf(db)).toEqual(original);

    for (const target of [db, tap.db]) {
      const again = await importText(exported, target);
      expect(again.result.lines).toMatchObject([{ records: 0, duplicates: original.records.length }]);
      expect(contentOf(target)).toEqual(original);
    }
  });

  test('one intent goes into a file of its own, and from there beside other records', async () => {
    const file = join(tempFolder(), 'bug.jsonl');
    const { taskId } = session.asked;
    await run(['export', taskId, '-o', file, '--db', tap.db]);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const db = newFile();
    await run(['import', fixture('format-1.jsonl'), '--db', db]);
    await run(['import', file, '--db', db]);
    expect(contentOf(db, '-source:format-1')).toEqual(contentOf(tap.db, `intent:${taskId}`));
  });

  test('a byte order mark, CRLF, blank lines and gzip change nothing', async () => {
    const { db, result } = await importText(gzipSync(`\ufeff${exported.replaceAll('\n', ' \r\n\r\n')}`));
    expect(result.code).toBe(0);
    expect(contentOf(db)).toEqual(original);
  });

  test('a damaged file names each line and keeps the rest, and the whole file then fills the holes', async () => {
    const lines = exported.trimEnd().split('\n');
    const events = lines.flatMap((line, index) => (line.startsWith('{"type":"event"') ? [index] : []));
    lines[events[1]] = lines[events[1]].slice(0, 50);
    lines[events[2]] = JSON.stringify({ ...JSON.parse(lines[events[2]]), findings: 'none' });
    lines[events[3]] = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
    const { db, result } = await importText(lines.slice(0, -1).join('\n'));
    expect(result.code).toBe(1);
    expect(result.stderr.trimEnd().split('\n')).toEqual([
      expect.stringContaining(`Line ${events[1] + 1} was skipped: not valid JSON`),
      expect.stringContaining(`Line ${events[2] + 1} was skipped: the field "findings" is wrong`),
      expect.stringContaining(`Line ${events[3] + 1} was skipped: JSON nests deeper`),
      expect.stringContaining('The export breaks off'),
    ]);
    expect(recordsIn(db)).toHaveLength(original.records.length - 3);
    expect(intentsIn(db).filter(({ incomplete }) => incomplete)).toHaveLength(1);

    await importText(exported, db);
    expect(contentOf(db).intents).toEqual(original.intents);
    expect(await outcomes(db)).toEqual(await outcomes(tap.db));
  });

  test.each([
    ['with prefixes', (line) => `[pod/agent-0/a2a-debugger] 2027-01-02T12:00:00.123456789Z ${JSON.stringify(line)}`],
    ['after jq', (line) => JSON.stringify(line, null, 2)],
  ])("a tap's log %s imports as the same intents", async (_, format) => {
    const { db, result } = await importText(tap.lines.map(format).join('\n'));
    expect(result.code).toBe(0);
    expect(await outcomes(db)).toEqual(await outcomes(tap.db));
  });

  test('so does its HAR export, once', async () => {
    const file = join(tempFolder(), 'capture.har');
    await run(['export', '-o', file, '--db', tap.db]);
    const har = readFileSync(file, 'utf8');
    expect(har).not.toContain(TOKEN);
    expect(JSON.parse(har).log.entries).toHaveLength(recordsIn(tap.db, 'type:request').length);
    const { db } = await importText(har);
    expect((await run(['import', file, '--db', db])).lines).toMatchObject([{ records: 0, known: true }]);
    expect(await outcomes(db)).toEqual(await outcomes(tap.db));
  });

  test('the database is never taken for the output', async () => {
    expect(await run(['export', '-o', tap.db, '--db', tap.db])).toMatchObject({ code: 2 });
    expect(contentOf(tap.db)).toEqual(original);
  });
});

test.skipIf(missing(peerRuns(), "peer.py's Python packages"))(
  'an envelope is exported without its identity signature',
  async () => {
    const peer = await startPeer();
    onTestFinished(() => peer.close());
    const tap = await startTap([peer.httpPort, peer.grpcPort]);
    await peer.send({ http: tap.ports[0], grpc: tap.ports[1] });
    await tap.stop();
    const [header] = reading(tap.db, (reader) =>
      reader.entriesOf(1).flatMap(({ identityHeader }) => identityHeader ?? []),
    );
    const signatureEnd = Buffer.from(header, 'base64').subarray(-24, -8);

    const [lines, har] = await Promise.all(
      ['jsonl', 'har'].map((format) => run(['export', '--format', format, '--db', tap.db])),
    );
    for (const { stdout } of [lines, har]) expect(stdout).not.toContain(header.slice(-24, -4));
    for (const { raw = '' } of lines.lines) expect(Buffer.from(raw, 'base64').includes(signatureEnd)).toBe(false);

    // The raw bytes came along, so keys can still be applied.
    const { db } = await importText(lines.stdout);
    expect(contentOf(db)).toEqual(contentOf(tap.db));
    expect(
      (await run(['query', 'type:request method:Intent', '--keys', peer.sidecarKeys, '--db', db])).lines,
    ).toMatchObject([{ payload: { sku: 'ABC-123' } }]);
  },
);

describe('HAR files of other programs', () => {
  test.each(['chromium.har', 'mitmproxy.har'])('%s', async (name) => {
    const db = newFile();
    expect(await run(['import', fixture(name), '--db', db])).toMatchObject({ code: 0, stderr: '' });
    expect(await outcomes(db)).toMatchObject([
      { state: 'completed', text: 'echo: count héllo 上海', findings: [] },
      { state: 'completed', text: 'echo: stream one two three', findings: [] },
      { state: 'completed', text: 'echo: Lisbon', records: 4, findings: [] },
      { state: 'failed', text: FAILURE },
    ]);
    expect(readFileSync(fixture(name), 'utf8')).toContain('planted-har-token');
    expect(readFileSync(db, 'latin1')).not.toContain('planted-har-token');
  });

  test('mitmproxy writes protobuf and event streams byte by byte', async () => {
    const db = newFile();
    await run(['import', fixture('mitmproxy-bytes.har'), '--db', db]);
    expect(await outcomes(db)).toMatchObject([{ state: 'completed' }, { text: 'echo: stream héllo 上海' }]);
    expect(recordsIn(db, 'protocol:envelope')).toMatchObject([{ to: INVENTORY }, { from: INVENTORY }]);
  });

  test('a damaged entry is named, and a body that was not saved says so', async () => {
    const har = JSON.parse(readFileSync(fixture('mitmproxy.har'), 'utf8'));
    delete har.log.entries[0].response.content.text;
    har.log.entries[1].startedDateTime = 'yesterday';
    const { db, result } = await importText(JSON.stringify(har));
    expect(result).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Entry 2 was skipped: the field "startedDateTime"'),
    });
    expect(recordsIn(db, 'has:unreadable')).toMatchObject([
      { type: 'response', unreadable: expect.stringContaining('HAR') },
    ]);
    expect(intentsIn(db)).toMatchObject([
      { incomplete: true, state: 'unknown', findings: [] },
      { state: 'completed' },
      { state: 'failed' },
    ]);
  });
});

test('a credential in a line that was edited, or that --redact names, is masked', async () => {
  const [header, ...rest] = jsonLines(readFileSync(fixture('format-1.jsonl'), 'utf8'));
  const request = rest.find(({ type, intentId }) => type === 'request' && intentId);
  request.http.headers.push(['Authorization', `Bearer ${TOKEN}`]);
  request.payload.iban = 'planted-account-number';
  request.raw = Buffer.from(JSON.stringify(request.payload)).toString('base64');
  const { db } = await importText(
    [header, ...rest].map((line) => JSON.stringify(line)).join('\n'),
    newFile(),
    '--redact',
    'iban',
  );
  expect(recordsIn(db, 'has:payload.iban')).toMatchObject([{ masked: true }]);
  expect(readFileSync(db, 'latin1')).not.toContain('planted-');
});

test.each([
  ['nothing', '', /is empty/],
  ['other text', 'name,price\nbolt,3\n', /Line 1 was skipped.*must be an a2a-debugger export/],
  ['a picture', Buffer.from('89504e470d0a1a0a0000000d', 'hex'), /is not an a2a-debugger export/],
  ['a newer export', '{"type":"export","format":"a2a-debugger","version":2,"origin":1}\n', /version 2.*Upgrade/],
  ['half a HAR file', '{"log":{\n"entries":[\n{"time":', /not valid JSON at line 3/],
])('importing %s says what is wrong', async (_, input, message) => {
  expect((await importText(input)).result).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test('a database and an export of format 1 still open', async () => {
  const [stored, imported] = [newFile(), newFile()];
  writeFileSync(stored, gunzipSync(readFileSync(fixture('format-1.sqlite.gz'))));
  await run(['import', fixture('format-1.jsonl'), '--db', imported]);
  expect(contentOf(imported)).toEqual(contentOf(stored));
  expect(intentsIn(stored, '上海')).toMatchObject([{ state: 'completed' }]);
  expect(await run(['import', fixture('chromium.har'), '--db', stored])).toMatchObject({ code: 0 });
  const schemaOf = (file) =>
    reading(file, ({ database }) => database.column('SELECT sql FROM sqlite_schema ORDER BY name'));
  expect(schemaOf(stored)).toEqual(schemaOf(imported));
});

test("the sanitised HAR file of Chrome's DevTools", async () => {
  const db = newFile();
  expect(await run(['import', fixture('devtools.har'), '--db', db])).toMatchObject({ code: 0, stderr: '' });
  const intents = await outcomes(db);
  const codes = ({ findings }) => findings.map(({ code }) => code);
  expect(intents.map((intent) => [intent.intentId, intent.text, ...codes(intent)])).toEqual([
    ['t-plain', 'Grüße 上海 😀'],
    ['t-stream', 'Grüße 上海 😀'],
    ['denied', undefined, 'auth-missing'],
    ['reset', undefined, 'answer-cut'],
    ['cors', undefined, 'client-timeout'],
    ['tls', undefined, 'upstream-down'],
    ['inv-req-appended', undefined, 'identity-expired', 'no-key', 'intent-expired', 'trust-too-low'],
  ]);
  expect(intents[2].findings[0].hint).toContain('sanitised');
  const [first, second] = recordsIn(db, 'type:event').map(({ time }) => Date.parse(time));
  expect(second - first).toBeGreaterThan(100);
});

test('a file is imported whole when the reader of --print has left', async () => {
  const [file, db] = [join(tempFolder(), 'large.jsonl'), newFile()];
  const record = { type: 'event', time: '2027-01-02T12:00:00.000Z', findings: [], text: 'word '.repeat(20_000) };
  writeFileSync(file, Array.from({ length: 30 }, (_, at) => JSON.stringify({ ...record, id: at + 1 })).join('\n'));
  const child = spawnCli(['import', file, '--db', db, '--print']);
  child.stdout.destroy();
  expect((await once(child, 'exit'))[0]).toBe(0);
  expect(recordsIn(db, 'type:event')).toHaveLength(30);
});
