import { createCipheriv, createHash, randomBytes, sign } from 'node:crypto';
import { writeEnvelope } from '../../../collector/protocols/envelope/envelope.ts';
import { signIdentity } from '../../../collector/protocols/envelope/identity.ts';
import { SIDECAR, vectorKey, VECTORS, writeKeyring } from '../../envelope/support.ts';
import { INVENTORY, ORDER } from '../../support/peer.ts';
import { notice } from './connections.ts';
import { lose, steps } from './steps.ts';

const HOUR = 3_600_000;
const keyed = { keys: writeKeyring() };
const signingKey = vectorKey('order.p256');
const hash = (text, digits = 16) => createHash('sha256').update(text).digest('hex').slice(0, digits);

function identity(tap, { issued = 0, key = signingKey, ...fields } = {}) {
  const issuedAt = tap.now + issued;
  const header = { agentId: ORDER, capabilityHash: hash('cancel_order|place_order'), trustLevel: 85, form: 'protobuf' };
  return signIdentity({ ...header, issuedAt, expiresAt: issuedAt + HOUR, ...fields }, key);
}

function envelope(tap, options = {}) {
  const {
    id = 'i1',
    text = '{"sku": "ABC-123", "warehouse": "NYC"}',
    signed = text,
    nonce = randomBytes(12),
  } = options;
  const { key = Buffer.from(VECTORS.aesKeyHex, 'hex'), expires = 60_000, spoil = () => {} } = options;
  const cipher = createCipheriv('aes-256-gcm', key, nonce);
  const payload = Buffer.concat([cipher.update(text), cipher.final(), cipher.getAuthTag()]);
  const sig = sign('sha256', Buffer.from(id + signed), signingKey).toString('base64');
  const metadata = new Map([
    ['gcm_nonce', nonce.toString('base64')],
    ['sig', sig],
  ]);
  const sealed = {
    intentId: id,
    sourceAgent: ORDER,
    targetAgent: INVENTORY,
    expiresAt: tap.now + expires,
    payload,
    metadata,
    otherFields: [],
  };
  spoil(sealed);
  return writeEnvelope(sealed);
}

function request(tap, { header, body, ...options } = {}) {
  const headers =
    header === null ? {} : { 'x-a2a-identity': typeof header === 'string' ? header : identity(tap, header) };
  return { path: '/a2a/v1/intent', headers, body: body ?? envelope(tap, options) };
}

const send =
  (options, answer = { status: 202 }) =>
  (tap) =>
    tap.exchange(request(tap, options), answer);
const withHeader = (header, answer) => send({ header }, answer);
const refusal = (body, headers) => ({ status: 403, body, headers });

/** A length-delimited protobuf field of under 16 KiB. */
function field(number, ...values) {
  const bytes = Buffer.concat(values.map((value) => Buffer.from(value)));
  const length = bytes.length < 128 ? [bytes.length] : [(bytes.length & 127) | 128, bytes.length >> 7];
  return Buffer.concat([Buffer.from([(number << 3) | 2, ...length]), bytes]);
}

const CONTROL_FIELDS = { progress: 1, abort: 2, resume: 4, aborted: 5 };

function openControl(tap, id = 'i1') {
  const call = tap.begin({
    grpc: true,
    path: '/a2a.envelope.v1.ControlChannel/StreamControl',
    headers: { intent_id: id },
  });
  call.respond();
  call.say = (kind, side, reason) =>
    call.item(field(CONTROL_FIELDS[kind], field(1, id), reason ? field(2, reason) : ''), side);
  return call;
}

/** An intent under way with its control stream, then `play`, then a minute. */
const running = (play) => (tap) => {
  const control = openControl(tap);
  const call = tap.begin(request(tap));
  control.say('progress', 'server');
  play({ tap, control, call });
  tap.wait(60_000);
};

function answer({ call }, response) {
  call.respond(response);
  call.end();
}

const cut = { outcome: 'server-closed' };
const drops = (lives) => (tap) =>
  lives.forEach((life, index) => {
    const control = openControl(tap, `i${index}`);
    tap.wait(life);
    control.end(cut);
  });

function register(tap) {
  const body = Buffer.concat([field(1, Buffer.from(identity(tap), 'base64')), field(2, 'http://order.test')]);
  tap.exchange({ grpc: true, path: '/a2a.envelope.v1.DirectoryService/Register', body }, { body: Buffer.from([8, 1]) });
}

const hashed = (text, digits) => withHeader({ capabilityHash: hash(text, digits) });
const dated = (offset, status) => (tap) =>
  send({}, { status, headers: { date: new Date(tap.now + offset).toUTCString() } })(tap);
const zeros = Buffer.alloc(12);

