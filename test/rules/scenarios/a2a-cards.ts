import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateAgentCardSignature } from '@a2a-js/sdk';
import { grpcMethod } from '../../../collector/protocols/a2a/grpc.ts';
import * as a2a from '../../a2a/traffic.ts';
import { tempFolder } from '../../support/cli.ts';
import { calls, steps } from './steps.ts';

const { card, card03, endpoint, failure, fetchCard, json, message, message03, result, rpc, sendRequest, task } = a2a;

const serves = (body, options) => (tap) => fetchCard(tap, body, options);
const at = (url, options) => serves(card({ supportedInterfaces: [endpoint({ url })] }), options);
const get = (path, response) => (tap) => tap.exchange({ method: 'GET', path }, response);
const done = result({ task: task('completed') });
const send03 = (fields, headers) => rpc('message/send', { message: message03(fields) }, headers);
const bare = { ...sendRequest(), headers: a2a.JSON_TYPE };

const tapped = { routes: [{ listener: 'http://0.0.0.0:8080', upstream: 'http://127.0.0.1:9000' }] };
const throughTap = { listener: 'http://10.0.0.5:8080', host: 'desk.test:8080' };

const KEY_TYPES = {
  ES256: ['ec', { namedCurve: 'P-256' }],
  EdDSA: ['ed25519'],
  PS256: ['rsa', { modulusLength: 2048 }],
};

/** A card that the official SDK signs, and a file with the key. */
function signed(alg, { change = {}, kid = 'k1', pem = false } = {}) {
  const { privateKey, publicKey } = generateKeyPairSync(...KEY_TYPES[alg]);
  const cardKeys = join(tempFolder(), 'keys');
  const text = pem
    ? publicKey.export({ type: 'spki', format: 'pem' })
    : JSON.stringify({ keys: [{ ...publicKey.export({ format: 'jwk' }), kid }] });
  writeFileSync(cardKeys, `\uFEFF${text.replaceAll('\n', ' \r\n')}`);
  const sign = generateAgentCardSignature(privateKey, { alg, kid: 'k1', typ: 'JOSE' });
  return [
    async (tap) => fetchCard(tap, { ...(await sign(card({ description: '', own: 1 }))), ...change }),
    { cardKeys },
  ];
}

function grpcSend(tap, status) {
  const path = '/lf.a2a.v1.A2AService/SendMessage';
  tap.exchange(
    { grpc: true, path, body: grpcMethod(path).encodeRequest({ message: message() }) },
    { trailers: { 'grpc-status': status } },
  );
}

const tenanted = serves(card({ supportedInterfaces: [endpoint({ tenant: 'acme' })] }));
const able = (capabilities) => serves(card({ capabilities }));
const streams = (tap) =>
  a2a
    .openStream(tap)
    .emit({ task: task('completed') })
    .end();
const extensions = [{ uri: 'urn:pay', required: true }];

