import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadSchema } from '../../collector/keys/schema-file.ts';
import { openCapture } from '../support/capture.ts';
import { tempFolder } from '../support/cli.ts';
import { ORDER } from '../support/peer.ts';
import { VECTORS, writeKeyring } from './support.ts';

const ID = 'intent-1';
const TOKEN = 'dir-0123456789';

/** Protobuf from `{number: value}`, for values under 16 kB. */
function proto(fields) {
  const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, value >> 7]);
  const encoded = Object.entries(fields).map(([number, value]) => {
    if (typeof value === 'number') return Buffer.from([number << 3, ...varint(value)]);
    const bytes = typeof value === 'string' || Buffer.isBuffer(value) ? Buffer.from(value) : proto(value);
    return Buffer.concat([Buffer.from([(number << 3) | 2, ...varint(bytes.length)]), bytes]);
  });
  return Buffer.concat(encoded);
}

async function control(fields, side = 'server', settings = {}) {
  const capture = openCapture(settings);
  const call = capture.begin({ path: '/acme.v9.ControlChannel/StreamControl', headers: { intent_id: ID }, grpc: true });
  call.respond();
  call.item(proto(fields), side);
  const { type, intentId, method, state, payload, error } = capture.records()[1];
  expect({ type, intentId }).toEqual({ type: 'control', intentId: ID });
  return { method, state, payload, reason: error?.reason };
}

test.each([
  [
    { 1: { 1: ID, 2: 'db', 3: 30 } },
    'server',
    { method: 'progress', state: 'working', payload: { intent_id: ID, stage: 'db', progress: 30 } },
  ],
  [{ 2: { 1: ID, 2: 'USER' } }, 'client', { method: 'abort', state: 'aborting', reason: undefined }],
  [
    { 2: { 1: ID, 2: 'DECRYPTION_FAILED' } },
    'server',
    { method: 'abort', state: 'failed', reason: 'DECRYPTION_FAILED' },
  ],
  [{ 3: { 1: ID } }, 'client', { method: 'pause', state: 'paused' }],
  [{ 4: { 1: ID, 2: 'db' } }, 'client', { method: 'resume', state: 'working', payload: { last_stage: 'db' } }],
  [{ 5: { 1: ID } }, 'server', { method: 'aborted', state: 'canceled' }],
])('%j from the %s is read in any package', async (fields, side, expected) => {
  expect(await control(fields, side)).toMatchObject(expected);
});

test.each([
  ['other types', { 1: ID, 2: 30, 3: 'db' }],
  ['the id in another place', { 1: 'db', 2: ID }],
  ['a field more', { 1: ID, 2: 'a note', 3: 30, 4: 'db' }],
])('a progress update with %s is shown by number', async (_, inner) => {
  expect(await control({ 1: inner })).toEqual({ method: 'progress', state: 'working', payload: inner });
});

test('a fifth kind that is not ours does not cancel the intent', async () => {
  expect(await control({ 5: { 1: 1700 } })).toEqual({ method: 'unknown', payload: { 5: { 1: 1700 } } });
});

function writeSchema() {
  const folder = join(tempFolder(), 'acme', 'v9');
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, 'types.proto'),
    `syntax = "proto3"; package acme.v9; import "google/protobuf/timestamp.proto";
     message Update { string intent_id = 1; int32 percent = 2; Stage stage = 3; google.protobuf.Timestamp at = 4; }
     enum Stage { NONE = 0; DB = 1; }
     message Ack { string intent_id = 1; }`,
  );
  writeFileSync(
    join(folder, 'control.proto'),
    `\ufeffsyntax = "proto3";\r\npackage acme.v9; import "acme/v9/types.proto";\r
     service ControlChannel { rpc StreamControl(stream Frame) returns (stream Frame); }
     message Frame { oneof kind { Update update = 1; Ack abort_ack = 7; } }`,
  );
  return join(folder, 'control.proto');
}

test("a team's own schema gives its own names and numbers", async () => {
  const settings = { proto: writeSchema() };
  expect(await control({ 1: { 1: ID, 2: 30, 3: 1 } }, 'server', settings)).toMatchObject({
    method: 'progress',
    payload: { intent_id: ID, percent: 30, stage: 'DB' },
  });
  expect(await control({ 7: { 1: ID } }, 'server', settings)).toMatchObject({ method: 'aborted', state: 'canceled' });
});

test('a schema that is missing, or lacks the services, is named', () => {
  const types = writeSchema().replace('control.proto', 'types.proto');
  expect(() => loadSchema(types)).toThrow(/types\.proto defines neither ControlChannel/);
  expect(() => loadSchema(`${types}x`)).toThrow(/types\.protox.*--proto/);
});

async function register(request, response) {
  const capture = openCapture({ keys: writeKeyring() });
  capture.exchange({ path: '/DirectoryService/Register', body: proto(request), grpc: true }, { body: proto(response) });
  return capture.entries();
}

const AIH = Buffer.from(VECTORS.identityHeaders.protobuf, 'base64');

test.each([
  ['our numbers', { 1: AIH, 2: 'http://a' }, { 1: 1, 3: TOKEN }, { endpoint: 'http://a' }],
  [
    'the token where our error is',
    { 1: VECTORS.identityHeaders.json, 2: 'http://a' },
    { 1: 1, 2: TOKEN },
    { endpoint: 'http://a' },
  ],
  ['other numbers', { 1: 'http://a', 2: AIH }, { 1: TOKEN, 4: { 1: TOKEN } }, { 1: 'http://a' }],
])('Register with %s shows the identity, and keeps no credential', async (_, request, response, payload) => {
  const entries = await register(request, response);
  expect(entries[0].record).toMatchObject({ from: ORDER, identity: { signature: 'valid' } });
  expect(entries[0].record.payload).toEqual(payload);
  expect(entries.map(({ raw }) => raw)).toEqual([undefined, undefined]);
  expect(JSON.stringify(entries.map(({ record }) => record))).not.toContain(TOKEN);
});

test('a refused Register gives the reason', async () => {
  const [, { record }] = await register({ 1: AIH }, { 2: 'unknown agent' });
  expect(record.error).toEqual({ message: 'unknown agent' });
});
