import * as a2a from '../../a2a/traffic.ts';
import { START } from '../../support/capture.ts';
import { calls, steps } from './steps.ts';

const { card, failure, informal, json, JSON_TYPE, message, message03, result, rpc, sendRequest, status, task, V1 } =
  a2a;

const done = result({ task: task('completed') });
const answered = (response, ...rest) => calls(sendRequest(), response, ...rest);
const serves = (body) => (tap) => a2a.fetchCard(tap, body);
const sent =
  (...details) =>
  (tap) =>
    a2a.send(tap, ...details);
const withParts = (...parts) => calls(sendRequest({ parts }), done);
const send03 = (fields) => rpc('message/send', { message: message03(fields) });
const file03 = (bytes) => calls(send03({ parts: [{ kind: 'file', file: { bytes } }] }));
const loosely = (part, response) => calls(informal({ message: { role: 'user', parts: [part] } }), response);
const timed = (timestamp) => sent('completed', { status: status('completed', { timestamp }) });
const streamRequest = rpc('SendStreamingMessage', { message: message() });

const jwt = (claims) =>
  `Bearer eyJhbGciOiJub25lIn0.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2lnbmF0dXJl`;
const authorised = (authorization, response) => calls(sendRequest({}, { authorization }), response);
const secured = serves(card({ securityRequirements: [{ schemes: { oauth: { list: ['read:menu'] } } }] }));
const mutual = serves(
  card({ securityRequirements: [{ schemes: { tls: {} } }], securitySchemes: { tls: { mtlsSecurityScheme: {} } } }),
);

const browser = { origin: 'https://app.test', host: 'desk.test' };
const asks = {
  ...browser,
  'access-control-request-method': 'POST',
  'access-control-request-headers': 'content-type,a2a-version',
};
const preflight = (allowed) =>
  calls(
    { method: 'OPTIONS', headers: asks },
    { status: 204, headers: { 'access-control-allow-origin': '*', 'access-control-allow-headers': allowed } },
  );

const hook = (fields) => ({ taskId: 't1', id: 'p1', url: 'https://hooks.test/hook', ...fields });
const configured = (fields) => calls(rpc('CreateTaskPushNotificationConfig', hook(fields)), result(hook(fields)));
const deleted = calls(rpc('DeleteTaskPushNotificationConfig', hook()), result(null));
const pushed = (headers, response) =>
  calls({ path: '/hook', headers, body: a2a.update('working') }, response, { upstream: 'https://hooks.test' });
const token = { 'x-a2a-notification-token': 'a-long-token' };
const bearer = { token: 'a-long-token', authentication: { scheme: 'Bearer', credentials: 'a-long-secret' } };

const errorInfo = (reason, domain = 'a2a-protocol.org') => [
  { '@type': 'type.googleapis.com/google.rpc.ErrorInfo', reason, domain },
];
const restError = (code, details) =>
  calls({ path: '/tasks/t1:cancel', headers: V1 }, json({ error: { code, message: 'no', details } }, code));
const grpcNotFound = (trailers) =>
  calls(
    { grpc: true, path: '/lf.a2a.v1.A2AService/GetTask', body: '' },
    { trailers: { 'grpc-status': '5', ...trailers } },
  );
const listed = (tasks, params = {}, nextPageToken = '') =>
  calls(rpc('ListTasks', params), result({ tasks, nextPageToken }));
const ofYear = (year, fields) =>
  task('completed', { status: status('completed', { timestamp: `${year}-01-01T00:00:00Z` }), ...fields });
const withArtifact = ofYear(2026, { artifacts: [a2a.artifact('x')] });
const reason = { message: message({ role: 'ROLE_AGENT', parts: [{ text: 'No stock.' }] }) };

