import { formatRequestHead } from '../../../collector/wire/head.ts';
import { failure, openStream, sendRequest, task, update, V1 } from '../../a2a/traffic.ts';

const connection = { id: 1, client: '127.0.0.1:50000', upstream: 'https://agent.test', direction: 'inbound' };

export const notice =
  (kind, detail, side = 'server') =>
  (tap) =>
    tap.capture.accept({ kind: 'notice', notice: kind, detail, side, connection, time: tap.now });

const endsAfter =
  (ms, outcome, request = sendRequest()) =>
  (tap) => {
    const call = tap.begin(request);
    tap.wait(ms);
    call.end({ outcome, detail: outcome === 'upstream-down' ? 'ECONNREFUSED' : undefined });
  };

const cutRequest = (cut) => (tap) => {
  const head = formatRequestHead('POST', '/message:send', '1.1', Object.entries(V1));
  tap.capture.accept({
    kind: 'request',
    exchange: 1,
    time: tap.now,
    connection,
    head,
    body: { bytes: Buffer.from('{"me'), size: 4, cut },
  });
};

const leaves =
  (...events) =>
  (tap) =>
    openStream(tap)
      .emit(...events)
      .end({ outcome: 'client-closed' });
const nested = (depth) => (tap) =>
  tap.exchange(sendRequest({ metadata: JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`) }));

export const CONNECTIONS = {
  'upstream-down': [
    [/error: .*127.0.0.1:9000.*ECONNREFUSED/, endsAfter(1, 'upstream-down')],
    [null, (tap) => tap.exchange(sendRequest(), { status: 502 })],
  ],
  'answer-cut': [
    [/hung up after 2 s/, endsAfter(2000, 'server-closed')],
    [null, endsAfter(2000, 'capture-ended')],
  ],
  'client-timeout': [
    [/warning: .*timeout of 5 s/, endsAfter(4990, 'client-closed')],
    [/warning: .*deadline of 7 s/, endsAfter(7000, 'client-closed', sendRequest({}, { 'grpc-timeout': '7000m' }))],
    [/info: .*after 7 s/, endsAfter(7000, 'client-closed')],
    [/info: .*read timeout of 30 s/, leaves(7000, { task: task('working') }, 30_000)],
    [null, leaves(29_999, { task: task('working') }, update('completed'))],
    [null, endsAfter(30_000, 'server-closed')],
  ],
  'request-cut': [
    [/cut off after 4 B/, cutRequest('closed')],
    [null, cutRequest('limit')],
  ],
  'limit-passed': [
    [/info: .*--max-body/, cutRequest('limit')],
    [/info: .*--max-depth/, nested(200)],
    [null, nested(190)],
    [null, cutRequest('closed')],
  ],
  'tls-failed': [
    [/error: .*agent.test.*does not trust/, notice('tls', 'DEPTH_ZERO_SELF_SIGNED_CERT: self-signed certificate')],
    [/another name/, notice('tls', 'ERR_TLS_CERT_ALTNAME_INVALID')],
    [/client 127.0.0.1:50000.*does not speak TLS/, notice('tls', 'ERR_SSL_HTTP_REQUEST', 'client')],
    [/^info: /, notice('tls', 'ECONNRESET: socket hang up', 'client')],
    [null, notice('unparsed', 'the connection is encrypted with TLS')],
  ],
  goaway: [
    [/GOAWAY PROTOCOL_ERROR/, notice('goaway', 'PROTOCOL_ERROR')],
    [null, notice('goaway', 'NO_ERROR max_age')],
  ],
  'traffic-unparsed': [
    [/info: .*TLS/, (tap) => tap.connect().push('client', Buffer.from('160301020001', 'hex'), tap.now)],
    [null, (tap) => tap.exchange({ ...sendRequest(), body: '{' }, failure(-32700))],
  ],
  'traffic-missed': [
    [/info: .*12 bytes/, notice('missed', '12 bytes were lost')],
    [null, notice('goaway', 'NO_ERROR')],
  ],
};
