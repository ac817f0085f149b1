import { createCipheriv, sign } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { readEnvelope, writeEnvelope } from '../../collector/protocols/envelope/envelope.ts';
import { parseIdentity, signIdentity } from '../../collector/protocols/envelope/identity.ts';
import { seal } from '../../collector/protocols/envelope/seal.ts';
import { openCapture } from '../support/capture.ts';
import { INVENTORY, ORDER } from '../support/peer.ts';
import { SIDECAR, vectorKey, VECTORS, writeKeyring } from './support.ts';

const KEYS = writeKeyring();
const PAYLOAD = JSON.parse(VECTORS.plaintext);
const vector = (layout = 'appended') => Buffer.from(VECTORS.envelopesBase64[layout], 'base64');

function changed(layout, change) {
  const { envelope } = readEnvelope(vector(layout));
  change(envelope);
  return writeEnvelope(envelope);
}

/** Sealed by node:crypto, under the derived nonce. */
function sealed(plaintext) {
  const cipher = createCipheriv(
    'aes-256-gcm',
    Buffer.from(VECTORS.aesKeyHex, 'hex'),
    Buffer.from(VECTORS.derivedNonceHex, 'hex'),
  );
  const payload = Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  return changed('bare', (envelope) => (envelope.payload = payload));
}

async function decode(body, { identity = VECTORS.identityHeaders.protobuf, response, ...settings } = {}) {
  const capture = openCapture({ keys: KEYS, ...settings });
  capture.exchange({ path: '/a2a/v1/intent', headers: { 'X-A2A-Identity': identity }, body }, response);
  const [request, answer] = capture.entries();
  capture.capture.close();
  return { ...request, answer };
}

test.each([
  ['appended', { nonce: 'own', tag: 'both', bound: false }, 'valid'],
  ['detached', { nonce: 'own', tag: 'detached', bound: false }, 'valid'],
  ['bound', { nonce: 'own', tag: 'both', bound: true }, 'valid'],
  ['announced', { nonce: 'announced', tag: 'both', bound: false }, 'valid'],
  ['bare', { nonce: 'derived', tag: 'appended', bound: false }, 'absent'],
])('the %s vector gives its plaintext', async (name, layout, signature) => {
  const { record } = await decode(vector(name));
  expect(record).toMatchObject({
    intentId: `inv-req-${name}`,
    from: ORDER,
    to: INVENTORY,
    payload: PAYLOAD,
    signature,
  });
  expect(record.envelope.layout).toEqual(layout);
});

test.each([false, true])(
  'a large payload opens, with associated data: %s, and not once it is damaged',
  async (bound) => {
    const payload = { note: 'Grüße '.repeat(2000) };
    const key = { aesKey: Buffer.from(VECTORS.aesKeyHex, 'hex') };
    const body = (damage) =>
      changed('bare', (envelope) => {
        seal(envelope, Buffer.from(JSON.stringify(payload)), key, { tag: 'detached', bound });
        envelope.payload[5000] ^= damage;
      });
    expect((await decode(body(0))).record).toMatchObject({ payload, envelope: { layout: { tag: 'detached', bound } } });
    const { record } = await decode(body(1));
    expect([record.payload, record.findings.map(({ code }) => code)]).toEqual([
      undefined,
      expect.arrayContaining(['decrypt-failed']),
    ]);
  },
);

test('one of several shared keys opens it', async () => {
  const keys = writeKeyring(`sharedKeys: [${'1'.repeat(64)}, ${VECTORS.sharedKeyHex}]`);
  expect((await decode(vector('bound'), { keys })).record).toMatchObject({ payload: PAYLOAD, signature: 'unchecked' });
});

test.each([
  ['der', 'hex'],
  ['ieee-p1363', 'hex'],
  ['ieee-p1363', 'base64'],
  ['der', 'base64url'],
])('a %s signature in %s holds, and only over this intent', async (dsaEncoding, encoding) => {
  const signedAs = (id) => {
    const signature = sign('sha256', Buffer.from(id + VECTORS.plaintext), {
      key: vectorKey('order.p256'),
      dsaEncoding,
    });
    return decode(changed('bare', ({ metadata }) => metadata.set('sig', signature.toString(encoding))));
  };
  expect((await signedAs('inv-req-bare')).record.signature).toBe('valid');
  expect((await signedAs('another')).record.signature).toBe('invalid');
});

test.each(['protobuf', 'json'])('a %s identity is verified, and its signature is in no record', async (form) => {
  const identity = VECTORS.identityHeaders[form];
  const { record, identityHeader } = await decode(vector(), { identity });
  expect(record.identity).toEqual({
    agentId: ORDER,
    capabilityHash: '74b9720d179f511c',
    trustLevel: 85,
    issuedAt: new Date(VECTORS.madeAt * 1000).toISOString(),
    expiresAt: new Date((VECTORS.madeAt + 3600) * 1000).toISOString(),
    form,
    signature: 'valid',
  });
  expect(identityHeader).toBe(identity);
  expect(JSON.stringify(record)).not.toContain(identity.slice(-40));
});

test.each([
  ['names the target and is signed by the sender', INVENTORY, 'order.p256', 'valid'],
  ["is signed by another's key", ORDER, 'inventory.p256', 'invalid'],
])('an identity that %s', async (_, agentId, signer, signature) => {
  const identity = signIdentity({ ...parseIdentity(VECTORS.identityHeaders.json), agentId }, vectorKey(signer));
  expect((await decode(vector(), { identity })).record.identity.signature).toBe(signature);
});