export const A2A_CALLS = {
  'payload-unreadable': [
    [/request is not valid JSON/, calls({ headers: V1, body: '{"jsonrpc":"2.0","method":"SendMessage",}' })],
    [/answer is not valid JSON.*text\/html/, answered({ headers: { 'content-type': 'text/html' }, body: '<html>' })],
    [/200 with no body/, answered({})],
    [null, answered({ status: 502, body: '<html>' })],
    [null, pushed({}, { body: 'OK' })],
  ],
  'rpc-invalid': [
    [/request has no id/, calls({ headers: V1, body: { ...sendRequest().body, id: undefined } })],
    [/is a batch/, calls({ headers: V1, body: [sendRequest().body] })],
    [/both result and error/, answered(json({ ...done.body, ...failure(-32603).body }))],
    [/neither result nor error/, answered(json({ jsonrpc: '2.0', id: 1 }))],
    [/Content-Type text\/plain/, calls(sendRequest({}, { 'content-type': 'text/plain' }), done)],
    [null, deleted],
    [null, answered(json({ error: 'Unauthorized' }, 401))],
  ],
  'rpc-id-mismatch': [
    [/id 1, and the answer has "1"/, answered(json({ ...done.body, id: '1' }))],
    [/answer has null/, answered(json({ ...failure(-32603).body, id: null }))],
    [null, answered(json({ ...failure(-32700).body, id: null }))],
  ],
  'payload-invalid': [
    [/warning: .*\$.params.message lacks messageId/, calls(sendRequest({ messageId: '' }))],
    [/parts is empty/, withParts()],
    [/parts\[1\] has more than one of/, withParts({ text: 'a' }, { text: 'a', url: 'b' })],
    [/\$.result.task.status.state is "TASK_STATE_DONE"/, sent('done')],
    [/timestamp is .*with a zone/, timed('2027-01-02T12:00:00')],
    [/parts\[0\].data is \[1\], not an object/, calls(send03({ parts: [{ kind: 'data', data: [1] }] }))],
    [/has message_id for messageId/, calls(send03({ messageId: undefined, message_id: 'm' }))],
    [/\$.params names no task/, calls(rpc('GetTask', { taskId: 't1' }))],
    [
      /has more than one of task, message/,
      calls({ path: '/hook', body: { ...a2a.update('working'), ...a2a.chunk('x') } }),
    ],
    [/info: .*lacks kind/, calls(send03({ kind: undefined }))],
    [null, calls(sendRequest({ own: 1, taskId: null, parts: [{ text: '' }, { data: [1] }, { data: null }] }), done)],
  ],
  'payload-spelling': [
    [/info: .*media_type for mediaType/, withParts({ text: 'a', media_type: 'text/plain' })],
    [/not UTC/, timed('2027-01-02T12:00:00+01:00')],
    [/query name history_length/, calls({ method: 'GET', path: '/tasks/t1?history_length=1', headers: V1 })],
    [null, withParts({ data: { media_type: 1 }, metadata: { task_id: 1 } })],
  ],
  'base64-invalid': [
    [/warning: .*line break at offset 4/, withParts({ raw: 'AAAA\nAAAA' })],
    [/data: URL/, file03('data:image/png;base64,AAAA')],
    [/padding/, file03('AAA')],
    [/warning: .*URL-safe/, file03('AA-_')],
    [/info: .*URL-safe/, loosely({ kind: 'file', data: 'AA-_' })],
    [null, steps(serves(a2a.card03({ encoding: 'base64url' })), loosely({ kind: 'file', data: 'AA-_' }))],
    [null, withParts({ raw: 'AA-_AA' }, { raw: 'AA+/AA==' })],
  ],
  'binary-in-data-part': [
    [/warning: .*holds a PDF/, loosely({ kind: 'data', data: 'JVBERi0xLjQKJcfs' })],
    [/info: .*holds a PNG/, withParts({ data: { image: 'iVBORw0KGgoAAAANSUhEUg' } })],
    [null, loosely({ kind: 'file', data: 'JVBERi0xLjQKJcfs' })],
  ],
  'part-oversized': [
    [/warning: .*text of 97.7 KiB/, loosely({ kind: 'text', text: 'x'.repeat(100_000) }, { status: 400 })],
    [/warning: .*refused a request/, answered({ status: 413 })],
    [/info: .*file of 1.5 KiB/, withParts({ raw: 'AAAA'.repeat(512) }), { thresholds: { 'file-part': '1KiB' } }],
    [null, withParts({ text: 'x'.repeat(100_000) })],
    [null, loosely({ kind: 'text', text: 'x'.repeat(10_000) }, { status: 400 })],
  ],
  'auth-missing': [
    [/No credential.*, and the agent answered 401. Its card asks for oauth/, steps(secured, answered({ status: 401 }))],
    [null, calls({ ...sendRequest(), path: '/?api_key=0123456789' }, { status: 401 })],
  ],
  'scope-mismatch': [
    [
      /"Menu.Read" differs only in its spelling/,
      steps(secured, authorised(jwt({ scope: 'a Menu.Read' }), { status: 403 })),
    ],
    [null, steps(secured, authorised(jwt({ scp: ['read:menu'] }), { status: 403 }))],
    [null, steps(secured, authorised(jwt({ scope: 'admin' }), done))],
  ],
  'auth-refused': [
    [/had expired 2 min before/, authorised(jwt({ exp: START / 1000 - 120 }), { status: 401 })],
    [
      /401 \(Bearer error="invalid_token"\) to the credential in authorization\./,
      authorised('Bearer opaque-secret', {
        status: 401,
        headers: { 'www-authenticate': 'Bearer error="invalid_token"' },
      }),
    ],
    [null, answered({ status: 401 })],
  ],
  'auth-not-enforced': [
    [/warning: .*its card requires/, steps(secured, answered(done, { direction: 'outbound' }))],
    [/info: .*extended card/, calls(rpc('GetExtendedAgentCard'), result(card()))],
    [null, steps(secured, authorised('Bearer opaque-secret', done))],
    [null, steps(mutual, answered(done))],
  ],
  'auth-required-unexplained': [
    [/^info: /, sent('auth-required')],
    [null, sent('auth-required', { status: status('auth-required', reason) })],
  ],
  'cors-missing': [
    [/no Access-Control-Allow-Origin/, calls(sendRequest({}, browser), done)],
    [/does not allow the headers a2a-version/, preflight('Content-Type')],
    [null, preflight('Content-Type, A2A-Version')],
    [null, calls(sendRequest({}, { ...browser, host: 'app.test' }), done)],
  ],
  'webhook-token-missing': [
    [/warning: .*lacks the token/, steps(configured({ token: 'a-long-token' }), pushed({}))],
    [/info: .*lacks the authentication/, steps(configured(bearer), pushed(token))],
    [null, steps(configured(bearer), pushed({ authorization: 'Bearer a-long-secret' }))],
    [null, steps(configured({ token: 'a-long-token' }), pushed(token))],
    [null, steps(configured(), pushed({}))],
  ],
  'webhook-failed': [
    [/answered 401/, pushed({}, { status: 401 })],
    [null, pushed({}, { status: 204 })],
  ],
  'webhook-after-delete': [
    [/still notified 1 min after/, steps(sent('working'), configured(), deleted, 60_000, pushed({}))],
    [null, steps(sent('working'), configured(), deleted, 1000, pushed({}))],
    [null, steps(sent('working'), configured(), configured({ id: 'p2' }), deleted, 60_000, pushed({}))],
  ],
  'task-failed': [
    [/error: Failed: No stock.$/, sent('failed', { status: status('failed', reason) })],
    [/Failed: E_MENU/, calls(informal(), json({ state: 'FAILED', error_code: 'E_MENU' }))],
    [/warning: Rejected, with no reason/, sent('rejected')],
    [null, sent('canceled')],
  ],
  'stream-refused': [
    [/UNSUPPORTED_OPERATION -32004/, calls(streamRequest, failure(-32004))],
    [null, answered(failure(-32004))],
  ],
  'call-failed': [
    [/INTERNAL_ERROR -32603: "boom", from SendMessage inside HTTP 200/, answered(failure(-32603, 'boom'))],
    [
      /-32600.*inside HTTP 200/,
      calls(streamRequest, { headers: a2a.SSE_TYPE, body: `event: error\n${a2a.sse(failure(-32600).body)}\n` }),
    ],
    [
      /UNAVAILABLE 14: "no healthy host".*gRPC status/,
      calls(
        { grpc: true, path: '/a2a.v1.A2AService/GetTask', body: '' },
        { trailers: { 'grpc-status': '14', 'grpc-message': 'no%20healthy%20host' } },
      ),
    ],
    [/boom/, calls(sendRequest({}, browser), failure(-32603, 'boom'))],
    [/HTTP 503/, answered({ status: 503, headers: JSON_TYPE })],
    [/info: .*redirected \(307\) to "\/rpc\/"/, answered({ status: 307, headers: { location: '/rpc/' } })],
    [null, answered(failure(-32601))],
    [null, answered(result({ message: message({ role: 'ROLE_AGENT', parts: [{ data: { error: { code: 7 } } }] }) }))],
  ],
  'error-malformed': [
    [/should have the code 400 or 409/, restError(500, errorInfo('TASK_NOT_CANCELABLE'))],
    [/no ErrorInfo/, restError(404)],
    [/no ErrorInfo/, grpcNotFound({})],
    [null, grpcNotFound({ 'grpc-status-details-bin': '\0\b\u0005' })],
    [/domain "acme"/, restError(404, errorInfo('TASK_NOT_FOUND', 'acme'))],
    [/without @type/, answered(failure(-32602, 'no', [{ field: 'id' }]))],
    [null, steps(restError(400, errorInfo('TASK_NOT_CANCELABLE')), restError(409, errorInfo('TASK_NOT_CANCELABLE')))],
  ],
  'list-invalid': [
    [/not sorted/, listed([ofYear(2025), ofYear(2026)])],
    [/has artifacts/, listed([withArtifact])],
    [/info: .*nextPageToken/, listed([], {}, null)],
    [null, steps(listed([]), listed([withArtifact, ofYear(2025)], { includeArtifacts: true }))],
  ],
};