export const A2A_CARDS = {
  'card-address-unreachable': [
    [/error: .*listen address/, at('http://[::]:9000')],
    [
      /error: .*listen address/,
      serves(card03({ additionalInterfaces: [{ url: '0.0.0.0:50051', transport: 'GRPC' }] })),
    ],
    [/error: .*no absolute address/, at('/rpc')],
    [/warning: .*fetched from desk.test/, at('http://localhost:9000', { host: 'desk.test' })],
    [/info: .*private/, at('http://10.1.2.3:9000', { host: 'desk.test' })],
    [null, at('http://localhost:9000')],
    [null, at('https://api.desk.test', { host: 'desk.test' })],
  ],
  'card-not-found': [
    [/path of A2A 0.2/, get('/.well-known/agent.json', { status: 404 })],
    [
      /has served a card at \/.well-known\/agent-card.json/,
      steps(serves(card()), get('/.well-known/agent.json', { status: 404 })),
    ],
    [/well-known path is/, get('/.well-known/agent_card.json', { status: 404 })],
    [/got 403/, get('/.well-known/agent-card.json', { status: 403 })],
    [null, get('/.well-known/agent-card.json', { status: 304 })],
  ],
  'card-invalid': [
    [/warning: .*\$ lacks version and skills/, serves(card({ version: undefined, skills: undefined }))],
    [/\$.skills\[0\] lacks tags/, serves(card03({ skills: [{ id: 'a', name: 'A', description: 'A.' }] }))],
    [/protocolBinding is "rest"/, serves(card({ supportedInterfaces: [endpoint({ protocolBinding: 'rest' })] }))],
    [
      /no Agent Card \(Content-Type: text\/html/,
      get('/.well-known/agent-card.json', { headers: { 'content-type': 'text/html' }, body: '<html>' }),
    ],
    [/info: .*skills is empty/, serves(card({ skills: [] }))],
    [null, serves(card03({ skills: [] }))],
    [
      null,
      serves(
        { name: 'Menu', url: 'http://menu.test/a2a', skills: [{ id: 'a' }], contact: 'x' },
        { path: '/.well-known/agent-v2.json' },
      ),
    ],
  ],
  'card-bypasses-tap': [
    [/warning: .*around the tap/, at('http://desk.test:9000', throughTap), tapped],
    [/info: /, at('desk.test:50051', throughTap), tapped],
    [null, at('http://desk.test:8080/rpc', throughTap), tapped],
    [null, at('https://desk.test', { ...throughTap, host: 'desk.test' }), tapped],
    [null, at('http://desk.test:9000')],
  ],
  'card-signature-invalid': [
    [/error: .*"k1" does not hold/, ...signed('ES256', { change: { name: 'Other' } })],
    [/info: .*not verified/, ...signed('ES256', { kid: 'k2' })],
    [null, ...signed('ES256')],
    [null, ...signed('EdDSA', { pem: true })],
    [null, ...signed('PS256')],
  ],
  'version-mismatch': [
    [/client speaks A2A 0.3 .* probably speaks 1.0, and expects SendMessage/, calls(send03(), failure(-32601))],
    [
      /its card says that it speaks 0.3, and expects tasks\/get/,
      steps(serves(card03()), calls(rpc('GetTask', { id: 't1' }), failure(-32601))),
    ],
    [
      /earlier calls show that it speaks 1.0, and expects routes without/,
      steps(calls(sendRequest(), done), calls({ path: '/v1/tasks/t1:cancel' }, { status: 404 })),
    ],
    [/sent no A2A-Version, which means 0.3.*speaks 1.0/, steps(serves(card()), calls(bare, failure(-32009)))],
    [/expects \/a2a.v1.A2AService\/SendMessage/, (tap) => grpcSend(tap, '12')],
    [null, calls(rpc('ListTasks', {}), failure(-32601))],
    [null, steps(serves(card()), calls(rpc('SendStreamingMessage', { message: message() }), failure(-32601)))],
  ],
  'version-shape': [
    [/warning: .*\$.params.message.role is "user" for "ROLE_USER"/, calls(sendRequest(message03()))],
    [/warning: .*role is "ROLE_USER" for "user"/, calls(send03(message()))],
    [/warning: .*\$.result.task belongs to 1.0/, calls(send03(), done)],
    [/warning: .*\$.result.kind belongs to 0.3/, calls(sendRequest(), result(a2a.task03('completed')))],
    [
      /warning: .*blocking belongs to 0.3/,
      calls(rpc('SendMessage', { message: message(), configuration: { blocking: false } })),
    ],
    [/^info: /, calls({ path: '/v1/message:send', body: { message: message03() } })],
    [null, calls(sendRequest({ parts: [{ data: { kind: 'text', role: 'user' } }] }), done)],
  ],
  'version-header': [
    [/has no A2A-Version/, calls(bare)],
    [/"1.0.0", not Major.Minor/, calls(sendRequest({}, { 'a2a-version': '1.0.0' }))],
    [/message\/send is a call of A2A 0.3, but/, calls(send03({}, a2a.V1))],
    [null, calls({ ...bare, path: '/?A2A-Version=1.0' })],
    [null, calls(send03())],
  ],
  'method-unknown': [
    [/info: .*"sendMessage"/, calls(rpc('sendMessage', { message: message() }))],
    [null, calls(rpc('tasks/list', {}))],
  ],
  'binding-mismatch': [
    [
      /spoke HTTP\+JSON.*names "JSONRPC"/,
      steps(
        serves(card()),
        calls({ path: '/message:send', headers: a2a.V1, body: { message: message() } }, json({}, 404)),
      ),
    ],
    [/tenant "acme", and the request has nothing/, steps(tenanted, calls(sendRequest(), done))],
    [null, steps(tenanted, calls(rpc('SendMessage', { tenant: 'acme', message: message() }), done))],
    [null, steps(serves(card()), calls(sendRequest(), failure(-32603)))],
  ],
  'capability-undeclared': [
    [/does not declare streaming/, steps(able({}), streams)],
    [/pushNotifications/, steps(able({}), calls(rpc('ListTaskPushNotificationConfigs', { taskId: 't1' }), result({})))],
    [/requires the extension "urn:pay"/, steps(able({ extensions }), calls(sendRequest(), done))],
    [/does not list version 1.7/, steps(serves(card()), calls(sendRequest({}, { 'a2a-version': '1.7' }), done))],
    [null, steps(able({ extensions }), calls(sendRequest({}, { 'a2a-extensions': 'urn:x, urn:pay' }), done))],
    [null, steps(able({}), calls(rpc('SendStreamingMessage', { message: message() }), failure(-32004)))],
    [null, streams],
  ],
};