const flip = (bytes, at) => (bytes[(at + bytes.length) % bytes.length] ^= 1);

test.each([
  ['no keyring', vector(), { keys: undefined }, { cause: 'no-key', missing: 'no keyring was given' }],
  [
    'only public keys',
    vector(),
    { keys: writeKeyring(SIDECAR.replace('x25519.pem', 'x25519.pub.pem')) },
    { cause: 'no-key' },
  ],
  [
    'a stranger',
    changed('bare', (it) => (it.sourceAgent = 'agent://x')),
    {},
    { cause: 'no-key', missing: expect.stringContaining('agent://x') },
  ],
  [
    'a rotated key',
    vector(),
    { keys: writeKeyring(`sharedKeys: [${'1'.repeat(64)}]`) },
    { cause: 'wrong-key', tried: ['shared key 1'] },
  ],
  ['a changed byte', changed('appended', ({ payload }) => flip(payload, 3)), {}, { cause: 'damaged', signed: false }],
  [
    'other associated data',
    changed('detached', ({ metadata }) => metadata.set('tag', 'A'.repeat(22))),
    {},
    { cause: 'damaged', signed: true },
  ],
  ['a short nonce', changed('bare', ({ metadata }) => metadata.set('gcm_nonce', 'AAAA')), {}, { cause: 'unusable' }],
])('with %s, all but the payload is shown, and why', async (_, body, settings, failure) => {
  const { record, facts, raw } = await decode(body, settings);
  expect(facts.seal.failure).toMatchObject(failure);
  expect(record).toMatchObject({
    to: INVENTORY,
    payload: undefined,
    unreadable: expect.stringContaining('not decrypted'),
  });
  expect(raw).toEqual(body);
});

const withoutNewlines = (bytes) => Buffer.from(bytes.filter((byte) => byte !== 10 && byte !== 13));

test.each([
  ['newlines-stripped', withoutNewlines(vector('appended'))],
  ['newlines-stripped', withoutNewlines(vector('bound'))],
  ['file-name', 'envelope.bin'],
  ['file-name', '@/tmp/my intent.pb'],
  ['json', '{"intent_id": "a"}'],
  ['empty', ''],
  ['binary', vector().subarray(0, 120)],
])('a body that is no envelope is known as %s', async (shape, body) => {
  const { record, facts } = await decode(body);
  expect(facts.malformed.shape).toBe(shape);
  expect(record).toMatchObject({
    protocol: 'envelope',
    from: ORDER,
    unreadable: expect.stringContaining('not an envelope'),
  });
});

test('a plaintext that is not JSON is shown as text', async () => {
  const { record, facts } = await decode(sealed('sku=ABC-123'));
  expect({ text: record.text, notJson: facts.seal.notJson }).toEqual({ text: 'sku=ABC-123', notJson: 'text' });
  expect((await decode(sealed('[[[1]]]'), { limits: { jsonDepth: 2 } })).facts.seal.notJson).toBeUndefined();
});

test.each([
  ['payload', sealed('{"password":"hunter2-hunter2"}')],
  ['text', sealed('password=hunter2-hunter2')],
  ['metadata', changed('bare', ({ metadata }) => metadata.set('api_key', 'hunter2-hunter2'))],
])('a credential in the %s is masked, and the bytes are not kept', async (_, body) => {
  const { record, raw } = await decode(body);
  expect(JSON.stringify(record)).not.toContain('hunter2');
  expect({ masked: record.masked, raw }).toEqual({ masked: true, raw: undefined });
});

test.each([
  [{ status: 200 }, 'failed', { message: 'HTTP 200 with an empty body' }],
  [{ status: 403, body: 'CAPABILITY_MISMATCH' }, 'failed', { code: 403, reason: 'CAPABILITY_MISMATCH' }],
  [{ status: 403, body: { error: 'TRUST_TOO_LOW' } }, 'failed', { reason: 'TRUST_TOO_LOW' }],
  [{ status: 200, body: '<html>Log in</html>' }, 'failed', { message: 'the answer is not an envelope' }],
  [{ status: 202 }, 'unknown', undefined],
])('the answer %j', async (response, state, error) => {
  const { record } = (await decode(vector(), { response })).answer;
  expect({ state: record.state, error: record.error }).toMatchObject({ state, error });
});

test('a damaged envelope never gives another payload, and never stops the decoder', async () => {
  const capture = openCapture({ keys: KEYS });
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 3 }), (damage) => {
      const body = vector('bound');
      for (const [at, byte] of damage) body[at % body.length] = byte;
      capture.exchange({ path: '/a2a/v1/intent', body });
      const { record, facts } = capture.entries().findLast((entry) => entry.record.type === 'request');
      expect(facts.seal ?? facts.malformed).toBeDefined();
      expect([undefined, PAYLOAD]).toContainEqual(record.payload);
    }),
    { numRuns: 300 },
  );
});

test('a whole answer that came after its caller had left is completed', async () => {
  const capture = openCapture({ keys: KEYS });
  const call = capture.begin({ path: '/a2a/v1/intent', body: vector() });
  call.respond({ body: vector() });
  call.end({ outcome: 'client-closed' });
  expect(capture.entries()[1].record).toMatchObject({ ended: 'client-closed', state: 'completed', payload: PAYLOAD });
});