export const ENVELOPES = {
  'identity-missing': [
    [/error: .*no identity header/, withHeader(null)],
    [/cannot be read/, withHeader('!!')],
    [null, withHeader({ form: 'json' })],
  ],
  'identity-expired': [
    [/error: .*expired 6 min 40 s before/, withHeader({ issued: -4_000_000 })],
    [null, withHeader({ issued: -HOUR + 1000 })],
  ],
  'identity-signature-invalid': [
    [/error: .*order\/v2.*fails/, withHeader({ key: vectorKey('inventory.p256') }), keyed],
    [null, withHeader({}), keyed],
    [null, withHeader({ key: vectorKey('inventory.p256') })],
  ],
  'identity-mismatch': [
    [/names "agent:\/\/other"/, withHeader({ agentId: 'agent://other' })],
    [null, withHeader({ agentId: INVENTORY })],
  ],
  'clock-skew': [
    [/sender's clock is at least 1 min 30 s ahead/, withHeader({ issued: 90_000 })],
    [/2.3 s apart/, send({}, refusal('', { 'x-a2a-debug': 'clock_diff_ms=-2345' }))],
    [/receiver's clock is at least 10 min ahead/, dated(600_000, 200)],
    [/receiver's clock is at least 58 s behind/, dated(-60_000, 200)],
    [null, dated(600_000, 202)],
    [null, dated(-1999, 200)],
    [null, withHeader({ issued: -HOUR / 2 })],
    [null, send({}, refusal('', { 'x-a2a-debug': 'clock_diff_ms=499' }))],
    [null, withHeader({ issued: 90_000 }), { thresholds: { 'clock-skew': '2m' } }],
  ],
  'trust-too-low': [
    [/is 69, under 70/, withHeader({ trustLevel: 69 })],
    [/refused the trust level 85/, send({}, refusal('TRUST_TOO_LOW'))],
    [null, withHeader({ trustLevel: 70 })],
    [null, withHeader({ trustLevel: 40 }), { thresholds: { 'min-trust': '40' } }],
  ],
  'capability-mismatch': [
    [/upper-cased\.$/, hashed('CANCEL_ORDER|PLACE_ORDER'), keyed],
    [/unsorted, in the order place_order, cancel_order/, hashed('place_order|cancel_order'), keyed],
    [
      /lower-cased, but without/,
      hashed('cancel_order|place_order'),
      { keys: writeKeyring(SIDECAR.replace('place_', 'Place_')) },
    ],
    [/without place_order/, hashed('cancel_order'), keyed],
    [/in any sorting or casing/, hashed('other'), keyed],
    [/error: The receiver refused/, send({}, refusal('CAPABILITY_MISMATCH'))],
    [
      null,
      steps(
        hashed('v1|cancel_order|place_order'),
        hashed('cancel_order,place_order'),
        hashed('cancel_order|place_order', 64),
      ),
      keyed,
    ],
  ],
  'envelope-malformed': [
    [
      /without its newline bytes/,
      (tap) => send({ body: envelope(tap).filter((byte) => byte !== 10 && byte !== 13) })(tap),
    ],
    [/a file's name/, send({ body: 'intent.bin' })],
    [null, send({}, refusal('NO'))],
  ],
  'no-key': [
    [/info: .*no keyring/, send()],
    [null, send(), keyed],
  ],
  'decrypt-failed': [
    [/error: .*damaged/, send({ spoil: ({ payload }) => (payload[0] ^= 1) }), keyed],
    [/error: .*tag or associated data/, send({ spoil: ({ payload }) => (payload[payload.length - 1] ^= 1) }), keyed],
    [/warning: .*key is wrong/, send({ key: randomBytes(32) }), keyed],
    [/opened 1 h ago.*rotated/, steps(send(), HOUR, send({ id: 'i2', key: randomBytes(32) })), keyed],
    [/which the debugger could/, running(({ control }) => control.say('abort', 'server', 'DECRYPTION_FAILED')), keyed],
    [null, send({ key: randomBytes(32) })],
  ],
  'payload-unencrypted': [
    [/not encrypted/, send({ spoil: (sealed) => (sealed.payload = Buffer.from('{"sku": "ABC-123"}')) })],
    [null, send(), keyed],
  ],
  'signature-invalid': [
    [/error: .*order\/v2/, send({ signed: 'other' }), keyed],
    [null, send({ spoil: ({ metadata }) => metadata.delete('sig') }), keyed],
  ],
  'payload-not-json': [
    [/not JSON: "sku=1"/, send({ text: 'sku=1' }), keyed],
    [null, send({ text: '42' }), keyed],
  ],
  'nonce-reuse': [
    [/error: .*same key/, steps(send({ nonce: zeros }), send({ id: 'i2', text: '{}', nonce: zeros })), keyed],
    [/info: /, steps(send({ nonce: zeros }), send({ id: 'i2', text: '{}', nonce: zeros }))],
    [/error: .*same key/, steps(send({ nonce: zeros }), send({ id: 'i2', nonce: zeros })), keyed],
    [null, steps(send({ nonce: zeros }), send({ nonce: zeros })), keyed],
  ],
  'key-overdue': [
    [/in use for 25 h/, steps(send(), 25 * HOUR, send({ id: 'i2' })), keyed],
    [null, steps(send(), 24 * HOUR + 60_000, send({ id: 'i2' })), keyed],
  ],
  'intent-expired': [
    [/expired 30 s before/, send({ expires: -30_000 })],
    [null, send({ expires: 1000 })],
  ],
  'intent-duplicate': [
    [/warning: .*another payload/, steps(send(), send({ text: '{}' })), keyed],
    [/info: .*same payload/, steps(send(), send()), keyed],
    [/warning: .*another payload/, steps(send({}, { status: 500 }), send({ text: '{}' })), keyed],
    [/info: .*same payload/, steps(send({ text: '{"n":1}' }), send({ text: '{ "n": 1.0 }' })), keyed],
    ...[
      [/info: .*same payload/, '{"a":1,"b":2}', '{"b":2,"a":1}'],
      [/warning: .*another payload/, '{"a":1,"b":2}', '{"a":2,"b":1}'],
      [/warning: .*another payload/, '{"a":[[1],2]}', '{"a":[[1,2]]}'],
      [/warning: .*another payload/, '{"a":{"b":1},"c":2}', '{"a":{"b":1,"c":2}}'],
      [/warning: .*another payload/, '{"a":1}', '{"a":"1"}'],
    ].map(([said, ...texts]) => [said, steps(...texts.map((text) => send({ text }))), keyed]),
    [null, steps(openControl, send(), send({ id: 'i2' })), keyed],
  ],
  'silent-drop': [
    [
      /The identity header expired 6 min 40 s before it arrived, and the agent answered 200 with no body/,
      withHeader({ issued: -4_000_000 }, {}),
    ],
    [/nothing had expired/, send({}, {})],
    [null, send({}, { status: 202 })],
  ],
  'intent-refused': [
    [/failed with 500: out of memory/, send({}, { status: 500, body: 'out of memory' })],
    [/500/, steps(send({ nonce: zeros }), send({ id: 'i2', nonce: zeros }, { status: 500 })), keyed],
    [null, withHeader({ trustLevel: 1 }, refusal('TRUST_TOO_LOW'))],
    [null, running((it) => (it.control.say('abort', 'client'), answer(it, { status: 409, body: 'stopped' })))],
  ],
  'abort-unconfirmed': [
    [/warning: .*30 s/, running(({ control }) => control.say('abort', 'client'))],
    [/info: .*completed/, running((it) => (it.control.say('abort', 'client'), answer(it, { body: envelope(it.tap) })))],
    [
      null,
      running(
        ({ control, tap }) => (control.say('abort', 'client'), tap.wait(29_000), control.say('aborted', 'server')),
      ),
    ],
    [null, running(({ control }) => control.say('abort', 'server', 'BUSY'))],
    [null, running(({ control, tap }) => (control.say('abort', 'client'), lose(tap)))],
  ],
  'control-not-resumed': [
    [/info: .*not reopened here/, running(({ control }) => control.end(cut))],
    [/warning: .*no ResumeIntent/, running(({ control, tap }) => (control.end(cut), openControl(tap)))],
    [null, running(({ control, tap }) => (control.end(cut), tap.wait(4000), openControl(tap).say('resume', 'client')))],
    [null, running((it) => (it.control.end(cut), answer(it, { body: envelope(it.tap) })))],
    [null, running(({ control }) => control.end())],
  ],
  keepalive: [
    [/too_many_pings/, notice('goaway', 'ENHANCE_YOUR_CALM too_many_pings')],
    [/broke 1 min after/, drops([60_000, 60_400, 60_100])],
    [null, drops([60_000, 20_000, 60_100])],
    [
      null,
      (tap) => {
        const together = ['a', 'b', 'c'].map((id) => openControl(tap, id));
        tap.wait(60_000);
        for (const control of together) control.end(cut);
      },
    ],
  ],
  'heartbeat-missed': [
    [/warning: .*last registered 2 min ago/, steps(register, 30_000, register, 120_000, send())],
    [/^info: .*may have exited/, steps(register, 120_000)],
    [null, steps(register, 30_000, register, 60_000, send(), register, 60_000)],
    [null, steps(register, 30_000, register, lose, 120_000, send())],
  ],
};
