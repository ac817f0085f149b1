import { EventEmitter, once } from 'node:events';
import { mkdirSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { generateAgent } from '../../collector/keys/generate.ts';
import { loadKeyring } from '../../collector/keys/keyring-file.ts';
import { watchKeyring } from '../../collector/keys/watch.ts';
import { run, tempFolder } from '../support/cli.ts';
import { INVENTORY, ORDER } from '../support/peer.ts';
import { SIDECAR, vectorKey, VECTORS, writeKeyring } from './support.ts';

const aesKeyOf = (keyring) => keyring.pairKey(ORDER, INVENTORY)?.aesKey.toString('hex');
const windows = (text) => `\ufeff${text.replaceAll('\n', ' \r\n')}`;
const PEM = vectorKey('inventory.x25519').export({ type: 'pkcs8', format: 'pem' });

test.each([
  ['clean files', SIDECAR, undefined],
  ['a BOM, CRLF and trailing spaces', windows(SIDECAR), windows],
  ['JSON', JSON.stringify(parse(SIDECAR), null, '\t'), undefined],
  ['PEM on one line', SIDECAR, (pem) => pem.replaceAll('\n', ' ')],
  ['PEM with escaped newlines', SIDECAR, (pem) => JSON.stringify(pem)],
  ['PEM in the keyring itself', SIDECAR.replace('inventory.x25519.pem', JSON.stringify(PEM)), undefined],
  ['keys.example', readFileSync(new URL('../../keys.example', import.meta.url), 'utf8'), undefined],
])('%s give the known key', (_, yaml, save) => {
  expect(aesKeyOf(loadKeyring(writeKeyring(yaml, { save })))).toBe(VECTORS.aesKeyHex);
});

const SECRET = VECTORS.sharedKeyHex;

test.each([
  [
    SIDECAR.replace('order.p256.pub.pem', 'gone.pem'),
    /signingKey of agent .*order\/v2.*gone\.pem, does not exist.*relative/,
  ],
  [
    SIDECAR.replace('inventory.x25519', 'inventory.p256'),
    /exchangeKey of agent .*inventory\/v1.*P-256, and must be X25519.*swapped/,
  ],
  [SIDECAR.replace('inventory.x25519.pem', 'keys.yaml'), /inventory\/v1.*is not PEM.*openssl genpkey/],
  [SIDECAR.replace('inventory.x25519.pem', SECRET), /inventory\/v1.*looks like a key.*PEM file/],
  [
    SIDECAR.replace('exchangeKey', 'exchange_key'),
    /inventory\/v1 has the unknown field exchange_key\. Use exchangeKey/,
  ],
  [`sharedKeys: [${SECRET}0]`, /entry 1 of sharedKeys must be 64 hex digits\. It has 65/],
  [`agents:\nsharedKeys: ["${SECRET}]`, /line 2.*not valid YAML/],
  ['', /no agents/],
])('a bad keyring names the file and the fault, and quotes no key (%#)', (yaml, message) => {
  const file = writeKeyring(yaml);
  expect(() => loadKeyring(file)).toThrow(message);
  expect(() => loadKeyring(file)).toThrow(file);
  expect(() => loadKeyring(file)).not.toThrow(SECRET);
});

function watch(file) {
  const reports = new EventEmitter();
  const watched = watchKeyring(file, (level) => reports.emit('report', level));
  onTestFinished(watched.close);
  return { current: watched.current, nextReport: async () => (await once(reports, 'report'))[0] };
}

function replace(file, text) {
  writeFileSync(`${file}.new`, text);
  renameSync(`${file}.new`, file);
}

test('a damaged key file keeps the old keys, and mending it loads the new', async () => {
  const file = writeKeyring();
  const { current, nextReport } = watch(file);
  const keyFile = join(dirname(file), 'inventory.x25519.pem');

  replace(keyFile, PEM.slice(0, 40));
  expect(await nextReport()).toBe('error');
  expect(aesKeyOf(current())).toBe(VECTORS.aesKeyHex);

  replace(keyFile, vectorKey('order.x25519').export({ type: 'pkcs8', format: 'pem' }));
  expect(await nextReport()).toBe('info');
  expect([undefined, VECTORS.aesKeyHex]).not.toContain(aesKeyOf(current()));
});

test("Kubernetes' symlink swap is followed", async () => {
  const mount = tempFolder();
  const publish = (version, yaml) => {
    mkdirSync(join(mount, version));
    writeKeyring(yaml, { folder: join(mount, version) });
    symlinkSync(version, join(mount, '..data_tmp'));
    renameSync(join(mount, '..data_tmp'), join(mount, '..data'));
  };
  publish('..first', `sharedKeys: [${'1'.repeat(64)}]`);
  symlinkSync('..data/keys.yaml', join(mount, 'keys.yaml'));
  const { current, nextReport } = watch(join(mount, 'keys.yaml'));

  publish('..second', `sharedKeys: [${SECRET}]`);
  await nextReport();
  expect(current().sharedKeys[0].aesKey.toString('hex')).toBe(VECTORS.aesKeyHex);
});

test('generating adds to a keyring, keeps its comments, and replaces nothing', () => {
  const file = writeKeyring(`# ours\n${SIDECAR}`);
  const { privateFiles } = generateAgent(file, 'agent://acme.example/debugger/v1');
  const text = readFileSync(file, 'utf8');
  expect(text).toContain('# ours');
  expect(privateFiles.map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
  expect(aesKeyOf(loadKeyring(file))).toBe(VECTORS.aesKeyHex);

  expect(() => generateAgent(file, ORDER)).toThrow('already has');
  expect(() => generateAgent(file, 'agent://other.example/debugger/v1')).toThrow('debugger-v1.x25519.pem');
  expect(readFileSync(file, 'utf8')).toBe(text);
  expect(loadKeyring(file).signerOf('agent://acme.example/debugger/v1')).toBeDefined();
});

test('keys check says which pairs can be read and verified', async () => {
  const file = writeKeyring(`${SIDECAR}  agent://third:\n    exchangeKey: order.x25519.pub.pem\n`);
  const { code, stdout } = await run(['keys', 'check', '--keys', file]);
  expect(code).toBe(0);
  expect(stdout).toContain(`${INVENTORY} <-> ${ORDER}\n  can be read\n  can be verified both ways`);
  expect(stdout).toMatch(
    /order\/v2 <-> agent:\/\/third\n {2}cannot be read.*only public.*\n {2}cannot be verified.*third/,
  );

  const cwd = tempFolder();
  expect((await run(['keys', 'generate'], { cwd })).code).toBe(0);
  expect(await run(['keys', 'check'], { cwd })).toMatchObject({ code: 1, stdout: expect.stringContaining('no pair') });
});
